package workspace

import (
	"context"
	"slices"

	"postmq/core"
)

// PolicySummary names the version of a policy that is in force.
type PolicySummary struct {
	ID        core.ID `json:"policy_id" db:"policy_id"`
	Version   int     `json:"version" db:"version"`
	Title     string  `json:"title" db:"title"`
	ProjectID core.ID `json:"project_id" db:"project_id" doc:"Null for a policy of the whole workspace."`
}

// Policy is what people ask of the agents in a workspace, or in one project.
type Policy struct {
	PolicySummary
	Body           string    `json:"body_markdown" db:"body_markdown"`
	PublishedAt    core.Time `json:"published_at" db:"published_at"`
	AcknowledgedAt core.Time `json:"acknowledged_at" db:"acknowledged_at" doc:"When your AI account acknowledged this version; null if it has not."`
}

func (p PolicySummary) subject() core.Subject {
	return core.Subject{Kind: "policy", ID: p.ID, Name: p.Title}
}

const (
	summaryColumns  = `p.policy_id, p.version, v.title, p.project_id`
	currentPolicies = `policies p JOIN policy_versions v USING (policy_id, version)`
)

// applyingTo returns the FROM and WHERE clauses of the policies that apply to an
// agent, each with its acknowledgement as a. A credential that is bound to no
// project can work in any open one, so the policies of all of those apply to it.
func applyingTo(call *core.Call, where *core.Where) string {
	where.And("p.workspace_id = ? AND p.retired_at IS NULL", call.Workspace.ID)
	if call.Project().IsZero() {
		where.And("NOT EXISTS (SELECT FROM projects WHERE project_id = p.project_id AND archived_at IS NOT NULL)")
	} else {
		where.And("(p.project_id IS NULL OR p.project_id = ?)", call.Project())
	}
	return `
		FROM ` + currentPolicies + `
		LEFT JOIN policy_acknowledgements a
		       ON a.policy_id = p.policy_id AND a.version = p.version AND a.ai_account_id = ` + where.Arg(call.Actor().ID) + `
		WHERE ` + where.SQL()
}

// maxUnacknowledged keeps a briefing short.
const maxUnacknowledged = 20

// UnacknowledgedPolicies names the newest policies that the caller has yet to
// acknowledge. There are none for a caller who may not read policies.
func (w *Workspace) UnacknowledgedPolicies(ctx context.Context, call *core.Call) ([]PolicySummary, error) {
	policies := []PolicySummary{}
	if !call.Has(core.ScopeGetPolicies) {
		return policies, nil
	}
	var where core.Where
	where.And("a.acknowledged_at IS NULL")
	query := `SELECT ` + summaryColumns + applyingTo(call, &where) + ` ORDER BY p.policy_id DESC LIMIT ` + where.Arg(maxUnacknowledged)
	err := w.core.DB.SelectContext(ctx, &policies, query, where.Args...)
	return policies, err
}

// GetPoliciesInput is the input of get_policies.
type GetPoliciesInput struct {
	Unacknowledged bool `json:"unacknowledged" doc:"Leave out the versions that you have acknowledged."`
	core.Page
}

// PolicyList is a page of policies, newest first.
type PolicyList struct {
	Policies []Policy `json:"policies"`
	core.Next
}

// GetPolicies declares get_policies.
func (w *Workspace) GetPolicies() core.Op[GetPoliciesInput, PolicyList] {
	return core.Op[GetPoliciesInput, PolicyList]{
		Spec: core.Spec{
			Name:    "get_policies",
			Summary: "Read the policies that people have set for your work. Follow them, and call acknowledge_policies for each whose acknowledged_at is null.",
			Route:   "GET /v1/policies",
			Access:  core.Scoped(core.ScopeGetPolicies),
		},
		Run: w.getPolicies,
	}
}

// policyPageBytes ends a page early: no policy starts after this much text.
const policyPageBytes = 64 << 10

func (w *Workspace) getPolicies(ctx context.Context, call *core.Call, in GetPoliciesInput) (out PolicyList, err error) {
	var where core.Where
	where.And("p.policy_id < ?", in.Before())
	where.AndIf(in.Unacknowledged, "a.acknowledged_at IS NULL")
	query := `
		SELECT ` + summaryColumns + `, v.published_at, a.acknowledged_at,
		       CASE WHEN sum(octet_length(body_markdown)) OVER (ORDER BY p.policy_id DESC)
		                 - octet_length(body_markdown) < ` + where.Arg(policyPageBytes) + `
		            THEN body_markdown ELSE '' END AS body_markdown` + applyingTo(call, &where) + `
		ORDER BY p.policy_id DESC
		LIMIT ` + where.Arg(in.Fetch())
	err = w.core.DB.SelectContext(ctx, &out.Policies, query, where.Args...)
	if fitting := slices.IndexFunc(out.Policies, func(p Policy) bool { return p.Body == "" }); fitting > 0 {
		in.Limit = &fitting
	}
	out.Policies, out.Next = core.Cut(in.Page, out.Policies, func(p Policy) core.ID { return p.ID })
	return out, err
}
