package team

import (
	"net/url"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
	"postmq/views/ui"
)

func switchWorkspace(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Human.SwitchWorkspace(), "workspace_id"); err != nil {
		return err
	}
	return r.Redirect("/", "")
}

func showSettings(r *page.Request) error { return renderSettings(r, ui.Form{}, ui.Form{}) }

func renderSettings(r *page.Request, rename, create ui.Form) error {
	projects, err := page.Submit(r, r.Site.Workspace.ListProjects(), "cursor")
	if err != nil {
		return err
	}
	if rename.Refusal == nil {
		rename.Values = url.Values{"name": {r.Call.Workspace.Name}}
	}
	create.ID = "project-"
	return r.Render("Settings", team.Settings(projects, rename, create))
}

func rename(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Workspace.Rename(), "name"); err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderSettings(r, form, ui.Form{}) })
	}
	return r.Redirect("/settings", "The workspace is renamed.")
}

func createProject(r *page.Request) error {
	made, err := page.Submit(r, r.Site.Workspace.CreateProject(), "name", "description")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderSettings(r, ui.Form{}, form) })
	}
	return r.Redirect("/settings", "Created the project "+made.Project.Name+".")
}

// showDelete asks for the step-up first, so that the name need not be typed twice.
func showDelete(r *page.Request) error {
	if err := r.Site.Workspace.Delete().Spec.Access.Check(r.Call); err != nil {
		return err
	}
	return renderDelete(r, ui.Form{})
}

func renderDelete(r *page.Request, form ui.Form) error {
	return r.Render("Delete workspace", team.Delete(form))
}

func deleteWorkspace(r *page.Request) error {
	deleted, err := page.Submit(r, r.Site.Workspace.Delete(), "name")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderDelete(r, form) })
	}
	return moveOn(r, "Deleted "+core.Quote(deleted.Name)+". For 7 days, the operator can restore it by its id, "+deleted.ID.String()+".")
}
