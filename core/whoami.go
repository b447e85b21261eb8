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
		c.WhoAmI(),
		c.CreateAccount(), c.ListAccounts(), c.GetAccount(), c.RenameAccount(),
		c.FreezeAccount(), c.UnfreezeAccount(), c.RevokeAccount(),
		c.IssueCredential(), c.ListCredentials(), c.GetCredential(),
		c.RotateCredential(), c.EditCredential(), c.RevokeCredential(),
		c.ConnectAgent(), c.ListCredentialChoices(),
		c.SurveyCredentials(), c.SurveyLimits(),
		c.SetLimits(), c.FreezeWorkspace(), c.UnfreezeWorkspace(),
	}
}
