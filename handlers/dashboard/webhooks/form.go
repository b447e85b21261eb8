package webhooks

import (
	"net/url"

	"postmq/core"
	"postmq/core/webhook"
	"postmq/handlers/dashboard/page"
	"postmq/views/ui"
	view "postmq/views/webhooks"
)

func newPage(r *page.Request) error { return showNew(r, ui.Form{}) }

func showNew(r *page.Request, form ui.Form) error {
	if err := r.Site.Webhooks.Create().Spec.Access.Check(r.Call); err != nil {
		return err
	}
	return r.Render("New webhook", view.New(form))
}

func create(r *page.Request) error {
	created, err := page.Submit(r, r.Site.Webhooks.Create(), "url", "description", "event_types")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showNew(r, form) })
	}
	return r.Render("Signing secret", view.Secret(created, core.Time{}))
}

func editPage(r *page.Request) error { return showEdit(r, ui.Form{}) }

// showEdit fills an empty form from the webhook.
func showEdit(r *page.Request, form ui.Form) error {
	if err := r.Site.Webhooks.Update().Spec.Access.Check(r.Call); err != nil {
		return err
	}
	found, err := page.Submit(r, r.Site.Webhooks.Get(), "webhook_id")
	if err != nil {
		return err
	}
	hook := found.Webhook
	if form.Values == nil {
		form.Values = url.Values{"url": {hook.URL}, "description": {hook.Description}, "event_types": hook.EventTypes}
	}
	return r.Render("Edit webhook", view.Edit(hook, form))
}

func edit(r *page.Request) error {
	id, err := r.ID("webhook_id")
	if err != nil {
		return err
	}
	_, err = page.Call(r, r.Site.Webhooks.Update(), webhook.UpdateInput{
		Ref:         webhook.Ref{WebhookID: id},
		URL:         r.PostForm.Get("url"),
		Description: new(r.PostForm.Get("description")),
		// Never nil, so that ticking no box is refused and not taken for no change.
		EventTypes: append([]string{}, r.PostForm["event_types"]...),
	})
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showEdit(r, form) })
	}
	return r.Redirect(view.Path(id), "Saved.")
}
