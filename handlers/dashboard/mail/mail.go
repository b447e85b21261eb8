package mail

import (
	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
)

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	site.Handle("GET /messages", listMessages)
	site.Handle("GET /messages/{message_id}", showMessage)
	site.Handle("GET /messages/new", startDraft)
	site.Handle("POST /messages/new", reviseDraft)
	site.Handle("POST /messages", send)
	for _, a := range []action{
		{view.Retry, site.Queue.RetryMessage()},
		{view.Cancel, site.Queue.CancelMessage()},
		{view.Discard, site.Queue.DiscardMessage()},
	} {
		site.Handle("POST /messages/{message_id}/"+a.Verb, a.one)
		site.Handle("POST /messages/"+a.Verb, a.many)
	}

	site.Handle("GET /templates", listTemplates)
	site.Handle("GET /templates/{name}", showTemplate)
	site.Handle("POST /templates/{name}", tryPayload)
	site.Handle("GET "+view.PublishPath, startTemplate)
	site.Handle("POST /templates", publishTemplate)
}
