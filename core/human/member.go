package human

import (
	"context"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

// Member is a person who has just joined a workspace.
type Member struct {
	UserID core.ID
	// AlreadyRegistered says that the email had a sign-in, which is unchanged.
	AlreadyRegistered bool
}

// AddMember gives a person a role in the transaction's workspace on the operator's
// word, registering them if the email is new. Someone who is registered keeps their password.
func AddMember(ctx context.Context, tx *core.Tx, email Email, password PasswordHash, role core.Role) (Member, error) {
	var member Member
	fresh := core.NewID(tx.Now)
	// The update changes nothing. It makes the statement return the existing row.
	err := tx.GetContext(ctx, &member.UserID, `
		WITH person AS (
			INSERT INTO users (user_id, email, vouched_email, password_hash, created_at) VALUES ($1, $2, $2, $3, $4)
			ON CONFLICT (email) DO UPDATE SET email = excluded.email
			RETURNING user_id
		)
		INSERT INTO memberships (workspace_id, user_id, role, created_at)
		SELECT $5, user_id, $6, $4 FROM person
		RETURNING user_id`, fresh, email, password, tx.Now, tx.WorkspaceID, role)
	if err != nil {
		return Member{}, err
	}
	member.AlreadyRegistered = member.UserID != fresh
	return member, tx.Audit(ctx, "member.added", memberSubject(member.UserID, email), core.Facts{"role": string(role)})
}

// CheckVouched refuses to take a sign-in for the owner of its email, unless the
// operator made it or knows its password. Anyone who can invite can register any
// address, and would otherwise be handed the workspace that is later made for it.
func (h *Human) CheckVouched(ctx context.Context, tx *core.Tx, userID core.ID, password string) error {
	var vouched bool
	var stored PasswordHash
	err := tx.QueryRowContext(ctx, `
		SELECT vouched_email IS NOT DISTINCT FROM email, coalesce(password_hash, '') FROM users WHERE user_id = $1`, userID).Scan(&vouched, &stored)
	if err != nil || vouched {
		return err
	}
	if known, err := h.passwordMatches(ctx, password, stored); known || err != nil {
		return err
	}
	return core.ResourceConflict.Errorf("That email has a sign-in that someone other than its owner may control. " +
		"Give that sign-in's password, or name another owner and have them send an invitation.")
}

func memberSubject(userID core.ID, email Email) core.Subject {
	return core.Subject{Kind: string(core.ActorPerson), ID: userID, Name: string(email)}
}

// memberOperations lists the operations on a workspace's members and links.
func (h *Human) memberOperations() []core.Operation {
	return []core.Operation{
		core.Declare(h.ListMembers()),
		core.Declare(h.GetMember()),
		core.Declare(h.ChangeRole()),
		core.Declare(h.RemoveMember()),
		core.Declare(h.LeaveWorkspace()),
		core.Declare(h.SwitchWorkspace()),
		core.Declare(h.InviteMember()),
		core.Declare(h.CreateResetLink()),
		core.Declare(h.CancelLink()),
	}
}

// MemberRef names a member of the caller's workspace.
type MemberRef struct {
	UserID core.ID `json:"user_id" is:"required"`
}

// Colleague is a member as the rest of their workspace sees them.
type Colleague struct {
	UserID      core.ID   `json:"user_id" db:"user_id"`
	Email       Email     `json:"email" db:"email"`
	Role        core.Role `json:"role" db:"role"`
	MFAEnrolled bool      `json:"mfa_enrolled" db:"mfa_enrolled"`
	JoinedAt    core.Time `json:"joined_at" db:"joined_at"`
}

func (c Colleague) subject() core.Subject { return memberSubject(c.UserID, c.Email) }

const selectColleagues = `
	SELECT user_id, email, role, mfa_enrolled_at IS NOT NULL AS mfa_enrolled, m.created_at AS joined_at
	FROM memberships m
	JOIN users USING (user_id)
	WHERE workspace_id = $1`

func loadColleague(ctx context.Context, db sqlx.QueryerContext, workspaceID, userID core.ID) (member Colleague, err error) {
	err = sqlx.GetContext(ctx, db, &member, selectColleagues+` AND user_id = $2`, workspaceID, userID)
	return member, core.OrMissing(err, "member")
}

// Manages reports whether someone of one role may invite and remove those of another.
func Manages(manager, role core.Role) bool {
	return manager == core.Owner || manager == core.Admin && role == core.Viewer
}

// Outranks reports whether one role is strictly above another.
func Outranks(higher, lower core.Role) bool { return !lower.AtLeast(higher) }

var errOwnersOnly = core.Forbidden.Errorf("Only an owner can manage admins and owners.")

// checkManages refuses a caller who may not give or take away a role.
func checkManages(call *core.Call, role core.Role) error {
	if !Manages(call.Person.Role, role) {
		return errOwnersOnly
	}
	if role == core.Owner {
		return call.RequireStepUp(call.Now)
	}
	return nil
}
