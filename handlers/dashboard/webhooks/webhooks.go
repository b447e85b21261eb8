// Package webhooks holds the pages for webhooks and their deliveries.
package webhooks

import (
	"postmq/handlers/dashboard/page"
	view "postmq/views/webhooks"
)

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	site.Handle("GET /webhooks", listPage)
	site.Handle("GET /webhooks/new", newPage)
	site.Handle("POST /webhooks/new", create)
	site.Handle("GET /webhooks/{webhook_id}", webhookPage)
	site.Handle("GET /webhooks/{webhook_id}/edit", editPage)
	site.Handle("POST /webhooks/{webhook_id}/edit", edit)
	site.Handle("POST /webhooks/{webhook_id}/enable", setEnabled(true, "Enabled. Deliveries that were pending are sent now."))
	site.Handle("POST /webhooks/{webhook_id}/disable", setEnabled(false, "Disabled. No event is queued for it until it is enabled."))
	site.Handle("POST /webhooks/{webhook_id}/rotate", rotate)
	site.Handle("POST /webhooks/{webhook_id}/delete", remove)
	site.Handle("POST /webhooks/{webhook_id}/test", queue(site.Webhooks.Test(), "A test event is on its way.", "webhook_id"))
	site.Handle("POST /webhooks/{webhook_id}/deliveries/{delivery_id}/retry",
		queue(site.Webhooks.RetryDelivery(), "It is being sent again.", "webhook_id", "delivery_id"))
}

func listPage(r *page.Request) error {
	list, err := page.Submit(r, r.Site.Webhooks.List())
	if err != nil {
		return err
	}
	return r.Render("Webhooks", view.List(list.Webhooks))
}

func webhookPage(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Webhooks.Get(), "webhook_id")
	if err != nil {
		return err
	}
	deliveries, err := page.Submit(r, r.Site.Webhooks.ListDeliveries(), "webhook_id", "state", "cursor")
	if err != nil {
		return err
	}
	return r.Render(found.Webhook.Origin(), view.Webhook(found.Webhook, deliveries))
}
