package team

import (
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
	"postmq/views/ui"
)

func showReset(r *page.Request) error { return renderReset(r, r.Values()) }

func renderReset(r *page.Request, form ui.Form) error {
	link, err := r.Site.Human.OpenLink(r.Context(), r.Arrival, human.ResetLink, field(r, "token"))
	if err != nil {
		return err
	}
	return r.RenderBare("Choose a new password", team.Reset(link, form))
}

func reset(r *page.Request) error {
	if err := r.Site.Human.UseResetLink(r.Context(), r.Arrival, field(r, "token"), field(r, "password")); err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderReset(r, form) })
	}
	return r.Redirect("/login", "Your password is set. Sign in with it.")
}
