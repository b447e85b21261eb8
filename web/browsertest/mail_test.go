//go:build browser

package browsertest_test

import (
	"strings"
	"testing"
	"time"

	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestMessagesAndTemplates(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace().Unlimited()
	planner, builder := w.Agent("planner").REST(), w.Agent("builder").REST()
	b := browsertest.OpenAs(t, w.Owner()).Go("/messages").Sees("No messages yet").Inspect("messages-empty")

	b.Click("Compose").Fill("To", "builder").Fill("Subject", "Retry the uploader").Fill("Template", "task").
		Click("Fill in its example").Inspect("compose").Click("Send").Sees("The message was sent.")
	task := builder.Call("get_pending", nil).OK().Items("messages")[0]
	id := task.String("message_id")
	builder.Call("nack", webtest.Args{"message_id": id, "lease_id": task.String("lease_id"), "reason": "The disk is full."}).OK()
	builder.Call("send", webtest.Args{"in_reply_to": id, "payload": webtest.Args{"text": "Which branch should I use?"}}).OK()
	b.Awaits("Which branch should I use?").Fill("Text", "Use main.").Click("Send reply").Sees("Use main.")
	b.Go("/messages/" + id).Inspect("message")

	for _, subject := range []string{"Review the schema", strings.Repeat("A long subject ", 12)} {
		planner.Call("send", webtest.Args{"to": "builder", "subject": subject, "correlation_id": "release-12", "payload": 1, "ttl_seconds": 1}).OK()
	}
	s.Clock.Advance(time.Minute)
	b.Go("/messages").Inspect("messages").Click("Expired").Press("Select Review the schema").Click("Retry selected").Sees("Retried 1 of 1 message.")
	b.Press("Select all").Press("Discard selected").Click("Discard selected").Sees("Discarded 1 of 1 message.", "No messages match")

	b.Go("/templates").Inspect("templates").Click("Publish a template").Fill("Name", "deploy").Fill("Example", "{}").
		Click("Publish").Sees("Example does not match the schema").Inspect("template-publish")
	b.Fill("Example", `{"title": "Staging"}`).Click("Publish").Click("Check").Sees("The payload matches.").Inspect("template")
}
