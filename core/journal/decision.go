package journal

import (
	"context"

	"postmq/core"
)

// DecisionHeader is what every view of a decision shows.
type DecisionHeader struct {
	ID core.ID `json:"decision_id" db:"decision_id"`
	Origin
	SessionID      core.ID `json:"build_session_id" db:"build_session_id"`
	EntryDate      string  `json:"entry_date" db:"entry_date"`
	PublicContract bool    `json:"has_public_contract_impact" db:"has_public_contract_impact"`
	Supersedes     core.ID `json:"supersedes,omitzero" db:"supersedes" doc:"The decision that this one corrects."`
	SupersededBy   core.ID `json:"superseded_by,omitzero" db:"superseded_by" doc:"The correction that replaces this one."`
}

func (d DecisionHeader) id() core.ID { return d.ID }

// DecisionRow is a decision in a list.
type DecisionRow struct {
	DecisionHeader
	Headline
}

// Decision is one entry of the log. What it says never changes.
type Decision struct {
	DecisionHeader
	Prose
	Backfilled        bool         `json:"backfilled" db:"backfilled" doc:"It is dated before the day it was written."`
	FilesTouchedCount *int         `json:"files_touched_count" db:"files_touched_count"`
	FilesTouched      List[string] `json:"files_touched" db:"files_touched"`
	SourcePRURL       core.Text    `json:"source_pr_url" db:"source_pr_url"`
}

// DecisionRef names a decision.
type DecisionRef struct {
	ID core.ID `json:"decision_id" is:"required"`
}

// DecisionResult is one decision.
type DecisionResult struct {
	Decision Decision `json:"decision"`
}

// GetDecision declares get_decision.
func (j *Journal) GetDecision() core.Op[DecisionRef, DecisionResult] {
	return core.Op[DecisionRef, DecisionResult]{
		Spec: core.Spec{
			Name:    "get_decision",
			Summary: "Read a whole decision.",
			Route:   "GET /v1/decisions/{decision_id}",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in DecisionRef) (DecisionResult, error) {
			decision, err := load[Decision](ctx, j.core.DB, call, decisions, in.ID)
			return DecisionResult{decision}, err
		},
	}
}

// ListDecisionsInput is the input of list_decision_log.
type ListDecisionsInput struct {
	SessionID core.ID `json:"build_session_id"`
	Browse
}

// DecisionList is a page of decisions.
type DecisionList struct {
	Decisions []DecisionRow `json:"decisions"`
	Listing
}

// ListDecisions declares list_decision_log.
func (j *Journal) ListDecisions() core.Op[ListDecisionsInput, DecisionList] {
	return core.Op[ListDecisionsInput, DecisionList]{
		Spec: core.Spec{
			Name:    "list_decision_log",
			Summary: "List decisions, newest first.",
			Route:   "GET /v1/decisions",
			Access:  readers,
		},
		Run: j.listDecisions,
	}
}

func (j *Journal) listDecisions(ctx context.Context, call *core.Call, in ListDecisionsInput) (out DecisionList, err error) {
	out.Decisions, out.Listing, err = browse[DecisionRow](ctx, j, call, decisions, in.Browse, func(where *core.Where) {
		where.AndIf(!in.SessionID.IsZero(), "build_session_id = ?", in.SessionID)
	})
	return out, err
}

// QueryDecisions declares query_decisions.
func (j *Journal) QueryDecisions() core.Op[Browse, DecisionList] {
	return core.Op[Browse, DecisionList]{
		Spec: core.Spec{
			Name:    "query_decisions",
			Summary: "Search decisions, best match first. One with superseded_by has been corrected.",
			Route:   "GET /v1/decisions/search",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in Browse) (DecisionList, error) {
			return j.listDecisions(ctx, call, ListDecisionsInput{Browse: in})
		},
	}
}
