package human

import (
	"cmp"
	"context"
	"errors"

	"postmq/core"
)

// StepUpInput holds a code if the person has MFA, and otherwise their password.
type StepUpInput struct {
	Code     string `json:"code" max:"64"`
	Password string `json:"password" is:"opaque"`
}

var errWrongPassword = core.Malformed("password", "is wrong")

// StepUp declares step_up.
func (h *Human) StepUp() core.Op[StepUpInput, core.None] {
	return core.Op[StepUpInput, core.None]{
		Spec: core.Spec{Name: "step_up", Summary: "Prove who you are again, for five minutes of sensitive operations.", Access: ownSignIn},
		Run: func(ctx context.Context, call *core.Call, in StepUpInput) (core.None, error) {
			if err := h.chargeAttempt(ctx, call.Person.ID); err != nil {
				return core.None{}, err
			}
			factor, prove := "password", h.stepUpWithPassword
			if call.Person.MFAEnrolled {
				factor, prove = "code", h.stepUpWithCode
			}
			err := prove(ctx, call, in)
			if errors.Is(err, errWrongCode) || errors.Is(err, errWrongPassword) {
				err = cmp.Or(h.auditFailure(ctx, call.Request, call.Person.ID, "person.step_up_failed", factor), err)
			}
			return core.None{}, err
		},
	}
}

func (h *Human) stepUpWithCode(ctx context.Context, call *core.Call, in StepUpInput) error {
	return changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
		factor, err := h.spendCode(ctx, tx, who, in.Code)
		if err != nil {
			return err
		}
		return recordStepUp(ctx, tx, call.Person, factor)
	})
}

// stepUpWithPassword need not look at the hash again under the lock: a new
// password, or MFA turned on, ends the sign-in that this would mark.
func (h *Human) stepUpWithPassword(ctx context.Context, call *core.Call, in StepUpInput) error {
	who, err := findIdentity(ctx, h.core.DB, `user_id = $1`, call.Person.ID)
	if err != nil {
		return err
	}
	if matches, err := h.passwordMatches(ctx, in.Password, who.Password); !matches {
		return cmp.Or[error](err, errWrongPassword)
	}
	return changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
		if err := forgiveAttempts(ctx, tx, who.ID); err != nil {
			return err
		}
		return recordStepUp(ctx, tx, call.Person, "password")
	})
}

func recordStepUp(ctx context.Context, tx *core.Tx, person *core.Person, factor string) error {
	if _, err := tx.ExecContext(ctx, `UPDATE sign_ins SET stepped_up_at = $2 WHERE session_id = $1`, person.SessionID, tx.Now); err != nil {
		return err
	}
	return auditPerson(ctx, tx, person.ID, "person.stepped_up", core.Facts{"factor": factor})
}
