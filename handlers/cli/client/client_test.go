package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
)

func TestServerURLs(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		" HTTPS://PostMQ.Example.com:443/ ": "https://postmq.example.com",
		"http://localhost:8080/prefix/":     "http://localhost:8080/prefix",
		"http://[::1]:8080":                 "http://[::1]:8080",

		"http://example.com": "", "http://127.0.0.1.example.com": "", "http://192.0.2.1": "", "example.com": "", "https://me:secret@example.com": "",
	} {
		if got, err := NewServer(typed, false); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q gave %v, %v; want %q", typed, got, err, want)
		}
	}
	if _, err := NewServer("http://example.com", true); err != nil {
		t.Error(err)
	}
}

func TestOnlyWhatIsSafeIsRepeated(t *testing.T) {
	t.Parallel()
	hangUp := func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
	answer := func(status int, header, value string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { w.Header().Set(header, value); w.WriteHeader(status) }
	}
	send := func(t *testing.T, c *Client) error {
		sent, err := Call(t.Context(), c, new(queue.Queue).Send(), queue.SendInput{To: "bob", Payload: core.JSON("1")})
		if err == nil && !sent.Replayed {
			return errors.New("the result was not read")
		}
		return err
	}
	lease := func(t *testing.T, c *Client) error {
		_, err := c.Do(t.Context(), Request{Method: http.MethodPost, Path: "/v1/messages/get-pending"})
		return err
	}
	for name, test := range map[string]struct {
		call     func(*testing.T, *Client) error
		first    func(http.ResponseWriter)
		attempts int
		atLeast  time.Duration
	}{
		"keyed, no answer":   {send, hangUp, 2, 0},
		"unkeyed, no answer": {lease, hangUp, 1, 0},
		"unkeyed, 503":       {lease, answer(503, "Retry-After", "1"), 1, 0},
		"unkeyed, 429":       {lease, answer(429, "Retry-After", "1"), 2, time.Second},
		"too long a wait":    {send, answer(429, "Retry-After", "61"), 1, 0},
		"redirect":           {send, answer(307, "Location", "/elsewhere"), 1, 0},
		"static, 401":        {send, answer(401, "WWW-Authenticate", "Bearer"), 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var keys []string
			mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				if keys = append(keys, r.Header.Get(KeyHeader)); len(keys) == 1 {
					test.first(w)
					return
				}
				_, _ = io.WriteString(w, `{"replayed": true}`)
			}))
			server, _ := NewServer(mock.URL, false)
			var paused time.Duration
			err := test.call(t, &Client{server, Static("pmq_test"), time.Minute, func(_ error, d time.Duration) { paused += d }})
			mock.Close()
			if len(keys) != test.attempts || (err == nil) != (test.attempts == 2) || keys[0] != keys[len(keys)-1] || paused < test.atLeast {
				t.Errorf("attempts with the keys %q, a pause of %v, and %v", keys, paused, err)
			}
		})
	}
}

// FuzzEvents checks that any input is read without a panic, and that an event
// after it comes through whole.
func FuzzEvents(f *testing.F) {
	f.Add("event: inbox\r\nid: 1\r\ndata: {}\r\n\r\n: keep-alive\n", "a\nb")
	f.Add("data\ndata:\nid", " x: y")
	f.Fuzz(func(t *testing.T, before, data string) {
		data = strings.ReplaceAll(data, "\r", "")
		frame := "\n\nevent: last\r\ndata: " + strings.ReplaceAll(data, "\n", "\ndata: ") + "\n\nevent: cut\ndata: off\n"
		var last core.Event
		for event, err := range Events(strings.NewReader(before + frame)) {
			if last = event; err != nil {
				t.Fatal(err)
			}
		}
		if last.Name != "last" || last.ID != "" || string(last.Data) != data {
			t.Fatalf("got %+v, want the data %q", last, data)
		}
	})
}
