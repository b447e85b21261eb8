package human

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"postmq/core"
	"postmq/core/human/entra"
	"postmq/core/postgres"
)

var (
	// ErrNotLinked refuses a Microsoft account that is nobody's.
	ErrNotLinked = core.Forbidden.Errorf("That Microsoft account is not linked to anyone here. " +
		"Sign in with your password and link it under Security, or open your invitation.")
	errLinkedElsewhere = core.ResourceConflict.Errorf("That Microsoft account is already linked to someone here.")
)

// SignInWithEntra admits whoever linked the identity. It never looks at an email.
func (h *Human) SignInWithEntra(ctx context.Context, from Browser, vouched entra.Identity) (admission Admission, err error) {
	err = h.core.TransactAs(ctx, from.Request, core.ID{}, core.Actor{}, func(tx *core.Tx) error {
		who, err := findIdentity(ctx, tx, `entra_tenant = $1 AND entra_object = $2 FOR NO KEY UPDATE`, vouched.Tenant, vouched.Object)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNotLinked
		}
		if err != nil {
			return err
		}
		tx.Actor = who.actor()
		admission, err = h.admit(ctx, tx, who, NewSession{Method: ByEntra, UserAgent: from.UserAgent})
		return err
	})
	return admission, err
}

// JoinWithEntra accepts an invitation for a newcomer whose only way in is a
// Microsoft account. Their email is the invitation's, whatever Microsoft says.
func (h *Human) JoinWithEntra(ctx context.Context, from Browser, token string, vouched entra.Identity) (admission Admission, err error) {
	link, err := h.OpenLink(ctx, from.Request, Invitation, token)
	if err != nil {
		return admission, err
	}
	err = h.register(ctx, from.Request, link, token, "", func(tx *core.Tx, userID core.ID) (err error) {
		if err := linkEntra(ctx, tx, userID, vouched); err != nil {
			return err
		}
		admission, err = h.admit(ctx, tx, identity{ID: userID}, NewSession{WorkspaceID: link.WorkspaceID, Method: ByEntra, UserAgent: from.UserAgent})
		return err
	})
	return admission, err
}

// EntraInput has no field that a request could fill: only Entra.Finish makes an identity.
type EntraInput struct {
	Vouched entra.Identity `json:"-"`
}

// StepUpWithEntra declares step_up_with_entra.
func (h *Human) StepUpWithEntra() core.Op[EntraInput, core.None] {
	return core.Op[EntraInput, core.None]{
		Spec: core.Spec{Name: "step_up_with_entra", Summary: "Step up with a fresh Microsoft sign-in, if you have no MFA.", Access: ownSignIn},
		Run: func(ctx context.Context, call *core.Call, in EntraInput) (core.None, error) {
			var refusal error
			err := changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
				switch {
				case who.MFAEnrolled:
					refusal = core.Forbidden.Errorf("You have multi-factor authentication, so confirm with a code.")
				case who.EntraTenant != in.Vouched.Tenant || who.EntraObject != in.Vouched.Object:
					refusal = core.Forbidden.Errorf("That is not the Microsoft account that you linked.")
				case !in.Vouched.Fresh:
					refusal = core.Forbidden.Errorf("Microsoft did not ask you to sign in again, so that confirms nothing. Try again.")
				default:
					return recordStepUp(ctx, tx, call.Person, "entra")
				}
				return auditPerson(ctx, tx, who.ID, "person.step_up_failed", core.Facts{"factor": "entra"})
			})
			return core.None{}, cmp.Or(err, refusal)
		},
	}
}

// LinkEntra declares link_entra.
func (h *Human) LinkEntra() core.Op[EntraInput, core.None] {
	return core.Op[EntraInput, core.None]{
		Spec: core.Spec{Name: "link_entra", Summary: "Let a Microsoft account sign in as you.", Access: ownSignInSteppedUp},
		Run: func(ctx context.Context, call *core.Call, in EntraInput) (core.None, error) {
			return core.None{}, changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
				if who.EntraObject != "" {
					return core.ResourceConflict.Errorf("You have already linked a Microsoft account. Unlink it first.")
				}
				return linkEntra(ctx, tx, who.ID, in.Vouched)
			})
		},
	}
}

func linkEntra(ctx context.Context, tx *core.Tx, userID core.ID, vouched entra.Identity) error {
	_, err := tx.ExecContext(ctx, `UPDATE users SET entra_tenant = $2, entra_object = $3, entra_name = $4 WHERE user_id = $1`,
		userID, vouched.Tenant, vouched.Object, vouched.Name)
	if postgres.Violates(err, "one_person_per_entra_identity") {
		return errLinkedElsewhere
	}
	if err != nil {
		return err
	}
	return auditPerson(ctx, tx, userID, "person.entra_linked", core.Facts{"tenant": string(vouched.Tenant), "object": string(vouched.Object)})
}

// UnlinkEntra declares unlink_entra.
func (h *Human) UnlinkEntra() core.Op[core.None, core.None] {
	return core.Op[core.None, core.None]{
		Spec: core.Spec{Name: "unlink_entra", Summary: "Stop your Microsoft account from signing in as you.", Access: ownSignInSteppedUp},
		Run: func(ctx context.Context, call *core.Call, _ core.None) (core.None, error) {
			return core.None{}, changeOwnSignIn(ctx, call, func(tx *core.Tx, who identity) error {
				switch {
				case who.EntraObject == "":
					return core.ResourceConflict.Errorf("No Microsoft account is linked.")
				case who.Password == "":
					return core.ResourceConflict.Errorf("Set a password first, or you would have no way to sign in.")
				}
				_, err := tx.ExecContext(ctx, `
					WITH ended AS (DELETE FROM sign_ins WHERE user_id = $1 AND method = 'entra' AND session_id <> $2)
					UPDATE users SET entra_tenant = NULL, entra_object = NULL, entra_name = '' WHERE user_id = $1`,
					who.ID, call.Person.SessionID)
				if err != nil {
					return err
				}
				return auditPerson(ctx, tx, who.ID, "person.entra_unlinked", core.Facts{"tenant": string(who.EntraTenant), "object": string(who.EntraObject)})
			})
		},
	}
}
