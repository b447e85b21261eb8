package resources

import (
	"postmq/core"
	"postmq/core/claim"
	"postmq/handlers/dashboard/page"
	view "postmq/views/resources"
	"postmq/views/ui"
)

const historyPage = "20"

func showResource(r *page.Request) error { return render(r, ui.Form{}) }

// render shows the resource, and the one form of the page that was refused, if any was.
func render(r *page.Request, refused ui.Form) (err error) {
	id, err := r.ID("resource_id")
	if err != nil {
		return err
	}
	d := view.Detail{Refused: refused}
	if d.Survey, err = page.Call(r, r.Site.Claims.SurveyResource(), claim.ResourceRef{ResourceID: id}); err != nil {
		return err
	}
	input := r.Input("resource_id", "cursor")
	input.Params = append(input.Params, core.Param{Name: "state", Value: "ended"}, core.Param{Name: "limit", Value: historyPage})
	if d.History, err = core.Submit(r.Context(), r.Call, r.Site.Claims.ListClaims(), input); err != nil {
		return err
	}
	// A refused form is answered at its own address, which the page's links must not build on.
	r.URL.Path = view.Path(id)
	return r.Render(d.DisplayName, d.Page())
}

// finish leads back to the resource: with a notice, or with the named form as it was typed.
func finish(r *page.Request, form, notice string, refusal error) error {
	id, err := r.ID("resource_id")
	if err != nil {
		return err
	}
	if refusal == nil {
		return r.Redirect(view.Path(id), notice)
	}
	return r.Retry(refusal, func(refused ui.Form) error {
		refused.ID = form
		return render(r, refused)
	})
}

// change makes the handler of a button that runs one operation on the resource.
func change[In any](op core.Op[In, claim.ResourceResult], notice string, fields ...string) func(*page.Request) error {
	fields = append(fields, "resource_id")
	return func(r *page.Request) error {
		_, err := page.Submit(r, op, fields...)
		return finish(r, view.ButtonForm, notice, err)
	}
}

func revoke(r *page.Request) error {
	if _, err := r.ID("resource_id"); err != nil {
		return err
	}
	_, err := page.Submit(r, r.Site.Claims.RevokeClaim(), "claim_id", "reason")
	return finish(r, view.ButtonForm, "The claim was revoked.", err)
}
