package catalog

import (
	"context"

	"postmq/core"
	"postmq/core/human"
)

// NewWorkspace is what the operator gives to create a workspace.
type NewWorkspace struct {
	Name, OwnerEmail, Password string
}

// CreatedWorkspace is a new workspace, with the only sight of its first credential.
type CreatedWorkspace struct {
	WorkspaceID core.ID `json:"workspace_id"`
	UserID      core.ID `json:"user_id"`
	AccountID   core.ID `json:"ai_account_id"`
	Credential  string  `json:"credential"`
	// OwnerAlreadyRegistered says that the owner had a sign-in, and keeps its password.
	OwnerAlreadyRegistered bool `json:"-"`
}

// CreateWorkspace makes, as the operator, a workspace that is ready to be
// administered: its owner, an AI account named admin, and an administrative
// credential for that account. It makes all of them or none.
func (c *Catalog) CreateWorkspace(ctx context.Context, in NewWorkspace) (CreatedWorkspace, error) {
	email, err := human.ParseEmail("owner_email", in.OwnerEmail)
	if err != nil {
		return CreatedWorkspace{}, err
	}
	password, err := c.Human.HashPassword(ctx, in.Password)
	if err != nil {
		return CreatedWorkspace{}, err
	}

	var out CreatedWorkspace
	err = c.Core.OperatorTransact(ctx, core.ID{}, func(tx *core.Tx) error {
		workspace, err := tx.CreateWorkspace(ctx, in.Name)
		if err != nil {
			return err
		}
		owner, err := human.AddMember(ctx, tx, email, password, core.Owner)
		if err == nil {
			err = c.Human.CheckVouched(ctx, tx, owner.UserID, in.Password)
		}
		if err != nil {
			return err
		}
		out = CreatedWorkspace{WorkspaceID: workspace.ID, UserID: owner.UserID, OwnerAlreadyRegistered: owner.AlreadyRegistered}
		out.AccountID, err = tx.CreateAccount(ctx, core.CreateAccountInput{FriendlyName: "admin", Description: "Administers the workspace."})
		if err != nil {
			return err
		}
		_, out.Credential, err = tx.IssueCredential(ctx, core.IssueInput{
			AccountRef: core.AccountRef{AccountID: out.AccountID},
			Tier:       core.Administrative,
			Scopes:     core.Scopes{core.ScopeManageAIAccounts, core.ScopeManageCredentials, core.ScopeManageWebhooks},
			Name:       "first administrative credential",
		})
		return err
	})
	if err != nil {
		return CreatedWorkspace{}, err
	}
	return out, nil
}
