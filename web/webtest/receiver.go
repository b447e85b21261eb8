package webtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"postmq/core/webhook"
)

// LoopbackWebhooks lets webhooks reach a Receiver.
var LoopbackWebhooks = Options{Webhook: webhook.Config{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}}

// SecretPath ends every Receiver's URL. It stands for a URL that is itself a secret.
const SecretPath = "/hooks/path-secret?token=query-secret" //nolint:gosec // Made up.

// Receiver is a webhook's endpoint, on a loopback listener of the test's own.
type Receiver struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	answer   http.HandlerFunc
	received []Received
}

// Received is one request to a Receiver.
type Received struct {
	Response
}

// ID returns the request's webhook-id.
func (r Received) ID() string { return r.Header.Get(standardwebhooks.HeaderWebhookID) }

// SignedWith reports whether the Standard Webhooks library accepts the request under a secret.
func (r Received) SignedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(r.Body, r.Header) == nil
}

// Receive starts a Receiver that answers 200.
func Receive(t testing.TB) *Receiver {
	r := &Receiver{t: t, answer: func(http.ResponseWriter, *http.Request) {}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		r.mu.Lock()
		r.received = append(r.received, Received{Response{t: t, Header: request.Header, Body: json.RawMessage(body)}})
		answer := r.answer
		r.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL + SecretPath
	return r
}

// Answer replaces how requests are answered.
func (r *Receiver) Answer(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// AnswerWith has requests answered with this status and body.
func (r *Receiver) AnswerWith(status int, body string) {
	r.Answer(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // The sender may have hung up.
	})
}

// Hang has requests go unanswered, until their sender hangs up or the test ends.
func (r *Receiver) Hang() {
	r.Answer(func(_ http.ResponseWriter, request *http.Request) {
		select {
		case <-request.Context().Done():
		case <-r.t.Context().Done():
		}
	})
}

// Count returns how many requests have come.
func (r *Receiver) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.received)
}

// Await waits for at least n requests, and returns all so far.
func (r *Receiver) Await(n int) []Received {
	r.t.Helper()
	Eventually(r.t, "the webhook's requests have come", func() bool { return r.Count() >= n })
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.received)
}
