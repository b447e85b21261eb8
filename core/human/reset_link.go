package human

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"postmq/core"
)

const resetLinkLifetime = 24 * time.Hour

// CreateResetLink declares create_reset_link.
func (h *Human) CreateResetLink() core.Op[MemberRef, NewLink] {
	return core.Op[MemberRef, NewLink]{
		Spec: core.Spec{
			Name:    "create_reset_link",
			Summary: "Make a single-use link that sets the password of a lower-ranked member who belongs to no other workspace.",
			Access:  core.Access{Role: core.Admin},
			Codes:   []core.Code{core.ResourceConflict},
		},
		Run: h.createResetLink,
	}
}

func (h *Human) createResetLink(ctx context.Context, call *core.Call, in MemberRef) (link NewLink, err error) {
	err = call.Change(ctx, func(tx *core.Tx) error {
		member, err := resettable(ctx, tx, call.Person.Role, in.UserID)
		if err != nil {
			return err
		}
		if err := cancelLinks(ctx, tx, "replaced", `user_id = $2`, in.UserID); err != nil {
			return err
		}
		link, err = h.storeLink(ctx, tx, Link{Kind: ResetLink, Email: member.Email, Role: member.Role, UserID: member.UserID}, resetLinkLifetime)
		return err
	})
	return link, err
}

// resettable returns a member if a link's maker, who can use it themselves, would gain nothing by becoming them.
func resettable(ctx context.Context, tx *core.Tx, maker core.Role, userID core.ID) (Colleague, error) {
	member, err := loadColleague(ctx, tx, tx.WorkspaceID, userID)
	if err != nil {
		return member, err
	}
	if !Outranks(maker, member.Role) {
		return member, core.Forbidden.Errorf("A reset link can be made only for someone of a lower role. Ask the operator of this server.")
	}
	// Joining a workspace takes this lock too.
	if _, err := lockIdentity(ctx, tx, userID); err != nil {
		return member, err
	}
	// A deleted workspace counts, since it can be restored.
	var elsewhere bool
	err = tx.GetContext(ctx, &elsewhere, `SELECT EXISTS (SELECT FROM memberships WHERE user_id = $1 AND workspace_id <> $2)`, userID, tx.WorkspaceID)
	if err == nil && elsewhere {
		err = core.ResourceConflict.Errorf("This person belongs to another workspace too, so only the operator of this server can reset their password.")
	}
	return member, err
}

// UseResetLink sets a member's password. It signs nobody in, so MFA is still asked for.
func (h *Human) UseResetLink(ctx context.Context, request core.Request, token, password string) error {
	link, err := h.OpenLink(ctx, request, ResetLink, token)
	if err != nil {
		return err
	}
	hash, err := h.HashPassword(ctx, password)
	if err != nil {
		return err
	}
	actor := core.Actor{Kind: core.ActorPerson, ID: link.UserID, Name: string(link.Email)}
	return h.core.TransactAs(ctx, request, link.WorkspaceID, actor, func(tx *core.Tx) error {
		link, err := h.useLink(ctx, tx, ResetLink, token)
		if err != nil {
			return err
		}
		if _, err := resettable(ctx, tx, link.MakerRole, link.UserID); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET vouched_email = NULL WHERE user_id = $1`, link.UserID); err != nil {
			return err
		}
		return resetPassword(ctx, tx, link.UserID, hash, core.Facts{"reset_link_id": link.ID.String(), "link_made_by": string(link.MakerEmail)})
	})
}

// ResetPassword sets anyone's password, as the operator.
func (h *Human) ResetPassword(ctx context.Context, address, password string) error {
	email, err := ParseEmail("email", address)
	if err != nil {
		return err
	}
	hash, err := h.HashPassword(ctx, password)
	if err != nil {
		return err
	}
	return h.core.OperatorTransact(ctx, core.ID{}, func(tx *core.Tx) error {
		var userID core.ID
		err := tx.GetContext(ctx, &userID, `SELECT user_id FROM users WHERE email = $1`, email)
		if errors.Is(err, sql.ErrNoRows) {
			return core.NotFound.Errorf("Nobody signs in as %s. Check the email.", core.Quote(string(email)))
		}
		if err != nil {
			return err
		}
		return resetPassword(ctx, tx, userID, hash, nil)
	})
}

// resetPassword leaves the new password as the only way in, with MFA as it was.
// If a Microsoft identity stayed linked, two people could share the sign-in
// unawares, and one would follow the other into their next workspace.
func resetPassword(ctx context.Context, tx *core.Tx, userID core.ID, hash PasswordHash, facts core.Facts) error {
	// The update comes first and alone: it waits for a sign-in that is being made, which the delete then sees.
	_, err := tx.ExecContext(ctx, `
		UPDATE users SET password_hash = $2, entra_tenant = NULL, entra_object = NULL, entra_name = '' WHERE user_id = $1`, userID, hash)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		WITH links AS (DELETE FROM member_links WHERE user_id = $1)
		DELETE FROM sign_ins WHERE user_id = $1`, userID)
	if err != nil {
		return err
	}
	return auditPerson(ctx, tx, userID, "person.password_reset", facts)
}
