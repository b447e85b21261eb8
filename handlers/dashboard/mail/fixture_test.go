package mail_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// office is a workspace with two agents and a signed-in admin.
type office struct {
	*webtest.Server
	t          *testing.T
	team       *webtest.Workspace
	alice, bob webtest.Agent
	admin      *webtest.Visitor
}

func open(t *testing.T) office {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace().Unlimited()
	return office{s, t, w, w.Agent("alice"), w.Agent("bob"), w.SignedIn("admin@example.com", core.Admin)}
}

// send sends from alice to bob, unless more says otherwise.
func (o office) send(subject string, more webtest.Args) string {
	o.t.Helper()
	args := webtest.Args{"to": "bob", "subject": subject, "payload": 1}
	maps.Copy(args, more)
	return o.alice.REST().Call("send", args).OK().String("message_id")
}

func (o office) expired(subject string) string {
	o.t.Helper()
	id := o.send(subject, webtest.Args{"ttl_seconds": 1})
	o.Clock.Advance(2 * time.Second)
	return id
}

// take leases the one message that waits for bob.
func (o office) take() webtest.Response {
	o.t.Helper()
	messages := o.bob.REST().Call("get_pending", webtest.Args{"max_messages": 10}).OK().Items("messages")
	if len(messages) != 1 {
		o.t.Fatalf("%d messages wait for bob, want 1", len(messages))
	}
	return messages[0]
}

func (o office) audited(event string, want int) {
	o.t.Helper()
	var got int
	err := o.Core.DB.Get(&got, `SELECT count(*) FROM audit_events WHERE type = $1`, event)
	if err != nil || got != want {
		o.t.Fatalf("%d audit rows of %s, want %d: %v", got, event, want, err)
	}
}

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func keyOf(p webtest.Page) string {
	return regexp.MustCompile(`name="idempotency_key" value="(\w+)"`).FindStringSubmatch(p.HTML)[1]
}

func idOf(redirect webtest.Page) string {
	return strings.TrimPrefix(redirect.HasStatus(303).Header.Get("Location"), "/messages/")
}
