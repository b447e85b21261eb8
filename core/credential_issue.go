package core

import (
	"cmp"
	"context"
	"time"
)

// IssueInput is the input of issue_credential.
type IssueInput struct {
	AccountRef
	Tier      Tier   `json:"tier" is:"required" enum:"operational,administrative"`
	Scopes    Scopes `json:"scopes" is:"required" max:"64" doc:"What the credential may do. They cannot be changed over the API."`
	Name      string `json:"name" max:"200" doc:"Where it is used, such as claude-code on my-laptop."`
	ProjectID ID     `json:"project_id" is:"nonblank" doc:"Confines an operational credential to one project."`
	ExpiresAt Time   `json:"expires_at" doc:"At most 365 days away, or 90 for the administrative tier, which is also the default."`
	Disclosure
	Idempotent
}

// Disclosure is embedded in the input of an operation that returns a plaintext.
type Disclosure struct {
	Form string `json:"form" enum:"plaintext,mcp_config" doc:"mcp_config adds a paste-ready client configuration."`
}

// Issued is a new credential, with the only sight of its plaintext.
type Issued struct {
	Credential Credential `json:"credential"`
	Plaintext  string     `json:"plaintext,omitzero" doc:"Shown once, and never on a replay."`
	MCPConfig  *MCPConfig `json:"mcp_config,omitzero"`
	Replay
}

// MCPConfig is a client configuration in the form that MCP clients read.
type MCPConfig struct {
	Servers struct {
		PostMQ struct {
			Type    string `json:"type"`
			URL     string `json:"url"`
			Headers struct {
				Authorization string `json:"Authorization"`
			} `json:"headers"`
		} `json:"postmq"`
	} `json:"mcpServers"`
}

// IssueCredential declares issue_credential.
func (c *Core) IssueCredential() Op[IssueInput, Issued] {
	return Op[IssueInput, Issued]{
		Spec: Spec{
			Name:    "issue_credential",
			Summary: "Issue a credential to an AI account. Store the plaintext now: it is never shown again.",
			Route:   "POST /v1/credentials",
			Access:  Administer(Admin, ScopeManageCredentials),
			Creates: true,
			Codes:   []Code{ScopeNotIssuable, StepUpRequired, NotFound, ResourceConflict, IdempotencyConflict},
		},
		Guard: func(_ context.Context, call *Call, in IssueInput) error { return call.requireMFAFor(in.Tier) },
		Run:   c.issueCredential,
	}
}

func (c *Core) issueCredential(ctx context.Context, call *Call, in IssueInput) (Issued, error) {
	out, err := issueOnce(ctx, call, "issue_credential", in.IdempotencyKey, in, func(tx *Tx) (ID, string, error) {
		return tx.IssueCredential(ctx, in)
	})
	out.MCPConfig = c.mcpConfig(in.Disclosure, out.Plaintext)
	return out, err
}

// issueOnce runs issue in a Change, unless the key has been used: a replay has no plaintext.
func issueOnce[In any](ctx context.Context, call *Call, operation, key string, in In, issue func(*Tx) (ID, string, error)) (out Issued, err error) {
	err = call.Change(ctx, func(tx *Tx) error {
		id, replay, err := Once(ctx, tx, call, operation, key, in, func() (id ID, err error) {
			id, out.Plaintext, err = issue(tx)
			return id, err
		})
		if err != nil {
			return err
		}
		out.Replay = replay
		out.Credential, err = call.loadCredential(ctx, tx, id)
		return err
	})
	return out, err
}

func (c *Core) mcpConfig(d Disclosure, plaintext string) *MCPConfig {
	if d.Form != "mcp_config" || plaintext == "" {
		return nil
	}
	var config MCPConfig
	server := &config.Servers.PostMQ
	server.Type, server.URL, server.Headers.Authorization = "http", c.MCPURL, "Bearer "+plaintext
	return &config
}

// IssueCredential starts a new lineage inside a Change.
func (tx *Tx) IssueCredential(ctx context.Context, in IssueInput) (id ID, plaintext string, err error) {
	credential := Credential{
		AccountID: in.AccountID,
		Name:      in.Name,
		Tier:      in.Tier,
		Scopes:    in.Scopes,
		ProjectID: in.ProjectID,
		CreatedAt: At(tx.Now),
		ExpiresAt: cmp.Or(in.ExpiresAt, At(tx.Now.Add(in.Tier.MaxLifetime()))),
	}
	if err := tx.checkTerms(ctx, &credential, ID{}); err != nil {
		return ID{}, "", err
	}
	if _, err := tx.LiveAccount(ctx, in.AccountID); err != nil {
		return ID{}, "", err
	}
	plaintext = newPlaintext()
	if err := tx.mint(ctx, &credential, plaintext, tx.Actor); err != nil {
		return ID{}, "", err
	}
	return credential.ID, plaintext, tx.Audit(ctx, "credential.issued", credential.subject(), credential.facts())
}

// checkTerms refuses scopes, a project or an expiry that the tier does not allow.
// A credential may stay in the project that it is already bound to, even an archived one.
func (tx *Tx) checkTerms(ctx context.Context, c *Credential, boundTo ID) (err error) {
	if c.Scopes, err = c.Scopes.Issuable(c.Tier); err != nil {
		return err
	}
	latest := At(c.CreatedAt.Std().Add(c.Tier.MaxLifetime()))
	switch {
	case c.ExpiresAt.Reached(tx.Now):
		return Malformed("expires_at", "must be in the future")
	case c.ExpiresAt.Std().After(latest.Std()):
		return Malformed("expires_at", "must be no later than %s: an %s credential lives at most %d days",
			latest, c.Tier, c.Tier.MaxLifetime()/(24*time.Hour))
	case c.ProjectID.IsZero(), c.ProjectID == boundTo:
		return nil
	case c.Tier == Administrative:
		return Malformed("project_id", "cannot confine an administrative credential, which manages the whole workspace")
	}
	return CheckProject(ctx, tx, tx.WorkspaceID, c.ProjectID)
}

// mint stores a credential under a new id.
func (tx *Tx) mint(ctx context.Context, c *Credential, plaintext string, issuer Actor) error {
	secret := tx.core.hashSecret(plaintext)
	c.ID = NewID(tx.Now)
	c.LineageID = cmp.Or(c.LineageID, c.ID)
	c.Name = Redact(c.Name)
	_, err := tx.ExecContext(ctx, `
		INSERT INTO credentials (
			credential_id, workspace_id, ai_account_id, lineage_id, secret_hash, hint, name, tier, scopes, project_id,
			issuer_kind, issuer_id, issuer_name, issuer_credential_id, created_at, expires_at, predecessor_id, renewable_until)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)`,
		c.ID, tx.WorkspaceID, c.AccountID, c.LineageID, secret[:], hintOf(plaintext), c.Name, c.Tier, c.Scopes, c.ProjectID,
		issuer.Kind, issuer.ID, issuer.Name, issuer.CredentialID, tx.Now, c.ExpiresAt, c.PredecessorID, c.RenewableUntil)
	return err
}
