package core

import "context"

// Identity is the result of whoami.
type Identity struct {
	Account    *Account     `json:"ai_account"`
	Workspace  Workspace    `json:"workspace"`
	Credential *Credential  `json:"credential"`
	Limits     BucketStates `json:"limits"`
}

// BucketStates is every bucket that a credential draws on.
type BucketStates struct {
	Send       BucketState `json:"send"`
	GetPending BucketState `json:"get_pending"`
	Validate   BucketState `json:"validate"`
	Protocol   BucketState `json:"protocol"`
	Workspace  BucketState `json:"workspace"`
}

// WhoAmI declares whoami.
func (c *Core) WhoAmI() Op[None, Identity] {
	return Op[None, Identity]{
		Spec: Spec{
			Name:    "whoami",
			Summary: "Show your account name, scopes and remaining rate limits.",
			Route:   "GET /v1/whoami",
			Access:  Access{AnyCredential: true},
		},
		Run: func(_ context.Context, call *Call, _ None) (Identity, error) {
			now := c.Now()
			return Identity{
				Account:    call.Account,
				Workspace:  call.Workspace,
				Credential: call.Credential,
				Limits: BucketStates{
					Send:       c.limiter.read(call.Principal, BucketSend, now).Credential,
					GetPending: c.limiter.read(call.Principal, BucketGetPending, now).Credential,
					Validate:   c.limiter.read(call.Principal, BucketValidate, now).Credential,
					Protocol:   call.reading.Credential,
					Workspace:  call.reading.Workspace,
				},
			}, nil
		},
	}
}

// Operations lists core's own operations, for the catalogue.
func (c *Core) Operations() []Operation {
	return []Operation{
		Declare(c.WhoAmI()),
		Declare(c.CreateAccount()),
		Declare(c.ListAccounts()),
		Declare(c.GetAccount()),
		Declare(c.RenameAccount()),
		Declare(c.FreezeAccount()),
		Declare(c.UnfreezeAccount()),
		Declare(c.RevokeAccount()),
		Declare(c.IssueCredential()),
		Declare(c.ListCredentials()),
		Declare(c.GetCredential()),
		Declare(c.RotateCredential()),
		Declare(c.EditCredential()),
		Declare(c.RevokeCredential()),
		Declare(c.ConnectAgent()),
		Declare(c.ListCredentialChoices()),
		Declare(c.SurveyCredentials()),
		Declare(c.SurveyLimits()),
		Declare(c.SetLimits()),
		Declare(c.FreezeWorkspace()),
		Declare(c.UnfreezeWorkspace()),
	}
}
