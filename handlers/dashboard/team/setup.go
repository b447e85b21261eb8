package team

import (
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
	"postmq/views/ui"
)

func showSetup(r *page.Request) error {
	if err := r.Site.Human.OpenSetupLink(r.Context(), r.Arrival, field(r, "token")); err != nil {
		return err
	}
	return renderSetup(r, r.Values())
}

func renderSetup(r *page.Request, form ui.Form) error {
	return r.RenderBare("Set up PostMQ", team.Setup(form))
}

func setUp(r *page.Request) error {
	session, err := r.Site.Human.SetUp(r.Context(), r.Arrival, human.Founder{
		Token: field(r, "token"), WorkspaceName: field(r, "name"), Email: field(r, "email"), Password: field(r, "password"), UserAgent: r.UserAgent(),
	})
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderSetup(r, form) })
	}
	if err := r.Site.People.Session.Set(r.W, r.Request, string(session)); err != nil {
		return err
	}
	return r.Redirect("/connect", "Your workspace is ready.")
}
