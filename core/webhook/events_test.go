package webhook_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"postmq/core"
	"postmq/core/webhook"
	"postmq/web/webtest"
)

// queued checks the types in a webhook's outbox, oldest first.
func (h hook) queued(want string) {
	h.t.Helper()
	got := h.call("list_webhook_deliveries").OK().Strings("deliveries", "event_type")
	slices.Reverse(got)
	if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
		h.t.Error(diff)
	}
}

func TestMessageEventsCarryHeadersOnce(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.LoopbackWebhooks)
	w := s.Workspace().Unlimited()
	bob := w.Agent("bob")
	alice, stranger := w.Agent("alice").REST(), subscribe(t, s.Workspace(), "message.*")
	all, acks := subscribe(t, w, "message.*", " Message.Sent "), subscribe(t, w, "message.acked")

	for range 2 {
		alice.Call("send", webtest.Args{"to": "bob", "subject": "Review", "payload": "private", "idempotency_key": "once"}).OK()
	}
	leased := bob.REST().Call("get_pending", nil).OK()
	id := leased.String("messages.0.message_id")
	bob.REST().Call("ack", webtest.Args{"message_id": id, "lease_id": core.NewID(time.Now())})
	for range 2 {
		bob.REST().Call("ack", webtest.Args{"message_id": id, "lease_id": leased.String("messages.0.lease_id")}).OK()
	}
	acks.queued("message.acked")
	acks.Await(1)[0].Has("type", "message.acked").Has("data.message_id", id).Has("data.subject", "Review").
		Has("data.sender.friendly_name", "alice").Has("data.recipient.friendly_name", "bob").Has("data.workspace_id", w.ID)

	alice.Call("send", webtest.Args{"to": "bob", "payload": "private", "ttl_seconds": 60}).OK()
	s.Clock.Advance(time.Minute)
	all.Await(5)
	alice.Call("send", webtest.Args{"to": "bob", "payload": "private"}).OK()
	w.Admin.REST().Call("revoke_ai_account", webtest.Args{"ai_account_id": bob.AccountID}).OK()
	for _, request := range all.Await(8) {
		if strings.Contains(string(request.Body), "private") || !request.SignedWith(all.secret) {
			t.Errorf("this has a payload or a bad signature: %s", request.Body)
		}
	}
	// Each failure is followed by the server's notice to the sender.
	all.queued("message.sent message.acked message.sent message.expired message.sent message.sent message.dead message.sent")
	stranger.queued("")
}

func TestAChangeWhoseEventCannotBeWrittenDoesNotHappen(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.LoopbackWebhooks)
	w, plain := s.Workspace(), s.Workspace()
	alice, carol := w.Agent("alice").REST(), plain.Agent("carol").REST()
	subscribe(t, w, "*")
	lease := func(client webtest.Client, name string) webtest.Args {
		client.Call("send", webtest.Args{"to": name, "payload": 1}).OK()
		m := client.Call("get_pending", nil).OK().Items("messages")[0]
		return webtest.Args{"message_id": m.String("message_id"), "lease_id": m.String("lease_id")}
	}
	receipt := lease(alice, "alice")
	s.Exec(`ALTER TABLE webhook_deliveries RENAME TO away`)

	alice.Call("send", webtest.Args{"to": "alice", "payload": 2}).Refused(core.Internal)
	alice.Call("ack", receipt).Refused(core.Internal)
	alice.Call("get_pending", nil).OK().Has("messages", []string{})
	alice.Call("get_message", webtest.Args{"message_id": receipt["message_id"]}).Has("message.state", "leased")
	// A workspace with no webhook does not so much as name the outbox.
	carol.Call("ack", lease(carol, "carol")).OK()
}

func TestClaimEvents(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.LoopbackWebhooks)
	w := s.Workspace().Unlimited()
	alice, bob := w.Agent("alice").REST(), w.Agent("bob").REST()
	lock := subscribe(t, w, "claim.*")
	held := webtest.Args{"claim_id": alice.Call("claim", webtest.Args{"resource_name": "db"}).OK().String("claim.claim_id")}
	bob.Call("claim", webtest.Args{"resource_name": "db", "max_wait_seconds": 60, "ttl_seconds": 30}).OK()
	alice.Call("renew_claim", held).OK()
	alice.Call("release_claim", held).OK()
	s.Clock.Advance(time.Minute)
	lock.Await(7)
	lock.queued("claim.granted claim.admitted claim.queued claim.released claim.granted claim.admitted claim.expired")

	gpu := subscribe(t, w, "claim.*", "resource.registered")
	resource := alice.Call("register_resource", webtest.Args{"display_name": "gpu"}).OK().String("resource.resource_id")
	id := alice.Call("claim", webtest.Args{"resource_id": resource}).OK().String("claim.claim_id")
	alice.Call("report_admission", webtest.Args{"claim_id": id, "fence": 1, "result": "admitted"}).OK()
	for _, execution := range []string{"running", "running", "completed"} {
		alice.Call("report_execution", webtest.Args{"claim_id": id, "fence": 1, "execution": execution}).OK()
	}
	alice.Call("revoke_claim", webtest.Args{"claim_id": id}).OK()
	gpu.queued("resource.registered claim.granted claim.admitted claim.execution_observed claim.revoked")
	gpu.deliveries()[0].Has("body.data.claim_id", id).Has("body.data.state", "revoked").Has("body.data.resource_name", "gpu")
}

func TestEveryAuditTypeCanBeSubscribedTo(t *testing.T) {
	t.Parallel()
	audited, found := regexp.MustCompile(`[aA]udit\w*\(ctx, [^"\n]*?"([a-z_]+\.[a-z_]+)"`), 0
	own, _ := filepath.Glob("../*.go")
	features, _ := filepath.Glob("../*/*.go")
	for _, path := range slices.Concat(own, features) {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range audited.FindAllStringSubmatch(string(source), -1) {
			found++
			if _, err := webhook.CheckEventTypes(match[1:]); err != nil && !strings.HasSuffix(path, "_test.go") {
				t.Errorf("add %s, from %s, to Families in event_types.go", match[1], path)
			}
		}
	}
	if found < 30 {
		t.Errorf("found only %d audit types", found)
	}
}
