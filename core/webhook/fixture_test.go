package webhook_test

import (
	"testing"

	"postmq/web/webtest"
)

// hook is a webhook with its receiver.
type hook struct {
	*webtest.Receiver
	t          testing.TB
	admin      webtest.Client
	id, secret string
}

func subscribe(t testing.TB, w *webtest.Workspace, types ...string) hook {
	t.Helper()
	h := hook{Receiver: webtest.Receive(t), t: t, admin: w.Admin.REST()}
	created := h.admin.Call("create_webhook", webtest.Args{"url": h.URL, "event_types": types}).HasStatus(201)
	h.id, h.secret = created.String("webhook.webhook_id"), created.String("secret")
	return h
}

// call runs an operation on the webhook, with more fields as names and values in turn.
func (h hook) call(operation string, fields ...any) webtest.Response {
	args := webtest.Args{"webhook_id": h.id}
	for i := 0; i < len(fields); i += 2 {
		args[fields[i].(string)] = fields[i+1]
	}
	return h.admin.Call(operation, args)
}

func (h hook) deliveries() []webtest.Response {
	return h.call("list_webhook_deliveries").OK().Items("deliveries")
}

// attempted waits until the newest delivery has this many attempts on record.
func (h hook) attempted(n int) (delivery webtest.Response) {
	h.t.Helper()
	webtest.Eventually(h.t, "the attempt is recorded", func() bool {
		delivery = h.deliveries()[0]
		return delivery.Int("attempts") == n
	})
	return delivery
}
