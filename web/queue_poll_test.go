package web_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// poll starts a long poll by bob, and returns once it waits.
func (m mailroom) poll(client webtest.Client) (result func() webtest.Response) {
	done := make(chan webtest.Response, 1)
	go func() {
		defer close(done)
		done <- client.Call("get_pending", mailArgs{"wait": 20})
	}()
	m.awaitListening(m.sender, true)
	return func() webtest.Response { return <-done }
}

func TestMailPollEndsEmptyAtItsDeadline(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) { m.takes(m.collector, mailArgs{"wait": 0.05}) })
}

func TestMailPollIsWoken(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		result := m.poll(m.collector)
		id := m.send(nil)
		m.lists(result(), id)

		id = m.send(mailArgs{"delay_seconds": 5})
		result = m.poll(m.collector)
		m.Clock.Advance(5 * time.Second)
		m.lists(result(), id)
	})
}

func TestMailPollIsWokenFromAnotherInstance(t *testing.T) {
	m := restMailroom(t)
	remote := m.alice.At(m.peer().Endpoint).REST()
	result := m.poll(m.collector)
	id := remote.Call("send", mailToBob(nil)).OK().String("message_id")
	m.lists(result(), id)
}

func TestMailPollFindsMailWhoseWakeWasLost(t *testing.T) {
	t.Parallel()
	m := newMailroom(t, core.ViaREST, webtest.Options{NoLoops: true})
	remote := m.alice.At(m.Peer().Endpoint).REST()
	result := m.poll(m.collector)
	id := remote.Call("send", mailToBob(nil)).OK().String("message_id")
	m.lists(result(), id)
}

func TestMailPollAbandonedLeasesNothing(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]webtest.Request{
		"rest": {Path: "/v1/messages/get-pending", Body: `{"wait":20}`},
		"mcp": {
			Path: "/mcp", Header: http.Header{"Accept": {"application/json, text/event-stream"}},
			Body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_pending","arguments":{"wait":20}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := restMailroom(t)
			request.Method, request.Credential = http.MethodPost, m.bob.Credential
			ctx, hangUp := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			go func() {
				_, err := m.Try(ctx, request)
				ended <- err
			}()
			m.awaitListening(m.sender, true)
			hangUp()
			if <-ended == nil {
				t.Fatal("the poll was answered")
			}
			// Sent at once, so that it may race with the server's noticing.
			id := m.send(nil)
			m.takes(m.collector, mailArgs{"wait": 10}, id)[0].Has("attempt", 1)
		})
	}
}

func TestMailPollIsAnsweredAtStop(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		result := m.poll(m.collector)
		m.Stop()
		m.lists(result())
	})
}

func TestMailPollLeasesNothingOnceRevoked(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		result := m.poll(m.collector)
		m.admin.Call("revoke_credential", mailArgs{"credential_id": m.bob.CredentialID}).OK()
		id := m.send(nil)
		result().Refused(core.Unauthenticated)
		m.inState(id, "pending").Has("message.attempt", 0)
	})
}
