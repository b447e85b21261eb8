package journal

import (
	"context"

	"postmq/core"
)

// StartSessionInput is the input of start_build_session.
type StartSessionInput struct {
	Computer     string `json:"computer" is:"required" max:"255"`
	Branch       string `json:"branch" is:"required" max:"255"`
	WorktreePath string `json:"worktree_path" max:"4096"`
	Intent       string `json:"intent" max:"2000"`
	InProject
	core.Idempotent
}

// StartedSession is a build session that was started or resumed.
type StartedSession struct {
	Session Session `json:"build_session"`
	Resumed bool    `json:"resumed" doc:"It was already active."`
	core.Replay
}

// IsReplay makes REST answer 200 to a resumption too.
func (s StartedSession) IsReplay() bool { return s.Replayed || s.Resumed }

// StartSession declares start_build_session.
func (j *Journal) StartSession() core.Op[StartSessionInput, StartedSession] {
	return core.Op[StartSessionInput, StartedSession]{
		Spec: core.Spec{
			Name:    "start_build_session",
			Summary: "Start a build session, or resume your active one on this computer and branch.",
			Route:   "POST /v1/build-sessions",
			Access:  writers,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.startSession,
	}
}

func (j *Journal) startSession(ctx context.Context, call *core.Call, in StartSessionInput) (out StartedSession, err error) {
	projectID, err := j.home(ctx, call, in.InProject)
	if err != nil {
		return out, err
	}
	request := creation[StartSessionInput]{sessions, "start_build_session", in.IdempotencyKey, projectID, in}
	out.Session, out.Replay, err = create[Session](ctx, call, request, func(tx *core.Tx) (id core.ID, err error) {
		var r row
		r.set("computer", in.Computer)
		r.set("computer_key", core.Fingerprint([]byte(fold(in.Computer))))
		r.set("branch", in.Branch)
		r.set("worktree_path", core.Text(in.WorktreePath))
		r.set("intent", core.Text(in.Intent))
		r.set("last_seen_at", tx.Now)
		query := r.insertSQL(tx, sessions, projectID) + `
			ON CONFLICT (project_id, author_id, computer_key, branch) WHERE status = 'active' DO UPDATE
			SET last_seen_at  = excluded.last_seen_at,
			    worktree_path = coalesce(excluded.worktree_path, t.worktree_path),
			    intent        = coalesce(excluded.intent, t.intent)
			RETURNING build_session_id, xmax <> 0`
		err = tx.QueryRowContext(ctx, query, r.params.Args...).Scan(&id, &out.Resumed)
		return id, err
	})
	out.Session.markSilent(call.Now)
	return out, err
}
