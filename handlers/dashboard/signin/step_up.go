package signin

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/signin"
	"postmq/views/ui"
)

// steppedUp asks for the step-up before a form is shown, so that nothing typed
// is lost to it. The operation behind the form is what enforces it.
func steppedUp(handler page.Handler) page.Handler {
	return func(r *page.Request) error {
		if err := r.Call.RequireStepUp(r.Call.Now); err != nil {
			return err
		}
		return handler(r)
	}
}

func stepUpPage(r *page.Request) error { return showStepUp(r, r.Values()) }

func showStepUp(r *page.Request, form ui.Form) error {
	security, err := page.Call(r, r.Site.Human.GetSecurity(), core.None{})
	if err != nil {
		return err
	}
	if security.EntraOffered {
		r.LetFormsLeave()
	}
	return r.RenderBare("Confirm it is you", view.StepUp(form, security))
}

func stepUp(r *page.Request) error {
	if _, err := page.Submit(r, r.Site.Human.StepUp(), "code", "password"); err != nil {
		return r.Retry(err, func(form ui.Form) error { return showStepUp(r, form) })
	}
	return r.Redirect(r.Next(), "")
}
