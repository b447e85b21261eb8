package team

import (
	"cmp"
	"errors"
	"net/url"

	"postmq/core"
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
	"postmq/views/ui"
)

func showMembers(r *page.Request) error {
	role := cmp.Or(r.Form.Get("role"), string(core.Viewer))
	return renderMembers(r, ui.Form{Values: url.Values{"email": {r.Form.Get("email")}, "role": {role}}})
}

func renderMembers(r *page.Request, invite ui.Form) error {
	list, err := page.Call(r, r.Site.Human.ListMembers(), core.None{})
	if err != nil {
		return err
	}
	return r.Render("Members", team.Members(list, invite))
}

func invite(r *page.Request) error {
	link, err := page.Submit(r, r.Site.Human.InviteMember(), "email", "role")
	if refusal, ok := errors.AsType[*core.Error](err); ok && refusal.Code == core.StepUpRequired {
		// Only the role shows that a step-up is needed, so what was typed goes with it and back.
		typed := url.Values{"email": {r.PostForm.Get("email")}, "role": {r.PostForm.Get("role")}}
		return r.Redirect(page.WithNext("/step-up", "/members?"+typed.Encode()), "")
	}
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderMembers(r, form) })
	}
	return renderNewLink(r, "Invitation link", "/invite", link)
}

func renderNewLink(r *page.Request, title, path string, link human.NewLink) error {
	return r.Render(title, team.NewLink(title, link.Link, r.Site.Origin()+path+"?token="+link.Token))
}

func cancelLink(r *page.Request) error {
	id, err := r.ID("link_id")
	if err != nil {
		return err
	}
	if _, err := page.Call(r, r.Site.Human.CancelLink(), human.LinkRef{LinkID: id}); err != nil {
		return err
	}
	return r.Redirect("/members", "The link no longer works.")
}
