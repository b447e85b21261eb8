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

func connectAgent(ctx context.Context, call *Call, in ConnectInput) (Issued, error) {
	return issueOnce(ctx, call, "connect_agent", in.IdempotencyKey, in, func(tx *Tx) (ID, string, error) {
		accountID, err := tx.CreateAccount(ctx, in.CreateAccountInput)
		if err != nil {
			return ID{}, "", err
		}
		return tx.IssueCredential(ctx, IssueInput{AccountRef: AccountRef{accountID}, Tier: Operational, Scopes: in.Scopes, Name: in.FriendlyName})
	})
}
