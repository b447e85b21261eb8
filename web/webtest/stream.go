package webtest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"time"
)

// Stream is an attempt to open the wake stream. Its Response says how that went.
type Stream struct {
	Response
	// Close hangs up. The end of the test does so too.
	Close func()

	lines *bufio.Scanner
}

// Event is one frame, whose data is the Response's body. A keep-alive has no name.
type Event struct {
	Name, ID string
	Response
}

// Listen opens the wake stream, from a cursor unless that is "".
func (e Endpoint) Listen(credential, lastEventID string) *Stream {
	e.t.Helper()
	header := http.Header{"Accept": {"text/event-stream"}}
	if lastEventID != "" {
		header.Set("Last-Event-ID", lastEventID)
	}
	ctx, hangUp := context.WithCancel(e.t.Context())
	e.t.Cleanup(hangUp)
	response, err := e.send(ctx, Request{Method: http.MethodGet, Path: "/v1/messages/events", Credential: credential, Header: header}) //nolint:bodyclose // Closed when ctx ends.
	check(e.t, err)
	context.AfterFunc(ctx, func() { _ = response.Body.Close() })

	var refusal []byte
	if response.StatusCode != http.StatusOK {
		refusal, err = io.ReadAll(response.Body)
		check(e.t, err)
	}
	return &Stream{Response: newResponse(e.t, response, refusal), Close: hangUp, lines: bufio.NewScanner(response.Body)}
}

// Next waits for a frame or a keep-alive. It reports false when the server has
// ended the stream.
func (s *Stream) Next() (Event, bool) {
	s.t.Helper()
	defer time.AfterFunc(patience, s.Close).Stop()
	event := Event{Response: Response{t: s.t}}
	for s.lines.Scan() {
		line := s.lines.Text()
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "" && event.Name != "", strings.HasPrefix(line, ":"):
			return event, true
		case field == "event":
			event.Name = value
		case field == "id":
			event.ID = value
		case field == "data":
			event.Body = append(event.Body, value...)
		}
	}
	if err := s.lines.Err(); err != nil {
		s.t.Fatalf("wait for an event: %v", err)
	}
	return Event{}, false
}

// Expect skips keep-alives, and fails the test unless the next event has this name.
func (s *Stream) Expect(name string) Event {
	s.t.Helper()
	for {
		event, open := s.Next()
		switch {
		case !open:
			s.t.Fatalf("the stream ended before the event %s", name)
		case event.Name == name:
			return event
		case event.Name != "":
			s.t.Fatalf("want the event %s, got %s: %s", name, event.Name, event.Body)
		}
	}
}
