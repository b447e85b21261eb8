package team

import (
	"net/url"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
	"postmq/views/ui"
)

func showProject(r *page.Request) error { return renderProject(r, ui.Form{}) }

func renderProject(r *page.Request, form ui.Form) error {
	found, err := page.Submit(r, r.Site.Workspace.GetProject(), "project_id")
	if err != nil {
		return err
	}
	if form.Refusal == nil {
		form.Values = url.Values{"name": {found.Project.Name}, "description": {found.Project.Description}}
	}
	return r.Render(found.Project.Name, team.Project(found.Project, form))
}

func updateProject(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Workspace.UpdateProject(), "project_id", "name", "description"); err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderProject(r, form) })
	}
	return r.Redirect("/settings", "The project is saved.")
}

func changeProject(op core.Op[workspace.ProjectRef, workspace.OneProject], notice string) page.Handler {
	return func(r *page.Request) error {
		if _, err := page.Submit(r, op, "project_id"); err != nil {
			return err
		}
		return r.Redirect("/settings", notice)
	}
}
