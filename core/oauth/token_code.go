package oauth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/url"
	"time"

	"postmq/core"
)

const codeLifetime = 5 * time.Minute

func (o *OAuth) exchangeCode(ctx context.Context, request core.Request, client Client, form url.Values) (tokens Tokens, err error) {
	verifier := form.Get("code_verifier")
	if len(verifier) < 43 || len(verifier) > 128 {
		return tokens, InvalidGrant.Errorf("code_verifier must be 43 to 128 characters.")
	}
	digest := sha256.Sum256([]byte(verifier))
	challenge := base64.RawURLEncoding.EncodeToString(digest[:])

	err = o.withGrant(ctx, request, client, `g.code_hash = $1`, o.hash(form.Get("code")), func(tx *core.Tx, g *grantRow) (err error) {
		// The verifier comes first, so that someone who only saw the code cannot end the grant with it.
		switch redirect := form.Get("redirect_uri"); {
		case subtle.ConstantTimeCompare([]byte(challenge), []byte(g.Challenge)) != 1:
			return InvalidGrant.Errorf("The code_verifier does not match the code_challenge.")
		case !g.CredentialID.IsZero():
			if err := endGrant(ctx, tx, g.subject(), g.CredentialID, ReasonCodeReused); err != nil {
				return err
			}
			return InvalidGrant.Errorf("The code was already used, so the tokens that it gave are revoked. Connect again.")
		case tx.Now.Sub(g.ApprovedAt.Std()) >= codeLifetime:
			return errNoGrant
		case redirect != "" && redirect != g.RedirectURI:
			return InvalidGrant.Errorf("redirect_uri is not the one that the code was sent to.")
		}
		tokens, err = o.issueFirst(ctx, tx, g)
		return err
	})
	return tokens, err
}
