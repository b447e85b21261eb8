package human

import (
	"cmp"
	"context"

	"postmq/core"
)

// Who may call the operations on a person's own sign-in.
var (
	ownSignIn          = core.Access{OwnSignIn: true}
	ownSignInSteppedUp = core.Access{OwnSignIn: true, StepUp: true}
)

// SessionRef names one of the caller's sign-ins.
type SessionRef struct {
	SessionID core.ID `json:"session_id" is:"required"`
}

// SignOut declares sign_out.
func (h *Human) SignOut() core.Op[SessionRef, core.None] {
	return core.Op[SessionRef, core.None]{
		Spec: core.Spec{Name: "sign_out", Summary: "End one of your own sign-ins.", Access: ownSignIn},
		Run: func(ctx context.Context, call *core.Call, in SessionRef) (core.None, error) {
			return core.None{}, changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
				ended, err := core.Changed(tx.ExecContext(ctx, `DELETE FROM sign_ins WHERE session_id = $1 AND user_id = $2`, in.SessionID, who.ID))
				if !ended {
					return cmp.Or[error](err, core.Missing("sign-in"))
				}
				which := "another"
				if in.SessionID == call.Person.SessionID {
					which = "current"
				}
				return auditPerson(ctx, tx, who.ID, "person.signed_out", core.Facts{"sign_in": which})
			})
		},
	}
}

// SignOutElsewhere declares sign_out_elsewhere.
func (h *Human) SignOutElsewhere() core.Op[core.None, core.None] {
	return core.Op[core.None, core.None]{
		Spec: core.Spec{Name: "sign_out_elsewhere", Summary: "End all your sign-ins but this one.", Access: ownSignIn},
		Run: func(ctx context.Context, call *core.Call, _ core.None) (core.None, error) {
			return core.None{}, changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
				if err := endSignInsBut(ctx, tx, who.ID, call.Person.SessionID); err != nil {
					return err
				}
				return auditPerson(ctx, tx, who.ID, "person.signed_out", core.Facts{"sign_in": "all others"})
			})
		},
	}
}

// endSignInsBut ends a person's sign-ins, and those that await a code. The zero ID spares none.
func endSignInsBut(ctx context.Context, tx *core.Tx, userID, spared core.ID) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM sign_ins WHERE user_id = $1 AND session_id IS DISTINCT FROM $2`, userID, spared)
	return err
}
