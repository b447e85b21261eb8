package rest_test

import (
	"context"
	"net/http"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// script is a stream of fixed events.
type script struct {
	events []core.Event
	closed chan struct{}
}

func (s *script) Next(context.Context) (event core.Event, ok bool) {
	if ok = len(s.events) > 0; ok {
		event, s.events = s.events[0], s.events[1:]
	}
	return event, ok
}

func (s *script) Close() { close(s.closed) }

func TestFraming(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	stream := &script{closed: make(chan struct{}), events: []core.Event{
		{Name: "inbox", ID: "7", Data: core.JSON(`{"pending":1}`)}, {}, {Name: "reconnect", Data: core.JSON(`{}`)},
	}}
	e := site(t, s, operation("events", func() (*script, error) { return stream, nil }))
	response := alice.At(e).Do("GET", "/v1/events", "").HasStatus(200).
		HasHeader("Content-Type", "text/event-stream").HasHeader("Cache-Control", "no-store")
	hasRateHeaders(t, response)
	if want := "event: inbox\nid: 7\ndata: {\"pending\":1}\n\n: keep-alive\n\nevent: reconnect\ndata: {}\n\n"; string(response.Body) != want {
		t.Errorf("got %q, want %q", response.Body, want)
	}
	<-stream.closed
}

func TestEachFrameArrivesAtOnce(t *testing.T) {
	t.Parallel()
	_, _, alice := startWithAgent(t)
	stream := alice.Listen("no such cursor \xff")
	stream.HasStatus(200)
	stream.Expect("inbox").Has("reason", "connected")
	alice.REST().Call("send", webtest.Args{"to": "alice", "payload": 1}).OK()
	stream.Expect("inbox").Has("reason", "available")
}

func TestHeadOpensNoStream(t *testing.T) {
	t.Parallel()
	_, _, alice := startWithAgent(t)
	alice.Do(http.MethodHead, "/v1/messages/events", "").HasStatus(405).HasHeader("Allow", "GET").HasHeader("X-RateLimit-Remaining-Workspace", "2000")
	alice.Do(http.MethodHead, "/v1/whoami", "").HasStatus(200)
}
