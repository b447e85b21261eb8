//go:build browser

package browsertest_test

import (
	"net/http"
	"strings"
	"testing"

	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestAWebhookFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	owner := webtest.Start(t, webtest.LoopbackWebhooks).Workspace().Owner()
	receiver := webtest.Receive(t)
	receiver.AnswerWith(http.StatusServiceUnavailable, "Down for maintenance.")

	b := browsertest.OpenAs(t, owner).Go("/webhooks").Sees("No webhooks yet").Inspect("webhooks-empty").Click("New webhook")
	b.Fill("URL", receiver.URL).Fill("Description", "Pages whoever is on call").Press("message.dead").Inspect("webhook-new").Click("Create webhook")
	secret := b.Inspect("webhook-secret").Text("[data-copy-source]")
	path := b.Click("Done").Click("Send a test").Path()
	if !receiver.Await(1)[0].SignedWith(secret) {
		t.Error("the secret on the page does not verify the test event")
	}
	webtest.Eventually(t, "the answer is recorded", func() bool { return strings.Contains(owner.Get(path).HTML, "maintenance") })
	b.Go(path).Sees("Failing").Inspect("webhook").Press("webhook.test").Sees("Down for maintenance.").Inspect("webhook-delivery").Press("Close")
	b.Click("Redeliver").Press("Rotate secret").Click("Rotate secret").Sees("both signatures")
	b.Go("/webhooks").Inspect("webhooks").Go(path).Press("Delete").Click("Delete").Sees("No webhooks yet")
}
