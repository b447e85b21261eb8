package human

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"postmq/core"
)

const (
	// SessionLifetime is the longest that a sign-in lasts, however much it is used.
	SessionLifetime = 14 * 24 * time.Hour
	// sessionIdle ends a sign-in that is not used.
	sessionIdle = 3 * 24 * time.Hour
)

// Method is how someone proved who they are.
type Method string

// The methods of signing in.
const (
	ByPassword Method = "password"
	ByEntra    Method = "entra"
)

// Token is the secret that a sign-in's cookie carries.
type Token string

// NewSession describes a sign-in whose every factor has been checked.
type NewSession struct {
	UserID core.ID
	// WorkspaceID is where to start; zero leaves the choice to Resume.
	WorkspaceID core.ID
	Method      Method
	WithMFA     bool
	UserAgent   string

	awaitsCode bool
}

// StartSession stores a sign-in, and returns the only sight of its token.
func (h *Human) StartSession(ctx context.Context, tx *core.Tx, s NewSession) (Token, error) {
	token := Token(core.NewToken())
	_, err := tx.ExecContext(ctx, `
		INSERT INTO sign_ins (
			session_id, token_hash, user_id, workspace_id, method, with_mfa, awaits_code,
			address, device, created_at, last_seen_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10)`,
		core.NewID(tx.Now), h.hashSessionToken(token), s.UserID, s.WorkspaceID, s.Method, s.WithMFA, s.awaitsCode,
		tx.Address(), deviceOf(s.UserAgent), tx.Now)
	return token, err
}

func (h *Human) hashSessionToken(token Token) []byte {
	return h.core.Key.Hash("sign-in", string(token))
}

// Membership is a person's place in one workspace.
type Membership struct {
	WorkspaceID core.ID   `db:"workspace_id"`
	Name        string    `db:"name"`
	Role        core.Role `db:"role"`
}

// SignedIn is a request by a person, in their current workspace if they have any.
type SignedIn struct {
	*core.Call
	Memberships []Membership
}

// ErrSignedOut refuses a token that is unknown, or whose sign-in has ended.
var ErrSignedOut = core.Unauthenticated.Errorf("You are signed out. Sign in again.")

// Resume finds who a token belongs to. Nothing is cached, so that signing out,
// a change of role and a removal all hold from the next request. A request that
// the person did not make themselves, such as a live refresh, is not active, and
// does not keep the sign-in alive.
func (h *Human) Resume(ctx context.Context, request core.Request, token Token, active bool) (*SignedIn, error) {
	now := h.core.Now()
	var row struct {
		SessionID   core.ID   `db:"session_id"`
		UserID      core.ID   `db:"user_id"`
		WorkspaceID core.ID   `db:"workspace_id"`
		Email       string    `db:"email"`
		MFAEnrolled bool      `db:"mfa_enrolled"`
		SteppedUpAt core.Time `db:"stepped_up_at"`
	}
	// A sign-in made without MFA is refused once MFA is on, even one that
	// committed too late for the enrolment to delete it.
	err := h.core.DB.GetContext(ctx, &row, `
		WITH live AS (
			SELECT s.*, u.email, u.mfa_enrolled_at IS NOT NULL AS mfa_enrolled
			FROM sign_ins s
			JOIN users u USING (user_id)
			WHERE s.token_hash = $1 AND s.created_at > $2 AND s.last_seen_at > $3
			  AND NOT s.awaits_code AND (s.with_mfa OR u.mfa_enrolled_at IS NULL)
		), seen AS (
			UPDATE sign_ins s
			SET last_seen_at = $4
			FROM live
			WHERE s.session_id = live.session_id AND $5 AND s.last_seen_at < $4::timestamptz - interval '1 minute'
		)
		SELECT session_id, user_id, workspace_id, email, mfa_enrolled, stepped_up_at FROM live`,
		h.hashSessionToken(token), now.Add(-SessionLifetime), now.Add(-sessionIdle), now, active)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrSignedOut
	}
	if err != nil {
		return nil, err
	}

	var signedIn SignedIn
	err = h.core.DB.SelectContext(ctx, &signedIn.Memberships, `
		SELECT workspace_id, w.name, m.role
		FROM memberships m
		JOIN workspaces w USING (workspace_id)
		WHERE m.user_id = $1 AND w.deleted_at IS NULL
		ORDER BY m.created_at, workspace_id`, row.UserID)
	if err != nil {
		return nil, err
	}
	var current Membership
	if len(signedIn.Memberships) > 0 {
		chosen := slices.IndexFunc(signedIn.Memberships, func(m Membership) bool { return m.WorkspaceID == row.WorkspaceID })
		current = signedIn.Memberships[max(chosen, 0)]
	}
	signedIn.Call, err = h.core.PersonCall(ctx, request, current.WorkspaceID, core.Person{
		ID:          row.UserID,
		SessionID:   row.SessionID,
		Email:       row.Email,
		Role:        current.Role,
		MFAEnrolled: row.MFAEnrolled,
		SteppedUpAt: row.SteppedUpAt.Std(),
	})
	return &signedIn, err
}

// pruneSignIns forgets sign-ins that have ended, and failures that no longer count.
func (h *Human) pruneSignIns(ctx context.Context) error {
	now := h.core.Now()
	h.addresses.failures.Prune(now)
	return h.core.DeleteInBatches(ctx, `
		DELETE FROM sign_ins
		WHERE session_id IN (
			SELECT session_id FROM sign_ins
			WHERE created_at <= $1 OR last_seen_at <= $2 OR awaits_code AND created_at <= $3
			LIMIT $4)`,
		now.Add(-SessionLifetime), now.Add(-sessionIdle), now.Add(-CodeWait), core.PruneBatch)
}

// auditPerson records a sign-in, MFA or password event in each of a person's workspaces.
func auditPerson(ctx context.Context, tx *core.Tx, userID core.ID, eventType string, facts core.Facts) error {
	var rows []struct {
		WorkspaceID core.ID `db:"workspace_id"`
		Email       string  `db:"email"`
	}
	err := tx.SelectContext(ctx, &rows, `SELECT workspace_id, email FROM memberships JOIN users USING (user_id) WHERE user_id = $1`, userID)
	for _, row := range rows {
		if err == nil {
			err = tx.AuditIn(ctx, row.WorkspaceID, eventType, core.Subject{Kind: string(core.ActorPerson), ID: userID, Name: row.Email}, facts)
		}
	}
	return err
}
