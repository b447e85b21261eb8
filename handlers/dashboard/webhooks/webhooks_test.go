package webhooks_test

import (
	"net/http"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func TestWebhookPages(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.LoopbackWebhooks)
	w := s.Workspace().Unlimited()
	admin, viewer, stranger := w.SignedIn("admin@example.com", core.Admin), w.SignedIn("viewer@example.com", core.Viewer), s.Workspace().Owner()
	receiver := webtest.Receive(t)
	const markup = `<img src=x>`
	receiver.AnswerWith(http.StatusNotFound, markup+" Cannot POST "+webtest.SecretPath)

	admin.Post("/webhooks/new", "url", receiver.URL, "description", "Pager").HasStatus(400).Shows("Events is required", receiver.URL, "Pager")
	secret := admin.Post("/webhooks/new", "url", receiver.URL, "description", markup, "event_types", "claim.*", "event_types", "message.dead").
		HasStatus(200).Copyable()
	ref := webtest.Args{"webhook_id": w.Admin.REST().Call("list_webhooks", nil).Has("webhooks.0.event_types", []string{"claim.*", "message.dead"}).String("webhooks.0.webhook_id")}
	path := "/webhooks/" + ref["webhook_id"].(string)

	admin.Post(path + "/test").RedirectsTo(path)
	request := receiver.Await(1)[0]
	if !request.SignedWith(secret) {
		t.Errorf("the secret that was shown does not verify: %q", secret)
	}
	webtest.Eventually(t, "the answer is shown", func() bool { return strings.Contains(admin.Get(path).HTML, "Cannot POST") })
	for _, address := range []string{"/webhooks", path, path + "/edit"} {
		if strings.Contains(admin.Get(address).Shows(markup).Lacks(secret).HTML, markup) {
			t.Errorf("%s holds markup", address)
		}
	}

	retry := "/deliveries/" + request.ID() + "/retry"
	for _, action := range []string{"/edit", "/enable", "/disable", "/rotate", "/delete", "/test", retry} {
		viewer.Post(path + action).HasStatus(403)
		stranger.Post(path + action).HasStatus(404)
		admin.Do(webtest.Request{Method: "POST", Path: path + action, Header: http.Header{"Sec-Fetch-Site": {"cross-site"}}}).HasStatus(403)
	}
	viewer.Post("/webhooks/new", "url", receiver.URL, "event_types", "*").HasStatus(403)
	viewer.Get(path + "/edit").HasStatus(403)
	stranger.Get(path).HasStatus(404)
	for _, address := range []string{"/webhooks", path, "/audit", "/v1" + path, "/v1" + path + "/deliveries"} {
		viewer.Get(address).HasStatus(200).Lacks("path-secret", "query-secret", secret, "Redeliver")
	}

	admin.Post(path+"/edit", "url", receiver.URL, "description", "Kept").HasStatus(400).Shows("at least one event type", "Kept")
	admin.Post(path+"/edit", "url", receiver.URL, "event_types", "message.acked").Follow().Shows("message.acked").Lacks("claim.*")
	successor := admin.Post(path+"/rotate", "overlap_window", "PT1H").Shows("both signatures").Copyable()
	admin.Post(path + retry).RedirectsTo(path)
	if again := receiver.Await(2)[1]; again.ID() != request.ID() || !again.SignedWith(successor) {
		t.Error("the redelivery has another id, or lacks the new signature")
	}
	admin.Post(path + "/disable").Follow().Shows("This webhook is disabled")
	admin.Post(path + "/enable").Follow().Lacks("This webhook is disabled")
	admin.Post(path + "/delete").Follow().Shows("No webhooks yet")
	admin.Get("/audit?type=webhook").Lacks("path-secret", secret, successor).
		Shows("webhook.created", "webhook.updated", "webhook.secret_rotated", "webhook.disabled", "webhook.enabled", "webhook.deleted")
}
