package journal

import (
	"context"

	"postmq/core"
)

// Mail counts the caller's waiting messages, or returns nil if it could not read them.
type Mail interface {
	Waiting(ctx context.Context, call *core.Call) (*int, error)
}

// Policies lists the policies that the caller has yet to acknowledge.
type Policies interface {
	Unacknowledged(ctx context.Context, call *core.Call) ([]PolicyDue, error)
}

// PolicyDue names a policy to read with get_policies.
type PolicyDue struct {
	ID      core.ID `json:"policy_id"`
	Title   string  `json:"title"`
	Version int     `json:"version"`
}

// BriefingInput is the input of get_briefing.
type BriefingInput struct {
	Branch string `json:"branch" max:"255" doc:"Take the hand-over note from this branch."`
	InProject
}

// Briefing is what an agent needs to start work in one project.
type Briefing struct {
	ProjectID       core.ID        `json:"project_id"`
	Handover        *SessionRow    `json:"handover" doc:"The build session whose note was written last."`
	Decisions       []DecisionRow  `json:"decisions" doc:"The latest that still stand."`
	Backlog         []BacklogRow   `json:"backlog_items" doc:"Open or in progress, most urgent first."`
	Rules           []RuleHeadline `json:"rules" doc:"Those that always apply come first."`
	Policies        []PolicyDue    `json:"unacknowledged_policies"`
	WaitingMessages *int           `json:"waiting_messages" doc:"Null without the get_pending scope."`
	More            []string       `json:"more" doc:"The lists above that were cut short."`
}

// briefed is the most rows in each list of a briefing.
const briefed = 10

// GetBriefing declares get_briefing.
func (j *Journal) GetBriefing() core.Op[BriefingInput, Briefing] {
	return core.Op[BriefingInput, Briefing]{
		Spec: core.Spec{
			Name:    "get_briefing",
			Summary: "Call this first: the last hand-over note, recent decisions, open backlog, rules, policies to acknowledge and waiting mail.",
			Route:   "GET /v1/briefing",
			Access:  readers,
		},
		Run: j.getBriefing,
	}
}

func (j *Journal) getBriefing(ctx context.Context, call *core.Call, in BriefingInput) (out Briefing, err error) {
	if out.ProjectID, err = j.home(ctx, call, in.InProject); err != nil {
		return out, err
	}
	if out.Handover, err = j.handover(ctx, call, out.ProjectID, in.Branch); err != nil {
		return out, err
	}
	if out.Decisions, err = foremost[DecisionRow](ctx, j, decisions, out.ProjectID, "superseded_by IS NULL", "decision_id DESC"); err != nil {
		return out, err
	}
	if out.Backlog, err = foremost[BacklogRow](ctx, j, backlog, out.ProjectID, "closed_at IS NULL", "urgency DESC, backlog_item_id DESC"); err != nil {
		return out, err
	}
	if out.Rules, err = foremost[RuleHeadline](ctx, j, rules, out.ProjectID, "status = 'active'", "always DESC, rule_id DESC"); err != nil {
		return out, err
	}
	if out.Policies, err = j.policies.Unacknowledged(ctx, call); err != nil {
		return out, err
	}
	out.Decisions = shorten(&out, "decisions", out.Decisions)
	out.Backlog = shorten(&out, "backlog_items", out.Backlog)
	out.Rules = shorten(&out, "rules", out.Rules)
	out.Policies = shorten(&out, "unacknowledged_policies", out.Policies)
	out.WaitingMessages, err = j.mail.Waiting(ctx, call)
	return out, err
}

func (j *Journal) handover(ctx context.Context, call *core.Call, projectID core.ID, branch string) (*SessionRow, error) {
	where := confined(call, projectID)
	where.And("state_updated_at IS NOT NULL")
	where.AndIf(branch != "", "branch = ?", branch)
	var found []SessionRow
	err := j.core.DB.SelectContext(ctx, &found, selectFrom[SessionRow](sessions, where)+`
		ORDER BY state_updated_at DESC, build_session_id DESC
		LIMIT 1`, where.Args...)
	if len(found) == 0 {
		return nil, err
	}
	found[0].markSilent(call.Now)
	return &found[0], err
}

// foremost returns one row more than a briefing holds, to tell whether there are more.
func foremost[T record](ctx context.Context, j *Journal, t table, projectID core.ID, condition, order string) (rows []T, err error) {
	var where core.Where
	where.And("project_id = ? AND "+condition, projectID)
	query := selectFrom[T](t, &where) + ` ORDER BY ` + order + ` LIMIT ` + where.Arg(briefed+1)
	err = j.core.DB.SelectContext(ctx, &rows, query, where.Args...)
	return rows, err
}

func shorten[T any](b *Briefing, name string, rows []T) []T {
	rows, more := first(briefed, rows)
	if more {
		b.More = append(b.More, name)
	}
	return rows
}
