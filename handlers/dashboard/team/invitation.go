package team

import (
	"time"

	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/handlers/wire"
	"postmq/views/team"
	"postmq/views/ui"
)

// HeldInvitation carries a token across signing in, so that it is in no other page's address.
func HeldInvitation(r *page.Request) wire.Cookie { return r.Site.Cookie("invitation", 15*time.Minute) }

func showInvitation(r *page.Request) error {
	form := r.Values()
	if !form.Values.Has("token") {
		form.Values.Set("token", HeldInvitation(r).Get(r.Request))
	}
	return renderInvitation(r, form)
}

func renderInvitation(r *page.Request, form ui.Form) error {
	link, err := r.Site.Human.OpenLink(r.Context(), r.Arrival, human.Invitation, form.Values.Get("token"))
	if err != nil {
		return err
	}
	withEntra := r.Site.Human.Entra != nil
	if withEntra {
		r.LetFormsLeave()
	}
	return r.RenderBare("Join "+link.WorkspaceName, team.Invitation(link, form, withEntra))
}

func signInToAccept(r *page.Request) error {
	if _, err := r.Site.Human.OpenLink(r.Context(), r.Arrival, human.Invitation, field(r, "token")); err != nil {
		return err
	}
	if err := HeldInvitation(r).Set(r.W, r.Request, field(r, "token")); err != nil {
		return err
	}
	return r.Redirect(page.WithNext("/login", "/invite"), "")
}

func acceptInvitation(r *page.Request) error {
	if err := join(r); err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderInvitation(r, form) })
	}
	return r.Redirect("/", "You have joined the workspace.")
}

func join(r *page.Request) error {
	if r.Call != nil {
		return r.Site.Human.JoinSignedIn(r.Context(), r.Call, field(r, "token"))
	}
	newcomer := human.Newcomer{Token: field(r, "token"), Password: field(r, "password"), UserAgent: r.UserAgent()}
	session, err := r.Site.Human.JoinAsNewcomer(r.Context(), r.Arrival, newcomer)
	if err != nil {
		return err
	}
	return r.Site.People.Session.Set(r.W, r.Request, string(session))
}
