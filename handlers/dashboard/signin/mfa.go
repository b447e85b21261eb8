package signin

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/signin"
	"postmq/views/ui"
)

func enrolPage(r *page.Request) error {
	if r.Call.Person.MFAEnrolled {
		return r.Redirect("/security", "")
	}
	return showEnrolment(r, ui.Form{})
}

func showEnrolment(r *page.Request, form ui.Form) error {
	enrolment, err := page.Call(r, r.Site.Human.OfferMFA(), core.None{})
	if err != nil {
		return err
	}
	code, err := view.NewQRCode(enrolment.URI)
	if err != nil {
		return err
	}
	return r.Render("Turn on multi-factor authentication", view.Enrol(form, enrolment.Secret, code))
}

func enrol(r *page.Request) error {
	recovery, err := page.Submit(r, r.Site.Human.EnableMFA(), "code")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showEnrolment(r, form) })
	}
	if err := r.Site.People.Session.Set(r.W, r.Request, ""); err != nil {
		return err
	}
	return r.RenderBare("Save your recovery codes", view.Enrolled(recovery.Codes))
}

func replaceRecoveryCodes(r *page.Request) error {
	recovery, err := page.Call(r, r.Site.Human.NewRecoveryCodes(), core.None{})
	if err != nil {
		return err
	}
	return r.RenderBare("Save your recovery codes", view.Replaced(recovery.Codes))
}

func turnMFAOff(r *page.Request) error {
	return perform(r, r.Site.Human.DisableMFA(), core.None{}, "Multi-factor authentication is off.")
}
