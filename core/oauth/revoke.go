package oauth

import (
	"context"
	"errors"
	"strings"

	"postmq/core"
)

// Revoke ends the grant that one of a client's tokens belongs to (RFC 7009). An
// unknown token is no error, so that the answer says nothing about it.
func (o *OAuth) Revoke(ctx context.Context, request core.Request, proof ClientProof, token string) error {
	if token == "" {
		return InvalidRequest.Errorf("token is required.")
	}
	client, err := o.authenticateClient(ctx, proof)
	if err != nil {
		return err
	}
	condition, hash := `g.grant_id = (SELECT lineage_id FROM credentials WHERE secret_hash = $1)`, o.core.SecretHash(token)
	if strings.HasPrefix(token, refreshPrefix) {
		condition, hash = `g.refresh_hash = $1 OR g.spent_refresh_hash = $1`, o.hash(token)
	}
	err = o.withGrant(ctx, request, client, condition, hash, func(tx *core.Tx, g *grantRow) error {
		return endGrant(ctx, tx, g.subject(), g.CredentialID, ReasonSignedOut)
	})
	if errors.Is(err, errNoGrant) {
		return nil
	}
	return err
}
