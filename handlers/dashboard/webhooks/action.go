package webhooks

import (
	"postmq/core"
	"postmq/core/webhook"
	"postmq/handlers/dashboard/page"
	view "postmq/views/webhooks"
)

func setEnabled(enabled bool, notice string) page.Handler {
	return func(r *page.Request) error {
		id, err := r.ID("webhook_id")
		if err == nil {
			_, err = page.Call(r, r.Site.Webhooks.Update(), webhook.UpdateInput{Ref: webhook.Ref{WebhookID: id}, Enabled: &enabled})
		}
		if err != nil {
			return err
		}
		return r.Redirect(view.Path(id), notice)
	}
}

func rotate(r *page.Request) error {
	rotated, err := page.Submit(r, r.Site.Webhooks.RotateSecret(), "webhook_id", "overlap_window")
	if err != nil {
		return err
	}
	return r.Render("Signing secret", view.Secret(rotated.Disclosed, rotated.OverlapEndsAt))
}

func remove(r *page.Request) error {
	deleted, err := page.Submit(r, r.Site.Webhooks.Delete(), "webhook_id")
	if err != nil {
		return err
	}
	return r.Redirect("/webhooks", "Deleted the webhook to "+core.Excerpt(deleted.Webhook.Origin())+".")
}

// queue runs an operation that makes a delivery due.
func queue[In any](op core.Op[In, webhook.DeliveryResult], notice string, fields ...string) page.Handler {
	return func(r *page.Request) error {
		queued, err := page.Submit(r, op, fields...)
		if err != nil {
			return err
		}
		return r.Redirect(view.Path(queued.Delivery.WebhookID), notice)
	}
}
