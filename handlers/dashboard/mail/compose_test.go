package mail_test

import (
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func TestAPersonAndAnAgentConverse(t *testing.T) {
	o := open(t)
	form := o.admin.Get("/messages/new?to=bob&template=task").Shows("Add a retry to the uploader", o.bob.AccountID.String()+`" selected`).Lacks("delivery_notice")
	fields := func(subject string) []string {
		return []string{"to", "bob", "template", "task", "subject", subject, "priority", "high", "payload", `{"title": "Ship", "n": 9007199254740993}`, "idempotency_key", keyOf(form)}
	}
	id := idOf(o.admin.Post("/messages", fields("Please")...))
	o.admin.Post("/messages", fields("Please")...).RedirectsTo("/messages/" + id).Follow().Shows("had already been sent")
	o.admin.Post("/messages", fields("Other")...).HasStatus(409).Shows("already submitted with other content").Lacks(keyOf(form))
	o.take().Has("sender.kind", "person").Has("priority", "high").Has("payload.n", raw("9007199254740993"))

	answer := o.bob.REST().Call("send", webtest.Args{"in_reply_to": id, "subject": "Shipped", "payload": webtest.Args{"text": "It is live."}}).OK().String("message_id")
	o.admin.Get("/messages/"+id).Shows("bob to admin@example.com", "It is live.")
	o.admin.Get("/messages?direction=received").Shows("Shipped").Lacks("Please")
	o.admin.Get("/messages?recipient=Admin@example.com").Shows("Shipped").Lacks("Please")
	o.team.SignedIn("other@example.com", core.Admin).Get("/messages?direction=received").Lacks("Shipped")

	o.admin.Post("/messages", "to", "bob", "in_reply_to", answer, "format", "text", "payload", "Say \"thanks\"\r\n123").Follow().Shows("Please", "It is live.")
	o.take().Has("in_reply_to", answer).Has("payload.text", "Say \"thanks\"\n123")
}

func TestARefusedDraftIsKept(t *testing.T) {
	o := open(t)
	draft := func(fields ...string) webtest.Page {
		return o.admin.Post("/messages", append(fields, "subject", "Kept")...).Shows(`value="Kept"`, `role="alert"`)
	}
	draft("to", "bob", "payload", "just words").HasStatus(400).Shows("just words", "aria-invalid")
	draft("to", "bob", "template", "task", "payload", "{}").HasStatus(422).Shows("does not match the template", "title").Lacks("details.errors")
	draft("to", "bob", "template", "task", "format", "text", "payload", "words").Shows("Plain text needs the freeform template")
	draft("to", "bob", "format", "text", "payload", " ").Shows("Payload is required")
	draft("to", "carol", "payload", "1").Shows("No active AI account has that name", "carol")

	o.admin.Post("/messages/new", "fill", "example", "template", "task", "subject", "Kept", "payload", "old words").Shows("Kept", "Add a retry").Lacks("old words")
	o.admin.Post("/messages/new", "payload", "old words").Shows("old words")
	o.admin.Get("/messages").Shows("No messages yet")
}
