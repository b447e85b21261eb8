package human

import (
	"context"

	"postmq/core"
)

// Member is a person who has just joined a workspace.
type Member struct {
	UserID core.ID
	// AlreadyRegistered says that the email had a sign-in, which is unchanged.
	AlreadyRegistered bool
}

// AddMember gives a person a role in the transaction's workspace, registering
// them if the email is new. Someone who is registered keeps their password.
func AddMember(ctx context.Context, tx *core.Tx, email Email, password PasswordHash, role core.Role) (Member, error) {
	var member Member
	fresh := core.NewID(tx.Now)
	// The update changes nothing. It makes the statement return the existing row.
	err := tx.GetContext(ctx, &member.UserID, `
		WITH person AS (
			INSERT INTO users (user_id, email, password_hash, created_at) VALUES ($1, $2, $3, $4)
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
	subject := core.Subject{Kind: string(core.ActorPerson), ID: member.UserID, Name: string(email)}
	return member, tx.Audit(ctx, "member.added", subject, core.Facts{"role": string(role)})
}

// AnyRegistered reports whether anyone has a sign-in on this server.
func (h *Human) AnyRegistered(ctx context.Context) (registered bool, err error) {
	err = h.core.DB.GetContext(ctx, &registered, `SELECT EXISTS (SELECT FROM users)`)
	return registered, err
}
