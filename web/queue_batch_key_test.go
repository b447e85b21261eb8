package web_test

import (
	"net/http"
	"testing"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestABatchsOwnKeyCoversItsMessages(t *testing.T) {
	t.Parallel()
	w := webtest.Start(t, webtest.Options{}).Workspace()
	alice, bob := w.Agent("alice").REST(), w.Agent("bob").REST()
	batch := func(payloads ...int) webtest.Response {
		var messages []webtest.Args
		for _, payload := range payloads {
			messages = append(messages, webtest.Args{"to": "bob", "payload": payload})
		}
		return alice.Call("send_batch", webtest.Args{"messages": messages, "idempotency_key": "k"})
	}
	first := batch(1, 2).HasStatus(http.StatusCreated)
	batch(1, 2).HasStatus(http.StatusOK).Has("messages.1.message_id", first.String("messages.1.message_id"))
	batch(1, 3).Refused(core.IdempotencyConflict)
	batch(1, 2, 3).Refused(core.IdempotencyConflict)
	if got := bob.Call("get_pending", nil).OK().Items("messages"); len(got) != 2 {
		t.Errorf("%d messages arrived, want 2", len(got))
	}
}

func TestARefusedBatchCostsOneTokenAndAForeignProjectNone(t *testing.T) {
	t.Parallel()
	w := webtest.Start(t, webtest.Options{}).Workspace()
	alice := w.Issue(w.Account("alice"), core.IssueInput{ProjectID: w.Project("mine")}).REST()
	const remaining = "X-RateLimit-Remaining-Credential"
	good := webtest.Args{"to": "alice", "payload": 1}
	foreign := webtest.Args{"to": "alice", "payload": 1, "project_id": w.Project("theirs")}

	alice.Call("send", foreign).Refused(core.Forbidden).HasHeader(remaining, "200")
	alice.Call("send_batch", webtest.Args{"messages": []webtest.Args{good, foreign}}).
		Refused(core.Forbidden).Has("error.details.field", "messages[1].project_id").HasHeader(remaining, "200")
	alice.Call("send_batch", webtest.Args{"messages": []webtest.Args{good, good, {"to": "nobody", "payload": 1}}}).
		Refused(queue.RecipientNotFound).HasHeader(remaining, "199")
}
