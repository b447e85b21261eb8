package human

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

// SetupLifetime is how long a setup link works.
const SetupLifetime = time.Hour

var errDeadSetupLink = core.NotFound.Errorf("This setup link has expired, or PostMQ is already set up. " +
	"Sign in; or if nobody can yet, restart the server for a new link.")

// NewSetupToken returns the token of a new setup link, or "" once anyone is registered.
func (h *Human) NewSetupToken(ctx context.Context) (string, error) {
	token := core.NewToken()
	stored, err := core.Changed(h.core.DB.ExecContext(ctx, `
		INSERT INTO setup_links (token_hash, expires_at)
		SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM users)`, h.hashLink(token), h.core.Now().Add(SetupLifetime)))
	if !stored {
		return "", err
	}
	return token, nil
}

// OpenSetupLink refuses a token with which the server cannot be set up.
func (h *Human) OpenSetupLink(ctx context.Context, request core.Request, token string) error {
	return h.guessing(request, func() error { return h.checkSetupLink(ctx, h.core.DB, token) })
}

func (h *Human) checkSetupLink(ctx context.Context, db sqlx.QueryerContext, token string) error {
	var live bool
	err := sqlx.GetContext(ctx, db, &live, `
		SELECT EXISTS (SELECT FROM setup_links WHERE token_hash = $1 AND expires_at > $2) AND NOT EXISTS (SELECT FROM users)`,
		h.hashLink(token), h.core.Now())
	if err == nil && !live {
		return errDeadSetupLink
	}
	return err
}

// Founder is the first person on a server.
type Founder struct {
	Token, WorkspaceName, Email, Password, UserAgent string
}

// SetUp makes the first workspace and its owner, and signs them in.
func (h *Human) SetUp(ctx context.Context, request core.Request, in Founder) (session Token, err error) {
	if err := h.OpenSetupLink(ctx, request, in.Token); err != nil {
		return "", err
	}
	email, err := ParseEmail("email", in.Email)
	if err != nil {
		return "", err
	}
	password, err := h.HashPassword(ctx, in.Password)
	if err != nil {
		return "", err
	}
	// Whoever holds the link could read the server's output.
	operator := new(core.Principal).Actor()
	err = h.core.TransactAs(ctx, request, core.ID{}, operator, func(tx *core.Tx) error {
		// There is no row to lock yet, and any registration at all must end the link.
		if _, err := tx.ExecContext(ctx, `LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`); err != nil {
			return err
		}
		if err := h.checkSetupLink(ctx, tx, in.Token); err != nil {
			return err
		}
		workspace, err := tx.CreateWorkspace(ctx, in.WorkspaceName)
		if err != nil {
			return err
		}
		owner, err := AddMember(ctx, tx, email, password, core.Owner)
		if err != nil {
			return err
		}
		session, err = h.StartSession(ctx, tx, NewSession{UserID: owner.UserID, WorkspaceID: workspace.ID, Method: ByPassword, UserAgent: in.UserAgent})
		return err
	})
	return session, err
}
