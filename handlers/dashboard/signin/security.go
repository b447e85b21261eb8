package signin

import (
	"net/url"

	"postmq/core"
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	view "postmq/views/signin"
	"postmq/views/ui"
)

func securityPage(r *page.Request) error {
	security, err := page.Call(r, r.Site.Human.GetSecurity(), core.None{})
	if err != nil {
		return err
	}
	return r.Render("Security", view.Security(security))
}

// perform runs an operation that has no form to show again, and leads back to the page.
func perform[In any](r *page.Request, op core.Op[In, core.None], in In, notice string) error {
	if _, err := page.Call(r, op, in); err != nil {
		return err
	}
	return r.Redirect("/security", notice)
}

func confirmPage(question view.Question) page.Handler {
	return func(r *page.Request) error {
		if question.Leaves {
			r.LetFormsLeave()
		}
		return r.Render(question.Title, view.Confirm(question))
	}
}

func endOneSignIn(r *page.Request) error {
	id, err := r.ID("session_id")
	if err != nil {
		return err
	}
	return perform(r, r.Site.Human.SignOut(), human.SessionRef{SessionID: id}, "That sign-in has ended.")
}

func endOtherSignIns(r *page.Request) error {
	return perform(r, r.Site.Human.SignOutElsewhere(), core.None{}, "You are signed out everywhere else.")
}

func passwordPage(r *page.Request) error { return showPassword(r, ui.Form{}) }

func showPassword(r *page.Request, form ui.Form) error {
	return r.Render("Set a new password", view.Password(form))
}

func changePassword(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Human.ChangePassword(), "password", "repeated"); err != nil {
		return r.Retry(err, func(form ui.Form) error { return showPassword(r, form) })
	}
	return r.Redirect("/security", "Your password is set, and you are signed out everywhere else.")
}

func emailPage(r *page.Request) error {
	return showEmail(r, ui.Form{Values: url.Values{"email": {r.Call.Person.Email}}})
}

func showEmail(r *page.Request, form ui.Form) error {
	return r.Render("Change your email", view.Email(form))
}

func changeEmail(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Human.ChangeEmail(), "email"); err != nil {
		return r.Retry(err, func(form ui.Form) error { return showEmail(r, form) })
	}
	return r.Redirect("/security", "Your email is changed.")
}
