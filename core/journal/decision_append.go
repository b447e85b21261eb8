package journal

import (
	"cmp"
	"context"
	"strings"
	"time"

	"postmq/core"
)

// Particulars are the optional facts of a decision.
type Particulars struct {
	EntryDate         string       `json:"entry_date" max:"32" doc:"yyyy-MM-dd."`
	PublicContract    *bool        `json:"has_public_contract_impact"`
	FilesTouchedCount *int         `json:"files_touched_count" range:"0,1000000"`
	FilesTouched      List[string] `json:"files_touched" max:"200"`
	SourcePRURL       string       `json:"source_pr_url"`
	SessionID         core.ID      `json:"build_session_id" doc:"Default: your active one."`
}

// AppendDecisionInput is the input of append_decision_log.
type AppendDecisionInput struct {
	Prose
	Particulars
	InProject
	core.Idempotent
}

// NewDecision is a decision that was just logged.
type NewDecision struct {
	Decision Decision `json:"decision"`
	core.Replay
}

// AppendDecision declares append_decision_log.
func (j *Journal) AppendDecision() core.Op[AppendDecisionInput, NewDecision] {
	return core.Op[AppendDecisionInput, NewDecision]{
		Spec: core.Spec{
			Name:    "append_decision_log",
			Summary: "Log a decision and its reasons. It can be corrected, never edited.",
			Route:   "POST /v1/decisions",
			Access:  writers,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.appendDecision,
	}
}

func (j *Journal) appendDecision(ctx context.Context, call *core.Call, in AppendDecisionInput) (out NewDecision, err error) {
	project := in.InProject
	if project.ProjectID.IsZero() && !in.SessionID.IsZero() {
		session, err := load[SessionHeader](ctx, j.core.DB, call, sessions, in.SessionID)
		if err != nil {
			return out, err
		}
		project.ProjectID = session.ProjectID
	}
	projectID, err := j.home(ctx, call, project)
	if err != nil {
		return out, err
	}
	request := creation[AppendDecisionInput]{decisions, "append_decision_log", in.IdempotencyKey, projectID, in}
	out.Decision, out.Replay, err = create[Decision](ctx, call, request, func(tx *core.Tx) (core.ID, error) {
		var blank Decision
		blank.ProjectID = projectID
		return logDecision(ctx, tx, call, in.Prose, in.Particulars, blank)
	})
	return out, err
}

// CorrectDecisionInput is the input of correct_decision_log.
type CorrectDecisionInput struct {
	DecisionRef
	Rewording
	Particulars
	core.Idempotent
}

// CorrectDecision declares correct_decision_log.
func (j *Journal) CorrectDecision() core.Op[CorrectDecisionInput, NewDecision] {
	return core.Op[CorrectDecisionInput, NewDecision]{
		Spec: core.Spec{
			Name:    "correct_decision_log",
			Summary: "Supersede a decision with a new entry. What you leave out is carried over.",
			Route:   "POST /v1/decisions/{decision_id}/correct",
			Access:  writers,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.correctDecision,
	}
}

func (j *Journal) correctDecision(ctx context.Context, call *core.Call, in CorrectDecisionInput) (out NewDecision, err error) {
	header, err := load[DecisionHeader](ctx, j.core.DB, call, decisions, in.ID)
	if err != nil {
		return out, err
	}
	request := creation[CorrectDecisionInput]{decisions, "correct_decision_log", in.IdempotencyKey, header.ProjectID, in}
	out.Decision, out.Replay, err = create[Decision](ctx, call, request, func(tx *core.Tx) (id core.ID, err error) {
		old, err := lock[Decision](ctx, tx, call, decisions, in.ID)
		if err != nil {
			return id, err
		}
		if !old.SupersededBy.IsZero() {
			return id, core.ResourceConflict.Errorf("This decision was already corrected by %s. Correct that one.", old.SupersededBy)
		}
		if id, err = logDecision(ctx, tx, call, in.of(old.Prose), in.Particulars, old); err != nil {
			return id, err
		}
		_, err = tx.ExecContext(ctx, `UPDATE decisions SET superseded_by = $2 WHERE decision_id = $1`, old.ID, id)
		return id, err
	})
	return out, err
}

// logDecision inserts a decision that supersedes old and takes from it what in
// leaves out. For a first entry, old has only a project.
func logDecision(ctx context.Context, tx *core.Tx, call *core.Call, prose Prose, in Particulars, old Decision) (core.ID, error) {
	date, err := entryDate(in.EntryDate, tx.Now)
	if err := cmp.Or(err, checkLink("source_pr_url", in.SourcePRURL), checkItems("files_touched", in.FilesTouched)); err != nil {
		return core.ID{}, err
	}
	sessionID, err := sessionFor(ctx, tx, call, old.ProjectID, in.SessionID)
	if err != nil {
		return core.ID{}, err
	}
	if in.FilesTouched == nil {
		in.FilesTouched = old.FilesTouched
	} else if in.FilesTouchedCount == nil {
		in.FilesTouchedCount = new(len(in.FilesTouched))
	}
	var r row
	r.setProse(prose, in.FilesTouched...)
	r.set("build_session_id", sessionID)
	r.set("entry_date", date)
	r.set("backfilled", date < tx.Now.Format(time.DateOnly))
	r.set("has_public_contract_impact", core.ValueOr(in.PublicContract, old.PublicContract))
	r.set("files_touched_count", cmp.Or(in.FilesTouchedCount, old.FilesTouchedCount))
	r.set("files_touched", in.FilesTouched)
	r.set("source_pr_url", cmp.Or(core.Text(in.SourcePRURL), old.SourcePRURL))
	r.set("supersedes", old.ID)
	return r.insert(ctx, tx, decisions, old.ProjectID)
}

// entryDate allows tomorrow, which it already is for a caller east of UTC.
func entryDate(given string, now time.Time) (string, error) {
	date, err := time.Parse("2006-1-2", strings.ReplaceAll(cmp.Or(given, now.Format(time.DateOnly)), "/", "-"))
	switch {
	case err != nil:
		return "", core.Malformed("entry_date", "must be a date such as 2027-01-02")
	case date.After(now.AddDate(0, 0, 1)):
		return "", core.Malformed("entry_date", "is in the future; today is %s in UTC", now.Format(time.DateOnly))
	}
	return date.Format(time.DateOnly), nil
}

// sessionFor returns the named session, or else the caller's active one that was
// last heard from, or none.
func sessionFor(ctx context.Context, tx *core.Tx, call *core.Call, projectID, named core.ID) (id core.ID, err error) {
	if named.IsZero() {
		err = tx.GetContext(ctx, &id, `
			SELECT (SELECT build_session_id FROM build_sessions
			        WHERE project_id = $1 AND author_id = $2 AND status = 'active'
			        ORDER BY last_seen_at DESC, build_session_id DESC
			        LIMIT 1)`, projectID, call.Account.ID)
		return id, err
	}
	session, err := load[SessionHeader](ctx, tx, call, sessions, named)
	if err == nil && session.ProjectID != projectID {
		err = core.Malformed("build_session_id", "belongs to another project than the decision")
	}
	return named, err
}
