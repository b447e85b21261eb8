package resources

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/resources"
	"postmq/views/ui"
)

func listResources(r *page.Request) error {
	list, refusal := page.Submit(r, r.Site.Claims.ListResources(), "search", "in_use", "limit", "cursor")
	stuck, err := page.Call(r, r.Site.Claims.SurveyStuck(), core.None{})
	if err != nil {
		return err
	}
	show := func(filters ui.Form) error { return r.Render("Resources", view.List(list, stuck.Resources, filters)) }
	if refusal != nil {
		return r.Retry(refusal, show)
	}
	return show(r.Values())
}
