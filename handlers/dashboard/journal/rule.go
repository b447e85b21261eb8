package journal

import (
	"postmq/core"
	"postmq/core/journal"
	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
	"postmq/views/ui"
)

func showRule(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Journal.GetRule(), "rule_id")
	if err != nil {
		return err
	}
	return render(r, found.Rule.Title, ui.Form{}, view.Rule, found.Rule)
}

func setRuleStatus(r *page.Request) error {
	done, err := page.Submit(r, r.Site.Journal.UpdateRule(), "rule_id", "status")
	if err != nil {
		return err
	}
	return r.Redirect(view.Rules.Of(done.Rule.ID), "The rule is now "+done.Rule.Status+".")
}

func tryRules(r *page.Request) (journal.ApplicableRules, error) {
	return submitTriggers(r, r.Site.Journal.QueryApplicableRules(), "project_id", "limit", "cursor")
}

var creator = view.Editor{Title: "New rule", Submit: "Make rule", Back: ui.Link{Label: view.Rules.Title, Href: view.Rules.Path}, InAnyProject: true}

func startRule(r *page.Request) error { return showEditor(r, creator, r.Values()) }

func createRule(r *page.Request) error {
	made, err := submitRule(r, r.Site.Journal.CreateRule(), "project_id", "idempotency_key")
	return finishRule(r, creator, made.Rule, "The rule was made.", err)
}

func changer(rule core.ID) view.Editor {
	return view.Editor{Title: "Edit rule", Submit: "Save", Back: ui.Link{Label: "Rule", Href: view.Rules.Of(rule)}}
}

func startEdit(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Journal.GetRule(), "rule_id")
	if err != nil {
		return err
	}
	return showEditor(r, changer(found.Rule.ID), ui.Form{Values: view.RuleValues(found.Rule.Prose, found.Rule.Triggers)})
}

func editRule(r *page.Request) error {
	id, err := r.ID("rule_id")
	if err != nil {
		return err
	}
	done, err := submitRule(r, r.Site.Journal.UpdateRule(), "rule_id")
	return finishRule(r, changer(id), done.Rule, "The rule was saved.", err)
}

func showEditor(r *page.Request, editor view.Editor, form ui.Form) error {
	return render(r, editor.Title, form, view.RuleForm, editor)
}

func finishRule(r *page.Request, editor view.Editor, rule journal.Rule, notice string, refusal error) error {
	if refusal != nil {
		return r.Retry(refusal, func(form ui.Form) error { return showEditor(r, editor, form) })
	}
	return r.Redirect(view.Rules.Of(rule.ID), notice)
}

func submitRule[In, Out any](r *page.Request, op core.Op[In, Out], fields ...string) (Out, error) {
	return submitTriggers(r, op, append(fields, "title", "body_markdown")...)
}

// submitTriggers sends the triggers as JSON, in which a list can be empty.
func submitTriggers[In, Out any](r *page.Request, op core.Op[In, Out], fields ...string) (out Out, err error) {
	input := r.Input(fields...)
	if input.Body, err = core.Marshal(view.TriggersIn(r.Values().Values)); err != nil {
		return out, core.MalformedRequest.Errorf("The triggers hold text that is not valid UTF-8.")
	}
	return core.Submit(r.Context(), r.Call, op, input)
}
