package web_test

import (
	"slices"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestMailHistoryFollowsScopes(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		sent := m.send(nil)
		m.Clock.Advance(time.Second)
		received := m.collector.Call("send", mailArgs{"to": "alice", "payload": 1}).OK().String("message_id")
		m.lists(m.sender.Call("list_messages", nil), received, sent)

		for _, side := range []struct {
			scope                          core.Scope
			direction, other, seen, unseen string
		}{
			{core.ScopeSend, "sent", "received", sent, received},
			{core.ScopeGetPending, "received", "sent", received, sent},
		} {
			m.lists(m.sender.Call("list_messages", mailArgs{"direction": side.direction}), side.seen)
			narrow := m.team.Issue(m.alice.AccountID, core.IssueInput{Scopes: core.Scopes{side.scope}}).REST()
			m.lists(narrow.Call("list_messages", nil), side.seen)
			narrow.Call("list_messages", mailArgs{"direction": side.other}).Refused(core.ScopeInsufficient)
			narrow.Call("get_message", mailRef(side.seen)).OK()
			narrow.Call("get_message", mailRef(side.unseen)).Refused(core.NotFound)
		}
		carol := m.team.Agent("carol").REST()
		m.lists(carol.Call("list_messages", mailArgs{"sender_id": m.alice.AccountID}))
		carol.Call("get_message", mailRef(sent)).Refused(core.NotFound)
		m.takes(m.collector, nil, sent)[0].Has("attempt", 1)
	})
}

func TestMailHistoryFilters(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		ids := m.oneInEachState()
		for state, id := range ids {
			m.lists(m.collector.Call("list_messages", mailArgs{"state": state}).Has("messages.0.state", state), id)
		}
		reply := m.send(mailArgs{"to": "alice", "in_reply_to": ids["acked"], "correlation_id": "c"})
		m.lists(m.sender.Call("list_messages", mailArgs{"correlation_id": "c"}), reply)
		m.lists(m.sender.Call("list_messages", mailArgs{"in_reply_to": ids["acked"]}), reply)
		m.lists(m.sender.Call("list_messages", mailArgs{"sender_id": m.alice.AccountID, "recipient_id": m.alice.AccountID}), reply)
	})
}

// mailPages reads a list two rows at a time, and returns one field of each row.
func mailPages(client webtest.Client, operation, list, field string) (values []string) {
	for args := (mailArgs{"limit": 2}); args["cursor"] != ""; {
		page := client.Call(operation, args).OK()
		values, args["cursor"] = append(values, page.Strings(list, field)...), page.String("next_cursor")
	}
	return values
}

func TestMailHistoryPagesNewestFirst(t *testing.T) {
	eachMailroom(t, func(t *testing.T, m mailroom) {
		var want []string
		for i := range 9 {
			m.Clock.Advance(time.Millisecond)
			from, to := []webtest.Client{m.sender, m.collector}[i%2], []string{"alice", "bob", "bob"}[i%3]
			if id := from.Call("send", mailArgs{"to": to, "payload": i}).OK().String("message_id"); i%2 == 0 || to == "alice" {
				want = slices.Insert(want, 0, id)
			}
		}
		if got := mailPages(m.sender, "list_messages", "messages", "message_id"); !slices.Equal(got, want) {
			t.Errorf("paged through %v, want %v", got, want)
		}
	})
}

func TestMailRecipientsAreListed(t *testing.T) {
	eachMailroom(t, func(t *testing.T, m mailroom) {
		m.admin.Call("create_ai_account", mailArgs{"friendly_name": "carol", "description": "Reviews code."}).OK()
		m.admin.Call("revoke_ai_account", mailArgs{"ai_account_id": m.team.Account("gone")}).OK()
		m.Workspace().Account("stranger")
		names := mailPages(m.sender, "list_recipients", "recipients", "friendly_name")
		if len(names) != 4 || slices.Contains(names, "gone") || slices.Contains(names, "stranger") {
			t.Errorf("listed %v, want the administrator, alice, bob and carol", names)
		}
		m.recipient(m.sender, "carol").Has("description", "Reviews code.").Has("last_seen_at", nil).Has("listening", false)

		m.lease(m.send(nil))
		m.send(nil)
		m.send(mailArgs{"delay_seconds": 100})
		m.recipient(m.sender, "bob").Has("pending", 1).Has("ai_account_id", m.bob.AccountID)
	})
}

func TestMailListenersShowOnEveryInstance(t *testing.T) {
	m := restMailroom(t)
	remote := m.alice.At(m.Peer().Endpoint).REST()
	stream := m.bob.Listen("")
	m.awaitListening(remote, true)
	webtest.Eventually(t, "bob has been seen", func() bool { return m.recipient(remote, "bob").String("last_seen_at") != "" })
	stream.Close()
	m.awaitListening(m.sender, false)
	m.Clock.Advance(time.Minute)
	m.awaitListening(remote, false)
}
