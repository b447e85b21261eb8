package oauth

import (
	"context"
	"database/sql"
	"errors"
	"net/url"

	"postmq/core"
)

// Tokens is the token endpoint's answer.
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

// Token answers a request to the token endpoint. It is never throttled: its
// secrets cannot be guessed, and some clients erase their tokens at any refusal.
func (o *OAuth) Token(ctx context.Context, request core.Request, proof ClientProof, form url.Values) (Tokens, error) {
	if name := repeated(form, "grant_type", "code", "code_verifier", "redirect_uri", "refresh_token", "device_code"); name != "" {
		return Tokens{}, InvalidRequest.Errorf("%s is given more than once.", name)
	}
	if refusal := o.checkResources(form["resource"]); refusal != nil {
		return Tokens{}, refusal
	}
	var secret string
	var exchange func(context.Context, core.Request, Client, url.Values) (Tokens, error)
	switch form.Get("grant_type") {
	case GrantCode:
		secret, exchange = "code", o.exchangeCode
	case GrantRefresh:
		secret, exchange = "refresh_token", o.refresh
	case GrantDevice:
		secret, exchange = "device_code", o.exchangeDeviceCode
	case "":
		return Tokens{}, InvalidRequest.Errorf("grant_type is required, in a body of type application/x-www-form-urlencoded.")
	default:
		return Tokens{}, UnsupportedGrantType.Errorf("grant_type must be %s, %s or %s.", GrantCode, GrantRefresh, GrantDevice)
	}
	if form.Get(secret) == "" {
		return Tokens{}, InvalidRequest.Errorf("%s is required.", secret)
	}
	client, err := o.authenticateClient(ctx, proof)
	if err != nil {
		return Tokens{}, err
	}
	return exchange(ctx, request, client, form)
}

// grantRow is a grant as the token endpoint needs it.
type grantRow struct {
	core.GrantTerms
	codeBinding
	WorkspaceID  core.ID   `db:"workspace_id"`
	ApprovedAt   core.Time `db:"approved_at"`
	CredentialID core.ID   `db:"credential_id"`
	RefreshHash  []byte    `db:"refresh_hash"`
	RefreshedAt  core.Time `db:"refreshed_at"`
}

func (g *grantRow) subject() core.Subject {
	return core.Subject{Kind: "grant", ID: g.GrantID, Name: g.ClientName}
}

var errNoGrant = InvalidGrant.Errorf("The code or token is unknown, spent, expired or revoked. Connect again.")

// withGrant runs fn on the client's grant that matches a condition on $1, if it
// is in force. It holds the workspace's lock, so no revocation can cross it.
// When fn returns an *Error, what it did is committed all the same.
func (o *OAuth) withGrant(ctx context.Context, request core.Request, client Client, condition string, value any, fn func(*core.Tx, *grantRow) error) error {
	var refusal error
	server := core.Actor{Kind: core.ActorServer, Name: core.ServerName}
	err := o.core.TransactAs(ctx, request, core.ID{}, server, func(tx *core.Tx) error {
		matches := `(` + condition + `) AND g.client_id = $2`
		if err := tx.GetContext(ctx, &tx.WorkspaceID, `SELECT workspace_id FROM oauth_grants g WHERE `+matches, value, client.ID); err != nil {
			return err
		}
		if err := tx.LockWorkspace(ctx); err != nil {
			return err
		}
		// A frozen account still refreshes: its tokens are refused, but are there when it thaws.
		var grant grantRow
		err := tx.GetContext(ctx, &grant, `
			SELECT `+core.Columns[grantRow]("g", "")+`
			FROM oauth_grants g
			JOIN workspaces w ON w.workspace_id = g.workspace_id AND w.deleted_at IS NULL
			JOIN ai_accounts a ON a.ai_account_id = g.ai_account_id AND a.revoked_at IS NULL
			LEFT JOIN credentials c ON c.credential_id = g.credential_id
			WHERE `+matches+`
			  AND CASE WHEN g.credential_id IS NOT NULL THEN c.revoked_at IS NULL AND c.renewable_until > $3
			           -- An approval that was not yet collected goes with its approver's right to give it.
			           ELSE EXISTS (SELECT FROM memberships
			                        WHERE workspace_id = g.workspace_id AND user_id = g.approver_id AND role <> 'viewer')
			      END`, value, client.ID, tx.Now)
		if err != nil {
			return err
		}
		err = fn(tx, &grant)
		if _, refused := errors.AsType[*Error](err); refused {
			refusal, err = err, nil
		}
		return err
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return errNoGrant
	case err != nil:
		return err
	}
	return refusal
}

// refreshPrefix lets Redact and secret scanners recognise a refresh token.
const refreshPrefix = "pmq_refresh_"

// issue makes a refresh token the grant's current one, with an access token to go with it.
func (o *OAuth) issue(ctx context.Context, tx *core.Tx, g *grantRow, refreshToken string) (Tokens, error) {
	credentialID, err := tx.MintAccessToken(ctx, g.GrantTerms, refreshToken)
	if err != nil {
		return Tokens{}, err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE oauth_grants
		SET credential_id = $2, spent_refresh_hash = refresh_hash, refresh_hash = $3, refreshed_at = $4
		WHERE grant_id = $1`, g.GrantID, credentialID, o.hash(refreshToken), tx.Now)
	g.RefreshedAt = core.At(tx.Now)
	return o.tokens(tx, g, refreshToken), err
}

// issueFirst gives a grant its first tokens.
func (o *OAuth) issueFirst(ctx context.Context, tx *core.Tx, g *grantRow) (Tokens, error) {
	// A Change, because where the account's mail is routed depends on its credentials.
	if err := tx.BeginChange(ctx); err != nil {
		return Tokens{}, err
	}
	tokens, err := o.issue(ctx, tx, g, refreshPrefix+core.NewToken())
	if err != nil {
		return Tokens{}, err
	}
	return tokens, tx.Audit(ctx, "grant.connected", g.subject(), core.Facts{"ai_account_id": g.AccountID.String()})
}

func (o *OAuth) tokens(tx *core.Tx, g *grantRow, refreshToken string) Tokens {
	return Tokens{
		AccessToken:  o.core.AccessToken(refreshToken),
		TokenType:    "Bearer",
		ExpiresIn:    int(g.RefreshedAt.Std().Add(core.AccessTokenLifetime).Sub(tx.Now).Seconds()),
		RefreshToken: refreshToken,
		Scope:        g.Scopes.String(),
	}
}

// Why a grant ended, besides the reasons for which any credential is revoked.
const (
	ReasonDisconnected    = "disconnected"
	ReasonSignedOut       = "revoked_by_client"
	ReasonCodeReused      = "code_reused"
	ReasonRefreshReplayed = "refresh_token_replayed"
)

// endGrant revokes a grant's access tokens, and so every refresh token behind them.
func endGrant(ctx context.Context, tx *core.Tx, subject core.Subject, credentialID core.ID, reason string) error {
	if err := tx.BeginChange(ctx); err != nil {
		return err
	}
	revoked, err := tx.RevokeCredentials(ctx, []core.ID{credentialID}, reason)
	if err != nil || len(revoked) == 0 {
		return err
	}
	return tx.Audit(ctx, "grant.revoked", subject, core.Facts{"reason": reason})
}
