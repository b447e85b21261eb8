package journal

import (
	"context"
	"time"

	"postmq/core"
)

// SilentAfter is how long an active session may go unheard before it is marked silent.
const SilentAfter = 2 * time.Hour

// SessionHeader is what every view of a build session shows.
type SessionHeader struct {
	ID core.ID `json:"build_session_id" db:"build_session_id"`
	Origin
	Status         string    `json:"status" db:"status" enum:"active,closed"`
	Silent         bool      `json:"silent" db:"-" doc:"Active, but not heard from for two hours."`
	Computer       string    `json:"computer" db:"computer"`
	Branch         string    `json:"branch" db:"branch"`
	Intent         core.Text `json:"intent" db:"intent"`
	LastSeenAt     core.Time `json:"last_seen_at" db:"last_seen_at"`
	ClosedAt       core.Time `json:"closed_at" db:"closed_at"`
	StateUpdatedAt core.Time `json:"state_updated_at" db:"state_updated_at"`
}

func (s SessionHeader) id() core.ID { return s.ID }

func (s *SessionHeader) markSilent(now time.Time) {
	s.Silent = s.ClosedAt.IsZero() && now.Sub(s.LastSeenAt.Std()) >= SilentAfter
}

// SessionRow is a build session in a list.
type SessionRow struct {
	SessionHeader
	CurrentState core.Text `json:"current_state_markdown" db:"state_head" doc:"The hand-over note's first 4,000 characters."`
	Truncated    bool      `json:"current_state_truncated,omitzero" db:"state_truncated" doc:"get_build_session has the rest."`
}

// Session is one agent's stretch of work on one branch of one computer.
type Session struct {
	SessionHeader
	AccountID    core.ID           `json:"ai_account_id" db:"author_id"`
	WorktreePath core.Text         `json:"worktree_path" db:"worktree_path"`
	CurrentState core.Text         `json:"current_state_markdown" db:"current_state_markdown"`
	History      core.Text         `json:"session_history_entry_markdown" db:"history_markdown"`
	PRs          List[PullRequest] `json:"related_prs" db:"related_prs"`
	Commits      List[string]      `json:"related_commit_shas" db:"related_commit_shas"`
}

// SessionRef names a build session.
type SessionRef struct {
	ID core.ID `json:"build_session_id" is:"required"`
}

// SessionResult is one build session.
type SessionResult struct {
	Session Session `json:"build_session"`
}

// GetSession declares get_build_session.
func (j *Journal) GetSession() core.Op[SessionRef, SessionResult] {
	return core.Op[SessionRef, SessionResult]{
		Spec: core.Spec{
			Name:    "get_build_session",
			Summary: "Read a whole build session: note, history and pull requests.",
			Route:   "GET /v1/build-sessions/{build_session_id}",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in SessionRef) (SessionResult, error) {
			session, err := load[Session](ctx, j.core.DB, call, sessions, in.ID)
			session.markSilent(call.Now)
			return SessionResult{session}, err
		},
	}
}

// ListSessionsInput is the input of list_build_sessions.
type ListSessionsInput struct {
	Status    string  `json:"status" enum:"active,closed,silent"`
	Branch    string  `json:"branch" max:"255"`
	AccountID core.ID `json:"ai_account_id"`
	InProject
	core.Page
}

// SessionList is a page of build sessions, newest first.
type SessionList struct {
	Sessions []SessionRow `json:"build_sessions"`
	core.Next
}

// ListSessions declares list_build_sessions.
func (j *Journal) ListSessions() core.Op[ListSessionsInput, SessionList] {
	return core.Op[ListSessionsInput, SessionList]{
		Spec: core.Spec{
			Name:    "list_build_sessions",
			Summary: "List build sessions with their hand-over notes, newest first.",
			Route:   "GET /v1/build-sessions",
			Access:  readers,
		},
		Run: j.listSessions,
	}
}

func (j *Journal) listSessions(ctx context.Context, call *core.Call, in ListSessionsInput) (out SessionList, err error) {
	where, err := j.within(ctx, call, in.InProject)
	if err != nil {
		return out, err
	}
	if in.Status == "silent" {
		where.And("status = 'active' AND last_seen_at <= ?", call.Now.Add(-SilentAfter))
	} else {
		where.AndIf(in.Status != "", "status = ?", in.Status)
	}
	where.AndIf(in.Branch != "", "branch = ?", in.Branch)
	where.AndIf(!in.AccountID.IsZero(), "author_id = ?", in.AccountID)
	out.Sessions, out.Next, err = newest[SessionRow](ctx, j, sessions, where, in.Page)
	for i := range out.Sessions {
		out.Sessions[i].markSilent(call.Now)
	}
	return out, err
}
