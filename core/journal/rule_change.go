package journal

import (
	"cmp"
	"context"

	"postmq/core"
)

// CreateRuleInput is the input of create_rule.
type CreateRuleInput struct {
	Prose
	Triggers
	InProject
	core.Idempotent
}

// NewRule is a rule that was just made.
type NewRule struct {
	Rule Rule `json:"rule"`
	core.Replay
}

// CreateRule declares create_rule.
func (j *Journal) CreateRule() core.Op[CreateRuleInput, NewRule] {
	return core.Op[CreateRuleInput, NewRule]{
		Spec: core.Spec{
			Name:    "create_rule",
			Summary: "Make a rule. It applies when each trigger list that you fill has a match; file_paths are globs.",
			Route:   "POST /v1/rules",
			Access:  editors,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.createRule,
	}
}

func (j *Journal) createRule(ctx context.Context, call *core.Call, in CreateRuleInput) (out NewRule, err error) {
	projectID, err := j.home(ctx, call, in.InProject)
	if err != nil {
		return out, err
	}
	request := creation[CreateRuleInput]{rules, "create_rule", in.IdempotencyKey, projectID, in}
	out.Rule, out.Replay, err = create[Rule](ctx, call, request, func(tx *core.Tx) (core.ID, error) {
		return insertRule(ctx, tx, projectID, in.Prose, in.Triggers, core.ID{})
	})
	return out, err
}

// Rules steer every agent in a project, so changes to them are audited.
func insertRule(ctx context.Context, tx *core.Tx, projectID core.ID, prose Prose, triggers Triggers, lessonID core.ID) (id core.ID, err error) {
	if err := triggers.checkAsRule(); err != nil {
		return id, err
	}
	var r row
	r.setProse(prose)
	for _, d := range triggers.dimensions() {
		r.set(d.name, d.values)
	}
	r.set("lesson_id", lessonID)
	r.set("updated_at", tx.Now)
	if id, err = r.insert(ctx, tx, rules, projectID); err != nil {
		return id, err
	}
	return id, tx.Audit(ctx, "rule.created", core.Subject{Kind: "rule", ID: id, Name: prose.Title}, nil)
}

// UpdateRuleInput is the input of update_rule.
type UpdateRuleInput struct {
	RuleRef
	Rewording
	Triggers
	Status string `json:"status" enum:"active,retired"`
}

// UpdateRule declares update_rule.
func (j *Journal) UpdateRule() core.Op[UpdateRuleInput, RuleResult] {
	return core.Op[UpdateRuleInput, RuleResult]{
		Spec: core.Spec{
			Name:    "update_rule",
			Summary: "Change the given fields of a rule, or retire it. [] clears a trigger list.",
			Route:   "PATCH /v1/rules/{rule_id}",
			Access:  editors,
			Codes:   changeCodes,
		},
		Run: updateRule,
	}
}

func updateRule(ctx context.Context, call *core.Call, in UpdateRuleInput) (out RuleResult, err error) {
	if err := in.checkAsRule(); err != nil {
		return out, err
	}
	out.Rule, err = change(ctx, call, rules, in.ID, func(tx *core.Tx, old Rule, r *row) error {
		prose, status := in.of(old.Prose), cmp.Or(in.Status, old.Status)
		r.setProse(prose)
		for _, d := range in.dimensions() {
			r.setIf(d.values != nil, d.name, d.values)
		}
		r.set("status", status)
		r.set("updated_at", tx.Now)
		return tx.Audit(ctx, "rule.updated", core.Subject{Kind: "rule", ID: old.ID, Name: prose.Title}, core.Facts{"status": status})
	})
	return out, err
}
