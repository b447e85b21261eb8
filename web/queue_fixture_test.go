package web_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// mailArgs shortens the calls of the queue_*_test.go files.
type mailArgs = webtest.Args

// mailroom is a workspace without rate limits, in which alice writes to bob.
type mailroom struct {
	*webtest.Server
	team              *webtest.Workspace
	alice, bob        webtest.Agent
	sender, collector webtest.Client
	admin             webtest.Client
	t                 *testing.T
}

func newMailroom(t *testing.T, via core.Via, options webtest.Options) mailroom {
	server := webtest.Start(t, options)
	team := server.Workspace().Unlimited()
	alice, bob := team.Agent("alice"), team.Agent("bob")
	return mailroom{server, team, alice, bob, alice.Over(via), bob.Over(via), team.Admin.REST(), t}
}

// restMailroom makes the test parallel, and serves it over REST.
func restMailroom(t *testing.T) mailroom {
	t.Parallel()
	return newMailroom(t, core.ViaREST, webtest.Options{})
}

// eachMailroom runs a test in parallel on each transport.
func eachMailroom(t *testing.T, test func(t *testing.T, m mailroom)) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) { test(t, newMailroom(t, via, webtest.Options{})) })
}

// peer starts a second instance, and waits until each knows of the other.
func (m mailroom) peer() *webtest.Server {
	peer := m.Peer()
	webtest.Eventually(m.t, "the instances have met", func() bool { return m.Core.HasPeers() && peer.Core.HasPeers() })
	return peer
}

func mailWith(base, more mailArgs) mailArgs {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func mailToBob(more mailArgs) mailArgs {
	return mailWith(mailArgs{"to": "bob", "payload": "hello"}, more)
}

func mailRef(id string) mailArgs { return mailArgs{"message_id": id} }

func mailReceipt(leased webtest.Response) mailArgs {
	return mailArgs{"message_id": leased.String("message_id"), "lease_id": leased.String("lease_id")}
}

// send has alice write to bob, and returns the message's id.
func (m mailroom) send(more mailArgs) string {
	m.t.Helper()
	return m.sender.Call("send", mailToBob(more)).OK().String("message_id")
}

// takes fails the test unless the client leases exactly these messages, in this order.
func (m mailroom) takes(client webtest.Client, more mailArgs, ids ...string) []webtest.Response {
	m.t.Helper()
	delivery := client.Call("get_pending", mailWith(mailArgs{"max_messages": 100, "lease_seconds": 60}, more)).OK()
	m.lists(delivery, ids...)
	return delivery.Items("messages")
}

// lease has bob lease, for a minute, the one message that waits.
func (m mailroom) lease(id string) mailArgs {
	m.t.Helper()
	return mailReceipt(m.takes(m.collector, nil, id)[0])
}

// next leases the one message that waits for a client, whichever it is.
func (m mailroom) next(client webtest.Client) webtest.Response {
	m.t.Helper()
	messages := client.Call("get_pending", mailArgs{"max_messages": 100}).OK().Items("messages")
	if len(messages) != 1 {
		m.t.Fatalf("%d messages wait, want 1", len(messages))
	}
	return messages[0]
}

func (m mailroom) lists(r webtest.Response, ids ...string) {
	m.t.Helper()
	if got := r.OK().Strings("messages", "message_id"); !slices.Equal(got, ids) {
		m.t.Fatalf("got the messages %v, want %v", got, ids)
	}
}

// inState returns the message as alice reads it, which must be in the state.
func (m mailroom) inState(id, state string) webtest.Response {
	m.t.Helper()
	return m.sender.Call("get_message", mailRef(id)).OK().Has("message.state", state)
}

// in returns the time that the clock will show after d.
func (m mailroom) in(d time.Duration) core.Time { return core.At(m.Clock.Now().Add(d)) }

// boundTo gives an account a credential for one project.
func (m mailroom) boundTo(project, account core.ID) webtest.Agent {
	return m.team.Issue(account, core.IssueInput{ProjectID: project})
}

// recipient returns what list_recipients tells a client of an account.
func (m mailroom) recipient(client webtest.Client, name string) webtest.Response {
	m.t.Helper()
	all := client.Call("list_recipients", nil).OK()
	at := slices.Index(all.Strings("recipients", "friendly_name"), name)
	if at < 0 {
		m.t.Fatalf("%s is not listed in %s", name, all.Body)
	}
	return all.Items("recipients")[at]
}

func (m mailroom) awaitListening(client webtest.Client, want bool) {
	m.t.Helper()
	webtest.Eventually(m.t, "bob starts or stops listening", func() bool {
		return webtest.Get[bool](m.recipient(client, "bob"), "listening") == want
	})
}
