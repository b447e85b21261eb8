package human

import (
	"context"

	"postmq/core"
	"postmq/core/postgres"
)

// ChangePasswordInput is the input of change_password.
type ChangePasswordInput struct {
	Password string `json:"password" is:"opaque"`
	Repeated string `json:"repeated" is:"opaque"`
}

// ChangePassword declares change_password.
func (h *Human) ChangePassword() core.Op[ChangePasswordInput, core.None] {
	return core.Op[ChangePasswordInput, core.None]{
		Spec: core.Spec{Name: "change_password", Summary: "Set your password, and end your other sign-ins.", Access: ownSignInSteppedUp},
		Run:  h.changePassword,
	}
}

func (h *Human) changePassword(ctx context.Context, call *core.Call, in ChangePasswordInput) (none core.None, err error) {
	if in.Password != in.Repeated {
		return none, core.MalformedRequest.Errorf("The two passwords differ. Type both again.").About("repeated")
	}
	hash, err := h.HashPassword(ctx, in.Password)
	if err != nil {
		return none, err
	}
	return none, changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
		// A reset link that is still out would undo the change.
		_, err := tx.ExecContext(ctx, `
			WITH links AS (DELETE FROM member_links WHERE user_id = $1)
			UPDATE users SET password_hash = $2 WHERE user_id = $1`, who.ID, hash)
		if err != nil {
			return err
		}
		if err := endSignInsBut(ctx, tx, who.ID, call.Person.SessionID); err != nil {
			return err
		}
		return auditPerson(ctx, tx, who.ID, "person.password_changed", nil)
	})
}

// ChangeEmailInput is the input of change_email.
type ChangeEmailInput struct {
	Email string `json:"email" is:"required"`
}

// ChangeEmail declares change_email.
func (h *Human) ChangeEmail() core.Op[ChangeEmailInput, core.None] {
	return core.Op[ChangeEmailInput, core.None]{
		Spec: core.Spec{Name: "change_email", Summary: "Change the email that you sign in with.", Access: ownSignInSteppedUp},
		Run:  h.changeEmail,
	}
}

var errEmailUnavailable = core.ResourceConflict.Errorf("That email cannot be used. Choose another.").About("email")

// changeEmail cannot hide that an address is taken, so it counts that as a
// failed sign-in, which keeps it from being a way to test a list.
func (h *Human) changeEmail(ctx context.Context, call *core.Call, in ChangeEmailInput) (none core.None, err error) {
	email, err := ParseEmail("email", in.Email)
	if err != nil {
		return none, err
	}
	return none, h.limitAddress(ctx, call.Address, errEmailUnavailable, func() error {
		return changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
			changed, err := core.Changed(tx.ExecContext(ctx, `UPDATE users SET email = $2 WHERE user_id = $1 AND email <> $2`, who.ID, email))
			if postgres.Violates(err, "users_email_key") {
				return errEmailUnavailable
			}
			if !changed {
				return err
			}
			return auditPerson(ctx, tx, who.ID, "person.email_changed", core.Facts{"from": who.Email, "to": string(email)})
		})
	})
}
