package journal

import (
	"context"

	"postmq/core"
)

// RuleHeader is what every view of a rule shows.
type RuleHeader struct {
	ID core.ID `json:"rule_id" db:"rule_id"`
	Origin
	Status string `json:"status" db:"status" enum:"active,retired"`
	Always bool   `json:"always" db:"always" doc:"It has no triggers, so it applies to all work."`
}

func (r RuleHeader) id() core.ID { return r.ID }

// RuleHeadline is a rule in a briefing.
type RuleHeadline struct {
	RuleHeader
	Headline
}

// RuleRow is a rule in a list.
type RuleRow struct {
	RuleHeadline
	Triggers
}

// Rule is an instruction for the work that its triggers describe.
type Rule struct {
	RuleHeader
	Prose
	Triggers
	LessonID  core.ID   `json:"lesson_id" db:"lesson_id" doc:"The lesson that it came from."`
	UpdatedAt core.Time `json:"updated_at" db:"updated_at"`
}

// RuleRef names a rule.
type RuleRef struct {
	ID core.ID `json:"rule_id" is:"required"`
}

// RuleResult is one rule.
type RuleResult struct {
	Rule Rule `json:"rule"`
}

// GetRule declares get_rule.
func (j *Journal) GetRule() core.Op[RuleRef, RuleResult] {
	return core.Op[RuleRef, RuleResult]{
		Spec: core.Spec{
			Name:    "get_rule",
			Summary: "Read a whole rule.",
			Route:   "GET /v1/rules/{rule_id}",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in RuleRef) (RuleResult, error) {
			rule, err := load[Rule](ctx, j.core.DB, call, rules, in.ID)
			return RuleResult{rule}, err
		},
	}
}

// ListRulesInput is the input of list_rules.
type ListRulesInput struct {
	Status string `json:"status" enum:"active,retired"`
	Browse
}

// RuleList is a page of rules.
type RuleList struct {
	Rules []RuleRow `json:"rules"`
	Listing
}

// ListRules declares list_rules.
func (j *Journal) ListRules() core.Op[ListRulesInput, RuleList] {
	return core.Op[ListRulesInput, RuleList]{
		Spec: core.Spec{
			Name:    "list_rules",
			Summary: "List or search rules.",
			Route:   "GET /v1/rules",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in ListRulesInput) (out RuleList, err error) {
			out.Rules, out.Listing, err = browse[RuleRow](ctx, j, call, rules, in.Browse, func(where *core.Where) {
				where.AndIf(in.Status != "", "status = ?", in.Status)
			})
			return out, err
		},
	}
}
