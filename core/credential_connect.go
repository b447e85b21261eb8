package core

import "context"

// ConnectInput is the input of connect_agent.
type ConnectInput struct {
	CreateAccountInput
	Scopes Scopes `json:"scopes" is:"required" max:"64"`
}

// ConnectAgent declares connect_agent.
func (c *Core) ConnectAgent() Op[ConnectInput, Issued] {
	return Op[ConnectInput, Issued]{
		Spec: Spec{
			Name:    "connect_agent",
			Summary: "Create an AI account with an operational credential: both, or neither.",
			Access:  Access{Role: Admin},
		},
		Run: connectAgent,
	}
}

func connectAgent(ctx context.Context, call *Call, in ConnectInput) (out Issued, err error) {
	err = call.Change(ctx, func(tx *Tx) error {
		id, replay, err := Once(ctx, tx, call, "connect_agent", in.IdempotencyKey, in, func() (id ID, err error) {
			issue := IssueInput{Tier: Operational, Scopes: in.Scopes, Name: in.FriendlyName}
			if issue.AccountID, err = tx.CreateAccount(ctx, in.CreateAccountInput); err == nil {
				id, out.Plaintext, err = tx.IssueCredential(ctx, issue)
			}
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
