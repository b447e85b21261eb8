package web_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestMailIsDeliveredByPriorityThenInOrder(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		var items []mailArgs
		priorities := []string{"low", "normal", "high"}
		for i := range 60 {
			items = append(items, mailArgs{"priority": priorities[i%3]})
		}
		var byPriority [3][]string
		for i, id := range m.sender.Call("send_batch", mailBatch(items...)).OK().Strings("messages", "message_id") {
			byPriority[i%3] = append(byPriority[i%3], id)
		}
		want := slices.Concat(byPriority[2], byPriority[1], byPriority[0])
		m.takes(m.collector, mailArgs{"max_messages": 25}, want[:25]...)
		m.Clock.Advance(time.Minute)
		m.takes(m.collector, nil, want...)
	})
}

func TestMailDefaultsSuitTheTransport(t *testing.T) {
	m := restMailroom(t)
	ids := m.sender.Call("send_batch", mailBatch(make([]mailArgs, 12)...)).OK().Strings("messages", "message_id")
	m.lists(m.bob.MCP().Call("get_pending", nil).Has("messages.0.lease_expires_at", m.in(30*time.Minute)), ids[0])
	m.lists(m.collector.Call("get_pending", nil).Has("messages.0.lease_expires_at", m.in(5*time.Minute)).
		Has("now", m.in(0)).Has("acked", []string{}).Has("not_held", []string{}), ids[1:11]...)
}

func TestMailCanBeTakenByConversation(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		plain, other, wanted := m.send(nil), m.send(mailArgs{"correlation_id": "ab"}), m.send(mailArgs{"correlation_id": "a"})
		m.takes(m.collector, mailArgs{"correlation_id": "a"}, wanted)
		m.takes(m.collector, nil, plain, other)
	})
}

func TestMailWaitsOutItsDelay(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		id := m.send(mailArgs{"delay_seconds": 10})
		m.inState(id, "pending").Has("message.available_at", m.in(10*time.Second)).Has("message.expires_at", nil)
		m.Clock.Advance(10*time.Second - time.Millisecond)
		m.takes(m.collector, nil)
		m.Clock.Advance(time.Millisecond)
		m.lease(id)
		m.sender.Call("send", mailToBob(mailArgs{"delay_seconds": 10, "ttl_seconds": 10})).Refused(core.MalformedRequest)
	})
}

func TestMailLeaseIsExclusiveUntilItRunsOut(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		id := m.send(nil)
		stale := m.lease(id)
		m.Clock.Advance(time.Minute - time.Millisecond)
		m.takes(m.collector, nil)
		m.inState(id, "leased").Has("message.attempts.0.outcome", "leased")
		m.Clock.Advance(time.Millisecond)
		current := mailReceipt(m.takes(m.collector, nil, id)[0].Has("attempt", 2))

		m.collector.Call("ack", stale).Refused(queue.LeaseNotHeld)
		m.collector.Call("nack", stale).Refused(queue.LeaseNotHeld)
		m.collector.Call("extend_lease", mailWith(stale, mailArgs{"lease_seconds": 60})).Refused(queue.LeaseNotHeld)
		m.collector.Call("ack", current).OK()
		m.collector.Call("ack", current).OK().Has("state", "acked")
		m.collector.Call("ack", stale).Refused(queue.LeaseNotHeld)
		m.Clock.Advance(time.Hour)
		m.takes(m.collector, nil)
		m.inState(id, "acked").Has("message.attempt", 2).
			Has("message.attempts.0.outcome", "lease_expired").Has("message.attempts.1.outcome", "acked")
	})
}

func TestMailLateAckCountsIfNobodyLeasedSince(t *testing.T) {
	eachMailroom(t, func(t *testing.T, m mailroom) {
		id := m.send(nil)
		receipt := m.lease(id)
		m.Clock.Advance(61 * time.Second)
		m.inState(id, "pending")
		m.collector.Call("extend_lease", mailWith(receipt, mailArgs{"lease_seconds": 60})).Refused(queue.LeaseNotHeld)
		m.lists(m.collector.Call("get_pending", mailArgs{"ack": []mailArgs{receipt}}).Has("acked", []string{id}))
		if got := m.inState(id, "acked").Strings("message.attempts", "outcome"); !slices.Equal(got, []string{"acked"}) {
			t.Errorf("the attempts ended as %v", got)
		}
	})
}

func TestMailIsSettledOnlyByTheHoldersLineage(t *testing.T) {
	m := restMailroom(t)
	receipt := m.lease(m.send(nil))
	sibling := m.team.Issue(m.bob.AccountID, core.IssueInput{}).REST()
	for _, operation := range []string{"ack", "nack"} {
		sibling.Call(operation, receipt).Refused(queue.LeaseNotHeld)
		m.sender.Call(operation, receipt).Refused(queue.LeaseNotHeld)
		m.team.Agent("other-"+operation).REST().Call(operation, receipt).Refused(core.NotFound)
	}

	rotated := m.admin.Call("rotate_credential", mailArgs{"credential_id": m.bob.CredentialID, "overlap_window": "PT1S"}).OK()
	m.Clock.Advance(31 * time.Second)
	successor := m.Client(core.ViaMCP, rotated.String("plaintext"))
	successor.Call("extend_lease", mailWith(receipt, mailArgs{"lease_seconds": 60})).OK()
	successor.Call("ack", receipt).OK()
	sibling.Call("ack", receipt).Refused(queue.LeaseNotHeld)
}

func TestMailNackedReturnsAfterItsDelay(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		id := m.send(nil)
		receipt := m.lease(id)
		m.collector.Call("nack", mailWith(receipt, mailArgs{"reason": "busy"})).OK().
			Has("state", "pending").Has("available_at", m.in(30*time.Second))
		m.collector.Call("nack", receipt).Refused(queue.NackRateLimited)
		m.collector.Call("ack", receipt).Refused(queue.LeaseNotHeld)
		m.takes(m.collector, nil)
		m.Clock.Advance(30 * time.Second)
		m.collector.Call("nack", mailWith(m.lease(id), mailArgs{"delay_seconds": 0})).OK().Has("available_at", m.in(0))
		m.takes(m.collector, nil, id)[0].Has("attempt", 3)
		m.inState(id, "leased").Has("message.attempts.0.outcome", "nacked").Has("message.attempts.0.reason", "busy")
	})
}

func TestMailLeaseExtendsFromNowUpToTwelveHours(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		id := m.send(nil)
		receipt, end := m.lease(id), m.in(12*time.Hour)
		extend := func(seconds int) webtest.Response {
			return m.collector.Call("extend_lease", mailWith(receipt, mailArgs{"lease_seconds": seconds}))
		}
		extend(10).OK().Has("lease_expires_at", m.in(time.Minute))
		m.Clock.Advance(10 * time.Second)
		for range 12 {
			extend(3600).OK().Has("lease_expires_at", m.in(time.Hour))
			m.Clock.Advance(59 * time.Minute)
			m.takes(m.collector, nil)
		}
		extend(3600).OK().Has("lease_expires_at", end)
		m.Clock.Advance(12 * time.Minute)
		m.lease(id)
	})
}

func TestMailAcksInBulkSayWhichWereHeld(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		a, b, c := m.send(nil), m.send(nil), m.send(nil)
		leased := m.takes(m.collector, nil, a, b, c)
		wrong := mailWith(mailReceipt(leased[0]), mailRef(c))
		m.collector.Call("ack_batch", mailArgs{"ack": []mailArgs{mailReceipt(leased[0]), wrong}}).OK().
			Has("acked", []string{a}).Has("not_held", []string{c})

		d, acks := m.send(nil), mailArgs{"ack": []mailArgs{mailReceipt(leased[0]), mailReceipt(leased[1]), wrong}}
		m.team.Issue(m.bob.AccountID, core.IssueInput{Scopes: core.Scopes{core.ScopeGetPending}}).REST().
			Call("get_pending", acks).Refused(core.ScopeInsufficient)
		m.lists(m.collector.Call("get_pending", acks).Has("acked", []string{a, b}).Has("not_held", []string{c}), d)

		// A wrong receipt must not hide the message that it names.
		m.Clock.Advance(time.Minute)
		m.takes(m.collector, mailArgs{"ack": []mailArgs{wrong}, "max_messages": 1}, c)
	})
}

func TestMailReplyIsCappedByBytesBeforeLeasing(t *testing.T) {
	m := restMailroom(t)
	sized := func(kib int) mailArgs { return mailArgs{"payload": strings.Repeat("x", kib<<10)} }
	a, b, c, huge := m.send(sized(25)), m.send(sized(25)), m.send(sized(25)), m.send(sized(200))
	overMCP := m.bob.MCP()
	m.takes(overMCP, nil, a, b)
	m.inState(c, "pending").Has("message.attempt", 0)
	m.takes(overMCP, nil, c)
	m.takes(overMCP, nil, huge)
	m.Clock.Advance(time.Minute)
	m.takes(m.collector, nil, a, b, c, huge)
}
