package human

import (
	"context"
	"time"

	"postmq/core"
)

const invitationLifetime = 7 * 24 * time.Hour

// InviteInput is the input of invite_member.
type InviteInput struct {
	Email string    `json:"email" is:"required"`
	Role  core.Role `json:"role" is:"required" enum:"viewer,admin,owner"`
}

// InviteMember declares invite_member. No email is ever verified, so the address
// alone gives nothing: whoever has its sign-in needs the link too.
func (h *Human) InviteMember() core.Op[InviteInput, NewLink] {
	return core.Op[InviteInput, NewLink]{
		Spec: core.Spec{
			Name:    "invite_member",
			Summary: "Make a single-use link with which one person joins the workspace. Inviting an owner needs a step-up.",
			Access:  core.Access{Role: core.Admin},
			Codes:   []core.Code{core.ResourceConflict, core.StepUpRequired},
		},
		Run: h.inviteMember,
	}
}

func (h *Human) inviteMember(ctx context.Context, call *core.Call, in InviteInput) (link NewLink, err error) {
	email, err := ParseEmail("email", in.Email)
	if err != nil {
		return link, err
	}
	if err := checkManages(call, in.Role); err != nil {
		return link, err
	}
	err = call.Change(ctx, func(tx *core.Tx) error {
		var member, invited bool
		err := tx.QueryRowContext(ctx, `
			SELECT EXISTS (SELECT FROM memberships JOIN users USING (user_id) WHERE workspace_id = $1 AND email = $2),
			       EXISTS (SELECT FROM member_links WHERE workspace_id = $1 AND email = $2 AND kind = 'invitation' AND expires_at > $3)`,
			tx.WorkspaceID, email, tx.Now).Scan(&member, &invited)
		switch {
		case err != nil:
			return err
		case member:
			return core.ResourceConflict.Errorf("That person is already a member.").About("email")
		case invited:
			return core.ResourceConflict.Errorf("That person already has an invitation. Cancel it to make another.").About("email")
		}
		link, err = h.storeLink(ctx, tx, Link{Kind: Invitation, Email: email, Role: in.Role}, invitationLifetime)
		return err
	})
	return link, err
}

// JoinSignedIn accepts an invitation with the caller's own sign-in, and moves
// that sign-in to the workspace.
func (h *Human) JoinSignedIn(ctx context.Context, call *core.Call, token string) error {
	if _, err := h.OpenLink(ctx, call.Request, Invitation, token); err != nil {
		return err
	}
	return call.Transact(ctx, func(tx *core.Tx) error {
		if err := h.acceptInvitation(ctx, tx, token, call.Person.ID); err != nil {
			return err
		}
		// This fails, and undoes the rest, if a reset link has just ended the sign-in.
		return moveSignIn(ctx, tx, call.Person.SessionID, tx.WorkspaceID)
	})
}

// Newcomer is someone who accepts an invitation by choosing a password.
type Newcomer struct {
	Token, Password, UserAgent string
}

// JoinAsNewcomer accepts an invitation by registering its email, and signs the
// person in. It never touches a sign-in that exists.
func (h *Human) JoinAsNewcomer(ctx context.Context, request core.Request, in Newcomer) (session Token, err error) {
	link, err := h.OpenLink(ctx, request, Invitation, in.Token)
	if err != nil {
		return "", err
	}
	password, err := h.HashPassword(ctx, in.Password)
	if err != nil {
		return "", err
	}
	err = h.register(ctx, request, link, in.Token, password, func(tx *core.Tx, userID core.ID) (err error) {
		session, err = h.StartSession(ctx, tx, NewSession{UserID: userID, WorkspaceID: link.WorkspaceID, Method: ByPassword, UserAgent: in.UserAgent})
		return err
	})
	return session, err
}

// register makes the person that an invitation names, with a password unless it is "", and accepts it for them.
func (h *Human) register(ctx context.Context, request core.Request, link Link, token string, password PasswordHash, then func(*core.Tx, core.ID) error) error {
	actor := core.Actor{Kind: core.ActorPerson, ID: core.NewID(h.core.Now()), Name: string(link.Email)}
	return h.core.TransactAs(ctx, request, link.WorkspaceID, actor, func(tx *core.Tx) error {
		registered, err := core.Changed(tx.ExecContext(ctx, `
			INSERT INTO users (user_id, email, password_hash, created_at) VALUES ($1, $2, nullif($3, ''), $4)
			ON CONFLICT (email) DO NOTHING`, actor.ID, link.Email, password, tx.Now))
		if err != nil {
			return err
		}
		if !registered {
			// This tells that an email is registered, so it is rationed like a guess.
			h.linkGuesses.Fail(request.Address, tx.Now)
			return core.ResourceConflict.Errorf("This email already has a sign-in, so use that to accept. " +
				"If you did not make it, do not take it over: ask to be invited at another address.")
		}
		if err := h.acceptInvitation(ctx, tx, token, actor.ID); err != nil {
			return err
		}
		return then(tx, actor.ID)
	})
}

// acceptInvitation uses an invitation up for a person who has proved who they
// are, and whose email must be the invited one. The transaction is then in the
// invitation's workspace.
func (h *Human) acceptInvitation(ctx context.Context, tx *core.Tx, token string, userID core.ID) error {
	link, err := h.useLink(ctx, tx, Invitation, token)
	if err != nil {
		return err
	}
	// The lock orders this against the use of a reset link, which needs the person to be in one workspace.
	who, err := lockIdentity(ctx, tx, userID)
	if err != nil {
		return err
	}
	if Email(who.Email) != link.Email {
		return core.Forbidden.Errorf("This invitation is for %s. Sign out, then open the link again.", link.Email)
	}
	joined, err := core.Changed(tx.ExecContext(ctx, `
		INSERT INTO memberships (workspace_id, user_id, role, created_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT DO NOTHING`, link.WorkspaceID, userID, link.Role, tx.Now))
	if err != nil {
		return err
	}
	if !joined {
		return core.ResourceConflict.Errorf("You are already a member of this workspace.")
	}
	facts := core.Facts{"role": string(link.Role), "invitation_id": link.ID.String(), "invited_by": string(link.MakerEmail)}
	return tx.Audit(ctx, "member.added", memberSubject(userID, link.Email), facts)
}
