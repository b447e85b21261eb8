package web_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestMailCrossesTransportsUnchanged(t *testing.T) {
	t.Parallel()
	payload := json.RawMessage(`{"z":9007199254740993,"a":"nul \u0000 <😀> \ud83d\ude00","n":1.10,"e":1E30}`)
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		m := newMailroom(t, via, webtest.Options{})
		m.collector = m.bob.Over(map[core.Via]core.Via{core.ViaREST: core.ViaMCP, core.ViaMCP: core.ViaREST}[via])
		stream := m.bob.Listen("")
		stream.Expect("inbox").Has("pending", 0)

		id := m.send(mailArgs{"payload": payload})
		stream.Expect("inbox").Has("reason", "available").Has("newest.message_id", id)
		leased := m.next(m.collector).Has("message_id", id)
		m.collector.Call("ack", mailReceipt(leased)).OK().Has("message_id", id).Has("state", "acked")
		for _, got := range []json.RawMessage{leased.JSON("payload"), m.inState(id, "acked").JSON("message.payload")} {
			if string(got) != string(payload) {
				t.Errorf("the payload came back as %s", got)
			}
		}
	})
}

func TestMailCarriesAnyJSON(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		for _, text := range []string{`null`, `false`, `0`, `""`, `[]`, `{}`} {
			m.send(mailArgs{"payload": json.RawMessage(text)})
			m.next(m.collector).Has("payload", json.RawMessage(text))
		}
	})
}

func TestMailArrivesWithItsHeader(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		id := m.send(mailArgs{"to": " BOB ", "subject": "Hi", "priority": "HIGH", "correlation_id": "c-1"})
		m.takes(m.collector, nil, id)[0].
			Has("sender", queue.Party{AccountID: m.alice.AccountID, FriendlyName: "alice", Kind: core.ActorAgent}).
			Has("template", "freeform").Has("subject", "Hi").Has("priority", "high").Has("correlation_id", "c-1").
			Has("in_reply_to", nil).Has("attempt", 1).Has("sent_at", m.in(0)).Has("lease_expires_at", m.in(time.Minute))

		id = m.send(mailArgs{"to": m.bob.AccountID})
		m.takes(m.collector, nil, id)[0].Has("priority", "normal").Has("subject", nil).Has("correlation_id", nil)
	})
}

func TestMailNeedsARecipientInItsWorkspace(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		stranger := m.Workspace().Agent("carol")
		for _, to := range []string{"carol", stranger.AccountID.String()} {
			m.sender.Call("send", mailToBob(mailArgs{"to": to})).Refused(queue.RecipientNotFound).Has("error.details.field", "to")
		}
		m.sender.Call("send", mailArgs{"payload": 1}).Refused(core.MalformedRequest).Has("error.details.field", "to")

		carol := m.team.Agent("carol")
		m.takes(carol.REST(), nil, m.send(mailArgs{"to": "carol"}))
		m.takes(stranger.REST(), nil)
	})
}

func TestMailKeyReplaysOrConflicts(t *testing.T) {
	m := restMailroom(t)
	first := mailToBob(mailArgs{"idempotency_key": "k", "payload": json.RawMessage(`{"a":1,"b":"é"}`)})
	m.sender.Call("send", mailWith(first, mailArgs{"to": "nobody"})).Refused(queue.RecipientNotFound)
	id := m.sender.Call("send", first).HasStatus(http.StatusCreated).Has("replayed", false).String("message_id")

	m.sender.Call("send", first).HasStatus(http.StatusOK).Has("replayed", true).Has("message_id", id)
	m.alice.MCP().Call("send", mailWith(first, mailArgs{"payload": json.RawMessage(`{"b":"\u00e9","a":1}`)})).OK().Has("message_id", id)
	m.team.Issue(m.alice.AccountID, core.IssueInput{}).REST().Call("send", first).OK().Has("message_id", id)
	for name, value := range (mailArgs{
		"to": "alice", "payload": 2, "subject": "s", "priority": "low", "correlation_id": "c",
		"in_reply_to": id, "delay_seconds": 1, "ttl_seconds": 1, "template": "task",
	}) {
		m.sender.Call("send", mailWith(first, mailArgs{name: value})).Refused(core.IdempotencyConflict)
	}

	byAnother := m.collector.Call("send", first).HasStatus(http.StatusCreated).String("message_id")
	m.takes(m.collector, nil, id, byAnother, m.send(mailWith(first, mailArgs{"project_id": m.team.Project("other")})))
}

func TestMailReplayOutlivesItsRecipientAndItsMessage(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		keyed := mailArgs{"idempotency_key": "k"}
		id := m.send(keyed)
		m.admin.Call("revoke_ai_account", mailArgs{"ai_account_id": m.bob.AccountID}).OK()
		m.sender.Call("send", mailToBob(keyed)).OK().Has("replayed", true).Has("message_id", id)
		m.admin.Call("discard_message", mailRef(id)).OK()
		m.sender.Call("send", mailToBob(keyed)).OK().Has("replayed", true).Has("message_id", id)
	})
}

func TestMailKeyRacedOnTwoInstancesStoresOneMessage(t *testing.T) {
	m := restMailroom(t)
	clients := []webtest.Client{m.sender, m.alice.At(m.Peer().Endpoint).REST()}
	for _, key := range strings.Fields("a b c d e") {
		replies := make([]webtest.Response, 12)
		var racing sync.WaitGroup
		for i := range replies {
			racing.Go(func() { replies[i] = clients[i%2].Call("send", mailToBob(mailArgs{"idempotency_key": key})) })
		}
		racing.Wait()
		id, created := m.next(m.collector).String("message_id"), 0
		for _, reply := range replies {
			if reply.OK().Has("message_id", id).Status == http.StatusCreated {
				created++
			}
		}
		if created != 1 {
			t.Fatalf("%d calls created the message", created)
		}
	}
}

func mailBatch(items ...mailArgs) mailArgs {
	for i := range items {
		items[i] = mailToBob(items[i])
	}
	return mailArgs{"messages": items}
}

func TestMailBatchIsAllOrNothing(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		used := m.send(mailArgs{"idempotency_key": "used"})
		for _, bad := range []struct {
			item  mailArgs
			code  core.Code
			field string
		}{
			{mailArgs{"to": "nobody"}, queue.RecipientNotFound, "to"},
			{mailArgs{"template": "task"}, queue.PayloadInvalid, "payload"},
			{mailArgs{"template": "nothing"}, queue.TemplateNotFound, "template"},
			{mailArgs{"idempotency_key": "used", "payload": 2}, core.IdempotencyConflict, "idempotency_key"},
			{mailArgs{"idempotency_key": "new", "payload": 2}, core.IdempotencyConflict, "idempotency_key"},
		} {
			m.sender.Call("send_batch", mailBatch(mailArgs{"idempotency_key": "new"}, bad.item, nil)).
				Refused(bad.code).Has("error.details.field", "messages[1]."+bad.field)
		}
		m.takes(m.collector, nil, used)
	})
}

func TestMailBatchReplaysItemByItem(t *testing.T) {
	m := restMailroom(t)
	old, fresh := mailArgs{"idempotency_key": "old"}, mailArgs{"idempotency_key": "fresh"}
	oldID := m.send(old)
	sent := m.sender.Call("send_batch", mailBatch(fresh, old, fresh, old)).HasStatus(http.StatusCreated).
		Has("messages.0.replayed", false).Has("messages.1.replayed", true).Has("messages.2.replayed", true)
	freshID := sent.String("messages.0.message_id")
	m.lists(sent, freshID, oldID, freshID, oldID)
	m.lists(m.sender.Call("send_batch", mailBatch(old, fresh)).HasStatus(http.StatusOK), oldID, freshID)
	m.takes(m.collector, nil, oldID, freshID)
}

func TestMailToAFullInboxIsRefusedUntilItDrains(t *testing.T) {
	t.Parallel()
	m := newMailroom(t, core.ViaREST, webtest.Options{Queue: queue.Config{InboxBytes: 10_000}})
	large := mailArgs{"payload": strings.Repeat("x", 4000)}
	keyed := mailWith(large, mailArgs{"idempotency_key": "k"})
	m.sender.Call("send_batch", mailBatch(large, large, large)).Refused(queue.InboxFull)
	first, second := m.send(keyed), m.send(large)
	m.sender.Call("send", mailToBob(large)).Refused(queue.InboxFull)
	m.sender.Call("send", mailToBob(keyed)).OK().Has("message_id", first)
	m.send(mailWith(large, mailArgs{"to": "alice"}))

	leased := m.takes(m.collector, nil, first, second)
	m.sender.Call("send", mailToBob(large)).Refused(queue.InboxFull)
	m.collector.Call("ack", mailReceipt(leased[0])).OK()
	webtest.Eventually(t, "there is room", func() bool { return !m.sender.Call("send", mailToBob(large)).Failed })
}
