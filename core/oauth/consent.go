package oauth

import (
	"context"
	"errors"
	"net/url"

	"postmq/core"
)

// Consent is what a person chooses when they approve a client.
type Consent struct {
	AccountID    core.ID     `json:"ai_account_id" doc:"The AI account that the client acts as. Without one, an account is created."`
	FriendlyName string      `json:"friendly_name" is:"name" max:"64" doc:"The name of the account to create."`
	ProjectID    core.ID     `json:"project_id"`
	Scopes       core.Scopes `json:"scopes" is:"required" max:"64"`
}

// ApproveInput is the input of approve_client.
type ApproveInput struct {
	Request string `json:"request" is:"required" max:"16000" doc:"The query of the authorization request."`
	Consent
}

// Approved is the result of approve_client.
type Approved struct {
	// Location takes the browser back to the client, with its code.
	Location string `json:"location"`
}

var consentAccess = core.Access{Role: core.Admin}

// Approve declares approve_client.
func (o *OAuth) Approve() core.Op[ApproveInput, Approved] {
	return core.Op[ApproveInput, Approved]{
		Spec: core.Spec{Name: "approve_client", Summary: "Let an OAuth client act as an AI account.", Access: consentAccess},
		Run:  o.approve,
	}
}

func (o *OAuth) approve(ctx context.Context, call *core.Call, in ApproveInput) (Approved, error) {
	query, err := url.ParseQuery(in.Request)
	if err != nil {
		return Approved{}, core.Malformed("request", "is not a query")
	}
	a, err := o.ReadAuthorization(ctx, query)
	if refusal, ok := errors.AsType[*Error](err); ok {
		return Approved{}, core.MalformedRequest.Errorf("%s", refusal.Description)
	}
	if err != nil {
		return Approved{}, err
	}
	if a.Fault != nil {
		return Approved{a.Refusal(a.Fault)}, nil
	}
	code := core.NewToken()
	err = call.Change(ctx, func(tx *core.Tx) error {
		_, err := createGrant(ctx, tx, a.Client, in.Consent, codeBinding{o.hash(code), a.challenge, a.RedirectURI})
		return err
	})
	return Approved{a.answer(url.Values{"code": {code}})}, err
}

// codeBinding is an authorization code and what its exchange must match. A device's grant has none.
type codeBinding struct {
	Hash        []byte `db:"code_hash"`
	Challenge   string `db:"code_challenge"`
	RedirectURI string `db:"redirect_uri"`
}

// createGrant records an approval inside a Change. It gives no access until the client collects its tokens.
func createGrant(ctx context.Context, tx *core.Tx, client Client, in Consent, code codeBinding) (core.ID, error) {
	scopes, err := in.Scopes.Issuable(core.Operational)
	if err != nil {
		return core.ID{}, err
	}
	if !in.ProjectID.IsZero() {
		if err := core.CheckProject(ctx, tx, tx.WorkspaceID, in.ProjectID); err != nil {
			return core.ID{}, err
		}
	}
	switch {
	case !in.AccountID.IsZero():
		_, err = tx.LiveAccount(ctx, in.AccountID)
	case in.FriendlyName == "":
		err = core.Malformed("friendly_name", "is required for a new AI account")
	default:
		in.AccountID, err = tx.CreateAccount(ctx, core.CreateAccountInput{FriendlyName: in.FriendlyName})
	}
	if err != nil {
		return core.ID{}, err
	}

	id := core.NewID(tx.Now)
	_, err = tx.ExecContext(ctx, `
		WITH client AS (UPDATE oauth_clients SET approved = true WHERE client_id = $6)
		INSERT INTO oauth_grants (
			grant_id, workspace_id, ai_account_id, project_id, scopes, client_id, client_name,
			approver_kind, approver_id, approver_name, approved_at, code_hash, code_challenge, redirect_uri)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		id, tx.WorkspaceID, in.AccountID, in.ProjectID, scopes, client.ID, client.Name,
		tx.Actor.Kind, tx.Actor.ID, tx.Actor.Name, tx.Now, code.Hash, code.Challenge, code.RedirectURI)
	if err != nil {
		return core.ID{}, err
	}
	facts := core.Facts{"ai_account_id": in.AccountID.String(), "scopes": scopes.String(), "client_id": client.ID}
	for name, value := range map[string]string{"project_id": in.ProjectID.String(), "returns_to": Destination(code.RedirectURI)} {
		if value != "" {
			facts[name] = value
		}
	}
	return id, tx.Audit(ctx, "grant.approved", core.Subject{Kind: "grant", ID: id, Name: client.Name}, facts)
}
