package team

import (
	"net/url"

	"postmq/core"
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
	"postmq/views/ui"
)

func showMember(r *page.Request) error { return renderMember(r, ui.Form{}) }

func renderMember(r *page.Request, form ui.Form) error {
	id, err := r.ID("user_id")
	if err != nil {
		return err
	}
	member, err := page.Call(r, r.Site.Human.GetMember(), human.MemberRef{UserID: id})
	if err != nil {
		return err
	}
	if !form.Values.Has("role") {
		form.Values = url.Values{"role": {string(member.Role)}}
	}
	return r.Render(string(member.Email), team.Member(member, form))
}

func changeRole(r *page.Request) error {
	member, err := page.Submit(r, r.Site.Human.ChangeRole(), "user_id", "role")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return renderMember(r, form) })
	}
	return r.Redirect("/members", "The role of "+string(member.Email)+" is now "+string(member.Role)+".")
}

func createResetLink(r *page.Request) error {
	link, err := page.Submit(r, r.Site.Human.CreateResetLink(), "user_id")
	if err != nil {
		return err
	}
	return renderNewLink(r, "Password-reset link", "/reset", link)
}

func removeMember(r *page.Request) error {
	removed, err := page.Submit(r, r.Site.Human.RemoveMember(), "user_id", "revoke_issued")
	if err != nil {
		return err
	}
	notice := "Removed " + string(removed.Member.Email)
	if n := len(removed.RevokedIDs); n > 0 {
		notice += ", and revoked " + ui.Count(n, "credential")
	}
	return r.Redirect("/members", notice+".")
}

func leave(r *page.Request) error {
	if _, err := page.Call(r, r.Site.Human.LeaveWorkspace(), core.None{}); err != nil {
		return err
	}
	return moveOn(r, "You have left "+r.Call.Workspace.Name+".")
}

// moveOn leads someone who has just lost their current workspace to a page that they still have.
func moveOn(r *page.Request, notice string) error {
	if len(r.Memberships) > 1 {
		return r.Redirect("/", notice)
	}
	return r.Redirect("/security", notice)
}
