package policies

import (
	"postmq/core/workspace"
	"postmq/handlers/dashboard/page"
	view "postmq/views/policies"
)

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	site.Handle("GET /policies", list)
	site.Handle("GET /policies/new", showNew)
	site.Handle("POST /policies/new", publishNew)
	site.Handle("GET /policies/{policy_id}", show)
	site.Handle("GET /policies/{policy_id}/edit", showEdit)
	site.Handle("POST /policies/{policy_id}/edit", publishVersion)
	site.Handle("POST /policies/{policy_id}/retire", retire)
	site.Handle("POST /advisories/{advisory_id}/acknowledge", acknowledgeAdvisory)
}

func list(r *page.Request) error {
	policies, err := page.Submit(r, r.Site.Workspace.SurveyPolicies(), "cursor")
	if err != nil {
		return err
	}
	advisories, err := page.Call(r, r.Site.Workspace.ListAdvisories(), workspace.ListAdvisoriesInput{})
	if err != nil {
		return err
	}
	return r.Render("Policies", view.List(policies, advisories.Advisories))
}

func show(r *page.Request) error {
	survey, err := page.Submit(r, r.Site.Workspace.SurveyPolicy(), "policy_id", "version")
	if err != nil {
		return err
	}
	return r.Render(survey.Text.Title, view.Policy(survey))
}

func retire(r *page.Request) error {
	policy, err := page.Submit(r, r.Site.Workspace.RetirePolicy(), "policy_id")
	if err != nil {
		return err
	}
	return r.Redirect(view.Path(policy.ID), "The policy is retired.")
}

func acknowledgeAdvisory(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Workspace.AcknowledgeAdvisory(), "advisory_id", "revision"); err != nil {
		return err
	}
	return r.Redirect("/policies", "The advisory is acknowledged.")
}
