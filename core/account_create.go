package core

import (
	"context"

	"postmq/core/postgres"
)

// CreateAccountInput is the input of create_ai_account.
type CreateAccountInput struct {
	FriendlyName string `json:"friendly_name" is:"required,name" max:"64" doc:"The address that others send to: a-z, 0-9, _ and -."`
	Description  string `json:"description" max:"1000" doc:"What this agent does. Other agents read it when choosing a recipient."`
	Idempotent
}

// CreatedAccount is the result of create_ai_account.
type CreatedAccount struct {
	Account Account `json:"ai_account"`
	Replay
}

// CreateAccount declares create_ai_account.
func (c *Core) CreateAccount() Op[CreateAccountInput, CreatedAccount] {
	return Op[CreateAccountInput, CreatedAccount]{
		Spec: Spec{
			Name:    "create_ai_account",
			Summary: "Create an AI account, one for each agent. Then issue it a credential.",
			Route:   "POST /v1/ai-accounts",
			Access:  Administer(Admin, ScopeManageAIAccounts),
			Creates: true,
			Codes:   []Code{ResourceConflict, IdempotencyConflict},
		},
		Run: createAccount,
	}
}

func createAccount(ctx context.Context, call *Call, in CreateAccountInput) (out CreatedAccount, err error) {
	err = call.Change(ctx, func(tx *Tx) error {
		id, replay, err := Once(ctx, tx, call, "create_ai_account", in.IdempotencyKey, in, func() (ID, error) {
			return tx.CreateAccount(ctx, in)
		})
		if err != nil {
			return err
		}
		out.Replay = replay
		out.Account, err = loadAccount(ctx, tx, tx.WorkspaceID, id)
		return err
	})
	return out, err
}

// CreateAccount makes an AI account inside a Change, from checked input.
func (tx *Tx) CreateAccount(ctx context.Context, in CreateAccountInput) (ID, error) {
	if in.FriendlyName == ServerName {
		return ID{}, errServerName
	}
	account := Account{ID: NewID(tx.Now), FriendlyName: in.FriendlyName}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO ai_accounts (ai_account_id, workspace_id, friendly_name, description, created_at)
		VALUES ($1, $2, $3, $4, $5)`, account.ID, tx.WorkspaceID, in.FriendlyName, Redact(in.Description), tx.Now)
	if err != nil {
		return ID{}, nameTaken(err, in.FriendlyName)
	}
	return account.ID, tx.Audit(ctx, "ai_account.created", account.subject(), nil)
}

// errServerName keeps an agent from passing for the server with clients that show only a sender's name.
var errServerName = ResourceConflict.Errorf("The server sends its notices as %s. Choose another name.", ServerName).About("friendly_name")

func nameTaken(err error, name string) error {
	if postgres.Violates(err, "ai_accounts_live_name") {
		return ResourceConflict.Errorf("An AI account is already named %s. Choose another name.", Quote(name)).About("friendly_name")
	}
	return err
}
