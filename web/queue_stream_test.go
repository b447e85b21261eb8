package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

// listen opens a stream, and reads past its first event.
func (m mailroom) listen(agent webtest.Agent) *webtest.Stream {
	m.t.Helper()
	stream := agent.Listen("")
	stream.Expect("inbox").Has("reason", "connected")
	return stream
}

// connect returns the first event of a stream, and hangs up.
func (m mailroom) connect(agent webtest.Agent, cursor string) webtest.Event {
	m.t.Helper()
	stream := agent.Listen(cursor)
	defer stream.Close()
	event := stream.Expect("inbox")
	if event.Has("reason", "connected"); event.ID == "" || strings.HasPrefix(event.ID, "-") {
		m.t.Fatalf("the cursor is %q", event.ID)
	}
	return event
}

func (m mailroom) hears(stream *webtest.Stream, reason string, pending int) webtest.Event {
	m.t.Helper()
	event := stream.Expect("inbox")
	event.Has("reason", reason).Has("pending", pending)
	return event
}

func TestMailStreamDescribesTheInboxAtOnce(t *testing.T) {
	m := restMailroom(t)
	m.connect(m.bob, "").Has("pending", 0).Has("changed_since_cursor", true).Has("newest", nil).Has("oldest_pending_at", nil)

	first, oldest := m.send(mailArgs{"priority": "high"}), m.in(0)
	m.Clock.Advance(time.Second)
	newest := m.send(mailArgs{"subject": "two\nlines", "priority": "low", "correlation_id": "c", "payload": "secret"})
	event := m.connect(m.bob, "").Has("pending", 2).Has("oldest_pending_at", oldest).
		Has("newest.message_id", newest).Has("newest.sender.friendly_name", "alice").Has("newest.template", "freeform").
		Has("newest.subject", "two\nlines").Has("newest.priority", "low").Has("newest.correlation_id", "c")
	if strings.Contains(string(event.Body), "secret") {
		t.Errorf("the event holds the payload: %s", event.Body)
	}
	m.takes(m.collector, nil, first, newest)
}

func TestMailStreamCursorTellsWhatIsNew(t *testing.T) {
	m := restMailroom(t)
	empty := m.connect(m.bob, "").ID
	id := m.send(nil)
	told := m.connect(m.bob, empty)
	told.Has("changed_since_cursor", true)
	m.connect(m.bob.At(m.Peer().Endpoint), told.ID).Has("changed_since_cursor", false).Has("pending", 1)

	m.lease(id)
	m.connect(m.bob, told.ID).Has("changed_since_cursor", false).Has("pending", 0)
	m.Clock.Advance(time.Minute)
	returned := m.connect(m.bob, told.ID)
	if returned.Has("changed_since_cursor", true); returned.ID == told.ID {
		t.Error("the cursor did not move when the lease ran out")
	}

	m.send(mailArgs{"to": "alice"})
	inbox, _, _ := strings.Cut(returned.ID, "-")
	for _, unknown := range []string{"nonsense", "é", strings.Repeat("9", 3000), inbox + "-999999-9", m.connect(m.alice, "").ID} {
		m.connect(m.bob, unknown).Has("changed_since_cursor", true)
	}
}

func TestMailStreamWakesWheneverMailBecomesLeasable(t *testing.T) {
	t.Parallel()
	for name, instance := range map[string]func(mailroom) *webtest.Server{
		"same instance":    func(m mailroom) *webtest.Server { return m.Server },
		"another instance": mailroom.peer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// With no keep-alive to fall back on, only a wake can bring an event.
			m := newMailroom(t, core.ViaREST, webtest.Options{Queue: queue.Config{KeepAlive: time.Hour}})
			listener := m.bob.At(instance(m).Endpoint)
			streams := []*webtest.Stream{m.listen(listener), m.listen(listener)}
			allHear := func(reason string, pending int) {
				t.Helper()
				for _, stream := range streams {
					m.hears(stream, reason, pending)
				}
			}

			id := m.send(mailArgs{"delay_seconds": 5, "ttl_seconds": 1000})
			m.Clock.Advance(5 * time.Second)
			allHear("available", 1)
			for _, delay := range []int{0, 30} {
				receipt := m.lease(id)
				allHear("drained", 0)
				m.collector.Call("nack", mailWith(receipt, mailArgs{"delay_seconds": delay})).OK()
				m.Clock.Advance(30 * time.Second)
				allHear("available", 1)
			}
			m.lease(id)
			allHear("drained", 0)
			m.Clock.Advance(time.Minute)
			allHear("available", 1)
			m.Clock.Advance(time.Hour)
			allHear("drained", 0)
			m.admin.Call("retry_message", mailRef(id)).OK()
			allHear("available", 1)
			m.send(nil)
			allHear("available", 2)
			m.admin.Call("cancel_message", mailRef(id)).OK()
			allHear("drained", 1)
		})
	}
}

func TestMailStreamDrainsWhenALateAckTakesTheMessage(t *testing.T) {
	t.Parallel()
	m := newMailroom(t, core.ViaREST, webtest.Options{Queue: queue.Config{KeepAlive: time.Hour}})
	receipt := m.lease(m.send(nil))
	stream := m.listen(m.bob)
	m.Clock.Advance(time.Minute)
	m.hears(stream, "available", 1)
	m.collector.Call("ack", receipt).OK()
	m.hears(stream, "drained", 0)
}

func TestMailStreamKeepsToItsProject(t *testing.T) {
	m := restMailroom(t)
	project := m.team.Project("one")
	bound, whole := m.listen(m.boundTo(project, m.bob.AccountID)), m.listen(m.bob)
	m.send(nil)
	m.hears(whole, "available", 1)
	id := m.send(mailArgs{"project_id": project})
	m.hears(bound, "available", 1).Has("newest.message_id", id)
}

func TestMailStreamKeepsAliveThenAsksToReconnect(t *testing.T) {
	t.Parallel()
	m := newMailroom(t, core.ViaREST, webtest.Options{Queue: queue.Config{KeepAlive: 10 * time.Millisecond}})
	m.send(nil)
	stream := m.listen(m.bob)
	for range 3 {
		if event, open := stream.Next(); !open || event.Name != "" {
			t.Fatalf("want a keep-alive, got %q %s", event.Name, event.Body)
		}
	}
	m.Stop()
	stream.Expect("reconnect")
	if _, open := stream.Next(); open {
		t.Error("the stream went on after reconnect")
	}
}

func TestMailStreamEndsAtItsLifetimeAndIgnoresKitParameters(t *testing.T) {
	t.Parallel()
	m := newMailroom(t, core.ViaREST, webtest.Options{Queue: queue.Config{StreamLifetime: 20 * time.Millisecond}})
	whole := m.bob.Do(http.MethodGet, "/v1/messages/events?client=zcode&kit_version=1.15.0&components=claim%3A1.4.0%2Cwake%3A1.6.0", "")
	body := string(whole.HasStatus(http.StatusOK).Body)
	if !strings.Contains(body, "event: inbox\n") || !strings.Contains(body, "event: reconnect\n") || !strings.HasSuffix(body, "\n\n") {
		t.Errorf("the stream was %q", body)
	}
}

func TestMailStreamClosesBeforeTellingARevokedCredential(t *testing.T) {
	m := restMailroom(t)
	stream := m.listen(m.bob)
	m.admin.Call("revoke_credential", mailArgs{"credential_id": m.bob.CredentialID}).OK()
	m.send(nil)
	stream.Expect("closed").Has("reason", core.Unauthenticated.Name)
	if _, open := stream.Next(); open {
		t.Error("the stream went on after closed")
	}
	m.bob.Listen("").Refused(core.Unauthenticated)
}

func TestMailStreamClosesWhenItsCredentialExpires(t *testing.T) {
	t.Parallel()
	m := newMailroom(t, core.ViaREST, webtest.Options{Queue: queue.Config{KeepAlive: 10 * time.Millisecond}})
	stream := m.listen(m.team.Issue(m.bob.AccountID, core.IssueInput{ExpiresAt: m.in(time.Hour)}))
	m.Clock.Advance(time.Hour)
	stream.Expect("closed")
}
