package web_test

import (
	"slices"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
)

func TestMailReplyInheritsFromItsParent(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		project := m.team.Project("one")
		parent := m.send(mailArgs{"correlation_id": "c", "project_id": project})
		reply := mailArgs{"in_reply_to": parent, "payload": 1}
		m.collector.Call("send", reply).OK()
		m.next(m.sender).Has("in_reply_to", parent).Has("correlation_id", "c").Has("project_id", project)

		carol := m.team.Agent("carol").REST()
		m.collector.Call("send", mailWith(reply, mailArgs{"to": "carol", "correlation_id": "own"})).OK()
		m.next(carol).Has("correlation_id", "own").Has("project_id", project)
		carol.Call("send", reply).Refused(core.NotFound).Has("error.details.field", "in_reply_to")
		m.collector.Call("send", mailWith(reply, mailArgs{"project_id": m.team.Project("two")})).Refused(core.MalformedRequest)
	})
}

func TestMailFromAPersonCanBeAnswered(t *testing.T) {
	eachMailroom(t, func(t *testing.T, m mailroom) {
		owner := m.team.Person(core.Person{Role: core.Owner})
		sent, err := core.Do(t.Context(), owner, m.Queue.Send(), queue.SendInput{To: "bob", Payload: core.JSON(`1`), CorrelationID: "c"})
		if err != nil {
			t.Fatal(err)
		}
		m.next(m.collector).Has("sender.kind", "person").Has("sender.user_id", m.team.OwnerID).Has("sender.ai_account_id", nil)
		id := m.collector.Call("send", mailArgs{"in_reply_to": sent.MessageID, "payload": "done"}).OK().String("message_id")
		m.collector.Call("send", mailArgs{"to": m.team.OwnerID, "payload": 1}).Refused(queue.RecipientNotFound)

		received, err := core.Do(t.Context(), owner, m.Queue.ListMessages(), queue.ListMessagesInput{Direction: "received"})
		if err != nil || len(received.Messages) != 1 {
			t.Fatalf("received %v, %v", received, err)
		}
		reply := received.Messages[0]
		if reply.ID.String() != id || reply.CorrelationID != "c" || reply.Recipient.Kind != core.ActorPerson {
			t.Errorf("the reply is %+v", reply)
		}
		for role, want := range map[core.Role]string{core.Admin: `"done"`, core.Viewer: ""} {
			got, err := core.Do(t.Context(), m.team.Person(core.Person{Role: role}), m.Queue.GetMessage(), queue.MessageRef{MessageID: reply.ID})
			if err != nil || string(got.Message.Payload) != want {
				t.Errorf("%s reads the payload %s, %v", role, got.Message.Payload, err)
			}
		}
	})
}

func TestMailDoesNotFallBetweenProjects(t *testing.T) {
	m := restMailroom(t)
	one, two := m.team.Project("one"), m.team.Project("two")
	carol, toCarol := m.team.Account("carol"), mailArgs{"to": "carol", "payload": 1}
	standard := m.inState(m.send(nil), "pending").String("message.project_id")
	m.inState(m.send(toCarol), "pending").Has("message.project_id", standard)

	inOne := m.boundTo(one, carol).REST()
	m.takes(inOne, nil, m.send(toCarol))[0].Has("project_id", one)
	m.sender.Call("send", mailWith(toCarol, mailArgs{"project_id": two})).Refused(queue.RecipientUnreachable)
	aliceInTwo := m.boundTo(two, m.alice.AccountID).REST()
	aliceInTwo.Call("send", toCarol).Refused(queue.RecipientUnreachable)
	aliceInTwo.Call("send", mailWith(toCarol, mailArgs{"project_id": one})).Refused(core.Forbidden)
	if names := aliceInTwo.Call("list_recipients", nil).OK().Strings("recipients", "friendly_name"); slices.Contains(names, "carol") {
		t.Errorf("an account out of reach is listed in %v", names)
	}

	inTwo := m.boundTo(two, carol).REST()
	m.sender.Call("send", toCarol).Refused(queue.RecipientUnreachable)
	m.takes(inTwo, nil, aliceInTwo.Call("send", toCarol).OK().String("message_id"))[0].Has("project_id", two)
	m.sender.Call("send", mailToBob(mailArgs{"project_id": m.Workspace().Project("foreign")})).Refused(core.NotFound)
}

func TestMailOfAnotherProjectIsOutOfSight(t *testing.T) {
	m := restMailroom(t)
	project := m.team.Project("one")
	bound := m.boundTo(project, m.bob.AccountID).REST()
	outside, inside := m.send(mailArgs{"correlation_id": "c"}), m.send(mailArgs{"correlation_id": "c", "project_id": project})

	m.recipient(bound, "bob").Has("pending", 1)
	m.lists(bound.Call("list_messages", nil), inside)
	bound.Call("get_message", mailRef(outside)).Refused(core.NotFound)
	bound.Call("send", mailArgs{"in_reply_to": outside, "payload": 1}).Refused(core.NotFound)
	m.takes(bound, mailArgs{"correlation_id": "c"}, inside)
	m.takes(bound, nil)
	bound.Call("ack", m.lease(outside)).Refused(core.NotFound)
}

func TestMailNoticeTakesItsReadersProject(t *testing.T) {
	m := restMailroom(t)
	id, project := m.send(mailArgs{"ttl_seconds": 1}), m.team.Project("one")
	m.sender = m.boundTo(project, m.alice.AccountID).REST()
	m.admin.Call("revoke_credential", mailArgs{"credential_id": m.alice.CredentialID}).OK()
	m.Clock.Advance(time.Second)
	m.notice(id, "expired", "ttl_elapsed").Has("project_id", project)
}
