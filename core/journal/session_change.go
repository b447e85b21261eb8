package journal

import (
	"context"
	"strings"

	"postmq/core"
)

var (
	errNotYours = core.Forbidden.Errorf("This build session belongs to another AI account. Call start_build_session for your own.")
	errClosed   = core.ResourceConflict.Errorf("This build session is closed. Call start_build_session for a new one.")
)

// SessionReceipt confirms a change without sending the note back.
type SessionReceipt struct {
	Session SessionHeader `json:"build_session"`
}

// changeSession edits the caller's own active session, which counts as a sign of life.
func changeSession(ctx context.Context, call *core.Call, id core.ID, edit func(*row)) (SessionResult, error) {
	session, err := change(ctx, call, sessions, id, func(tx *core.Tx, old Session, r *row) error {
		switch {
		case old.AccountID != call.Account.ID:
			return errNotYours
		case !old.ClosedAt.IsZero():
			return errClosed
		}
		r.set("last_seen_at", tx.Now)
		edit(r)
		return nil
	})
	return SessionResult{session}, err
}

// PingSession declares ping_build_session.
func (j *Journal) PingSession() core.Op[SessionRef, SessionReceipt] {
	return core.Op[SessionRef, SessionReceipt]{
		Spec: core.Spec{
			Name:    "ping_build_session",
			Summary: "Show that your build session is still alive.",
			Route:   "POST /v1/build-sessions/{build_session_id}/ping",
			Access:  writers,
			Codes:   changeCodes,
		},
		Run: func(ctx context.Context, call *core.Call, in SessionRef) (SessionReceipt, error) {
			out, err := changeSession(ctx, call, in.ID, func(*row) {})
			return SessionReceipt{out.Session.SessionHeader}, err
		},
	}
}

// SessionStateInput is the input of update_build_session_state.
type SessionStateInput struct {
	SessionRef
	CurrentState string `json:"current_state_markdown" is:"required,verbatim,bytes" max:"262144"`
}

// UpdateSessionState declares update_build_session_state.
func (j *Journal) UpdateSessionState() core.Op[SessionStateInput, SessionResult] {
	return core.Op[SessionStateInput, SessionResult]{
		Spec: core.Spec{
			Name:    "update_build_session_state",
			Summary: "Replace your session's hand-over note, which the next session reads first.",
			Route:   "POST /v1/build-sessions/{build_session_id}/state",
			Access:  writers,
			Codes:   changeCodes,
		},
		Run: func(ctx context.Context, call *core.Call, in SessionStateInput) (SessionResult, error) {
			return changeSession(ctx, call, in.ID, func(r *row) {
				r.set("current_state_markdown", in.CurrentState)
				r.set("state_updated_at", call.Now)
			})
		},
	}
}

// SessionPRsInput is the input of record_build_session_prs.
type SessionPRsInput struct {
	SessionRef
	PRs []PullRequest `json:"related_prs" max:"100" doc:"The whole list; a url is enough for each."`
}

// RecordSessionPRs declares record_build_session_prs.
func (j *Journal) RecordSessionPRs() core.Op[SessionPRsInput, SessionResult] {
	return core.Op[SessionPRsInput, SessionResult]{
		Spec: core.Spec{
			Name:    "record_build_session_prs",
			Summary: "Replace your session's list of pull requests.",
			Route:   "POST /v1/build-sessions/{build_session_id}/prs",
			Access:  writers,
			Codes:   changeCodes,
		},
		Run: func(ctx context.Context, call *core.Call, in SessionPRsInput) (SessionResult, error) {
			if in.PRs == nil {
				return SessionResult{}, core.Malformed("related_prs", "is required; send [] to clear the list")
			}
			prs, err := completePRs(in.PRs)
			if err != nil {
				return SessionResult{}, err
			}
			return changeSession(ctx, call, in.ID, func(r *row) { r.set("related_prs", prs) })
		},
	}
}

// EndSessionInput is the input of end_build_session.
type EndSessionInput struct {
	SessionRef
	History string        `json:"session_history_entry_markdown" is:"verbatim,bytes" max:"262144" doc:"What was done."`
	PRs     []PullRequest `json:"related_prs" max:"100" doc:"Replaces the recorded list."`
	PRURLs  []string      `json:"related_pr_urls" max:"100" doc:"In place of related_prs."`
	Commits List[string]  `json:"related_commit_shas" is:"lower" max:"500"`
}

// EndSession declares end_build_session.
func (j *Journal) EndSession() core.Op[EndSessionInput, SessionResult] {
	return core.Op[EndSessionInput, SessionResult]{
		Spec: core.Spec{
			Name:    "end_build_session",
			Summary: "Close your build session. Update its hand-over note first.",
			Route:   "POST /v1/build-sessions/{build_session_id}/end",
			Access:  writers,
			Codes:   changeCodes,
		},
		Run: endSession,
	}
}

func endSession(ctx context.Context, call *core.Call, in EndSessionInput) (out SessionResult, err error) {
	var prs List[PullRequest]
	switch {
	case in.PRs != nil && in.PRURLs != nil:
		err = core.Malformed("related_pr_urls", "cannot be sent with related_prs; send one of them")
	case in.PRs != nil:
		prs, err = completePRs(in.PRs)
	case in.PRURLs != nil:
		prs, err = prsAt(in.PRURLs)
	}
	if err != nil {
		return out, err
	}
	for i, sha := range in.Commits {
		if len(sha) < 4 || len(sha) > 64 || strings.Trim(sha, "0123456789abcdef") != "" {
			return out, core.Malformed(core.ItemPath("related_commit_shas", i, ""), "must be 4 to 64 hexadecimal digits")
		}
	}
	return changeSession(ctx, call, in.ID, func(r *row) {
		r.set("status", "closed")
		r.set("closed_at", call.Now)
		r.set("history_markdown", core.Text(in.History))
		r.set("related_commit_shas", in.Commits)
		r.setIf(prs != nil, "related_prs", prs)
	})
}
