package web_test

import (
	"strconv"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

// wantThrottled checks a per-message refusal, whose wait is a header only over REST.
func wantThrottled(t *testing.T, via core.Via, r webtest.Response, code string, seconds int) {
	t.Helper()
	r.Refused(core.Code{Name: code, Status: 429}).Has("error.details", core.Details{RetryAfterSeconds: seconds})
	if via == core.ViaREST {
		r.HasStatus(429).HasHeader("Retry-After", strconv.Itoa(seconds))
	}
}

func TestExtendLeaseIsThrottledForTenSecondsAndTheExtensionStands(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client, lease, another := s.alice.Over(via), s.leaseOne(), s.leaseOne()
		until := client.Call("extend_lease", plus(lease, "lease_seconds", 900)).OK().String("lease_expires_at")
		longer := plus(lease, "lease_seconds", 3600)
		wantThrottled(t, via, client.Call("extend_lease", longer), "POSTMQ_EXTEND_RATE_LIMITED", 10)
		client.Call("extend_lease", plus(another, "lease_seconds", 900)).OK()

		s.Clock.Advance(10*time.Second - time.Millisecond)
		wantThrottled(t, via, client.Call("extend_lease", longer), "POSTMQ_EXTEND_RATE_LIMITED", 1)
		s.Clock.Advance(time.Millisecond)
		// An extension never shortens a lease, so this one reports the first.
		client.Call("extend_lease", plus(lease, "lease_seconds", 10)).OK().Has("lease_expires_at", until)
	})
}

func TestNackIsThrottledForThirtySecondsAndTheRedeliveryTimeStands(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client, lease, another := s.alice.Over(via), s.leaseOne(), s.leaseOne()
		client.Call("nack", plus(lease, "delay_seconds", 20)).OK()
		wantThrottled(t, via, client.Call("nack", plus(lease, "delay_seconds", 0)), "POSTMQ_NACK_RATE_LIMITED", 30)
		client.Call("nack", plus(another, "delay_seconds", 3600)).OK()
		client.Call("get_pending", nil).Has("messages", []string{})

		s.Clock.Advance(20 * time.Second)
		again := leaseArgs(client.Call("get_pending", webtest.Args{"wait": 20}).Has("messages.0.message_id", lease["message_id"]))
		wantThrottled(t, via, client.Call("nack", again), "POSTMQ_NACK_RATE_LIMITED", 10)
		s.Clock.Advance(10 * time.Second)
		client.Call("nack", again).OK()
	})
}

func TestPerMessageThrottleBelongsToTheCredential(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.alice.REST().Call("nack", plus(s.leaseOne(), "delay_seconds", 0)).OK()
	sibling := s.team.Issue(s.alice.AccountID, core.IssueInput{}).REST()
	sibling.Call("nack", leaseArgs(sibling.Call("get_pending", nil))).OK()
}

func TestRefusedCallStartsNoThrottleWindow(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	client, lease := s.alice.REST(), s.leaseOne()
	for operation, args := range map[string]webtest.Args{"extend_lease": plus(lease, "lease_seconds", 600), "nack": s.leaseOne()} {
		client.Call(operation, plus(args, "lease_id", core.NewID(s.Clock.Now()))).Refused(queue.LeaseNotHeld)
		client.Call(operation, args).OK()
	}
}

func TestLongPollWaitsAtMostTwentySecondsForOneToken(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.SetLimits(core.Limits{Protocol: new(1_000_000), Aggregate: new(1_000_000)})
		left := func() int { return s.whoami(s.alice.Credential).Int("limits.get_pending.remaining") }
		client, polled := s.alice.Over(via), make(chan webtest.Response, 1)
		go func() { polled <- client.Call("get_pending", webtest.Args{"wait": 20}) }()
		webtest.Eventually(t, "the poll has begun", func() bool { return left() < 120 })
		id := s.alice.REST().Call("send", noteToAlice).String("message_id")
		(<-polled).Has("messages.0.message_id", id)
		if left() != 119 {
			t.Errorf("%d tokens are left, want 119", left())
		}
		client.Call("get_pending", webtest.Args{"wait": 21}).Refused(core.MalformedRequest)
	})
}
