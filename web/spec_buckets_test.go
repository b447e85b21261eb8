package web_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestEachBucketAdmitsABurstOfTwiceItsLimitAndThenRefuses(t *testing.T) {
	t.Parallel()
	for _, bucket := range []struct {
		operation   string
		args        webtest.Args
		limit, wait int
	}{
		{"send", noteToAlice, 100, 1},
		{"get_pending", nil, 60, 1},
		{"validate", validateNote, 50, 2},
		{"whoami", nil, 300, 1},
	} {
		t.Run(bucket.operation, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			// Both transports draw on the one budget.
			rest, mcp := s.alice.REST(), s.alice.MCP()
			callTimes(2*bucket.limit-10, rest, bucket.operation, bucket.args)
			callTimes(10, mcp, bucket.operation, bucket.args)

			want := core.JSON(`{"code":"POSTMQ_RATE_LIMITED","message":"The rate limit was exceeded.","details":` +
				`{"bucket":"credential","retry_after_seconds":` + strconv.Itoa(bucket.wait) + `,"limit":` + strconv.Itoa(bucket.limit) + `,"window":"60s"}}`)
			for _, refusal := range []webtest.Response{
				rest.Call(bucket.operation, bucket.args).HasStatus(429).HasHeader("Retry-After", strconv.Itoa(bucket.wait)),
				mcp.Call(bucket.operation, bucket.args).HasStatus(200).HasHeader("Retry-After", ""),
			} {
				if webtest.Get[core.ID](refusal.Refused(core.RateLimited).Has("error", want), "request_id").IsZero() {
					t.Errorf("no request_id in %s", refusal.Body)
				}
			}
			s.team.Issue(s.alice.AccountID, core.IssueInput{}).REST().Call(bucket.operation, bucket.args).OK()
		})
	}
}

func TestWorkspaceBucketRefusesEveryCredentialInItAndNoOther(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for i := range 4 {
		callTimes(500, s.team.Agent("busy-"+strconv.Itoa(i)).REST(), "whoami", nil)
	}
	for _, via := range webtest.Transports {
		s.alice.Over(via).Call("send", noteToAlice).Refused(core.RateLimited).
			Has("error.details", core.Details{Bucket: "workspace", RetryAfterSeconds: 1, Limit: 1000, Window: "60s"})
	}
	// The two are charged together or not at all.
	wantTokens(t, s.alice.REST().Call("send", noteToAlice), 200, 0)
	s.Workspace().Admin.REST().Call("whoami", nil).OK()
}

func TestWhenBothBucketsAreEmptyTheLongerWaitIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.SetLimits(core.Limits{Send: new(1), Validate: new(3), Aggregate: new(4)})
	client := s.alice.REST()
	callTimes(2, client, "send", noteToAlice)
	callTimes(6, client, "validate", validateNote)
	client.Call("send", noteToAlice).Has("error.details.bucket", "credential").HasHeader("Retry-After", "60")
	s.team.SetLimits(core.Limits{Aggregate: new(2)})
	client.Call("validate", validateNote).Has("error.details.bucket", "workspace").HasHeader("Retry-After", "30")
}

func TestEachCallIsChargedToExactlyOneCredentialBucket(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client := s.alice.Over(via)
		callTimes(2, client, "send", noteToAlice)
		callTimes(4, client, "validate", validateNote)
		one := webtest.Args{"max_messages": 1}
		first, second := leaseArgs(client.Call("get_pending", one)), leaseArgs(client.Call("get_pending", one))
		client.Call("get_pending", one).OK()
		client.Call("extend_lease", plus(first, "lease_seconds", 600)).OK()
		client.Call("ack", first).OK()
		client.Call("nack", second).OK()
		client.Call("list_templates", nil).OK()
		client.Call("whoami", nil).
			Has("limits.send.remaining", 200-2).
			Has("limits.get_pending.remaining", 120-3).
			Has("limits.validate.remaining", 100-4).
			Has("limits.protocol.remaining", 600-5).
			Has("limits.workspace.remaining", 2000-14)
	})
}

func TestOverMCPOnlyToolCallsAreCharged(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	client := s.MCP(s.alice.Credential)
	for range 3 {
		if _, err := client.Session().ListTools(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
	}
	s.initialize(s.Endpoint, s.alice.Credential).OK()
	client.Call("whoami", nil).Has("limits.protocol.remaining", 599).Has("limits.workspace.remaining", 1999)
}

func TestBucketsRefillContinuouslyUpToTheirBurst(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	client := s.alice.REST()
	callTimes(100, client, "validate", validateNote)
	for _, step := range []struct {
		wait      time.Duration
		remaining int
	}{{1199 * time.Millisecond, 0}, {time.Millisecond, 1}, {10800 * time.Millisecond, 10}, {time.Hour, 100}} {
		s.Clock.Advance(step.wait)
		client.Call("whoami", nil).Has("limits.validate.remaining", step.remaining)
	}
}

func TestClientAtTheLimitIsNeverRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.SetLimits(core.Limits{Validate: new(5)})
	callTimes(10, s.alice.REST(), "validate", validateNote)
	for range 30 {
		s.Clock.Advance(time.Minute / 5)
		s.alice.REST().Call("validate", validateNote).OK()
	}
}

func TestRetryAfterIsTheShortestCorrectWait(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.SetLimits(core.Limits{Send: new(7)})
		client := s.alice.Over(via)
		callTimes(14, client, "send", noteToAlice)
		client.Call("send", noteToAlice).Has("error.details.retry_after_seconds", 9)
		s.Clock.Advance(8 * time.Second)
		client.Call("send", noteToAlice).Has("error.details.retry_after_seconds", 1)
		s.Clock.Advance(time.Second)
		client.Call("send", noteToAlice).OK()
	})
}

func TestLoweredLimitClampsTheTokens(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.alice.REST().Call("send", noteToAlice).OK()
	s.team.SetLimits(core.Limits{Send: new(3)})
	wantTokens(t, s.alice.REST().Call("send", noteToAlice).HasHeader("X-RateLimit-Limit-Credential", "3"), 5, 1998)
	s.oneEvent("workspace.limits_changed").Has("details.send", "3")
}

func TestReplayedSendIsFreeAndSucceedsOnAnEmptyBucket(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.SetLimits(core.Limits{Send: new(1)})
		client, keyed := s.alice.Over(via), plus(noteToAlice, "idempotency_key", "one")
		id := client.Call("send", keyed).OK().String("message_id")
		callTimes(3, client, "send", keyed)
		client.Call("send", noteToAlice).OK()
		client.Call("send", plus(keyed, "idempotency_key", "two")).Refused(core.RateLimited)
		client.Call("send", keyed).OK().HasStatus(200).Has("replayed", true).Has("message_id", id)
		client.Call("whoami", nil).Has("limits.send.remaining", 0).Has("limits.workspace.remaining", 1997)
	})
}

func TestBatchCostsOneTokenForEachNewMessage(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.SetLimits(core.Limits{Send: new(3)})
		client := s.alice.Over(via)
		batch := func(keys ...string) webtest.Response {
			var messages []webtest.Args
			for _, key := range keys {
				messages = append(messages, plus(noteToAlice, "idempotency_key", key))
			}
			return client.Call("send_batch", webtest.Args{"messages": messages})
		}
		batch("a", "b", "c").OK()
		batch("a", "b", "d").OK()
		batch("e", "f", "g").Refused(core.RateLimited).Has("error.details.retry_after_seconds", 20)
		batch("a", "b", "c", "e", "f").OK().Has("messages.3.replayed", false)
		batch("a", "f").OK()
		client.Call("whoami", nil).Has("limits.send.remaining", 0).Has("limits.workspace.remaining", 2000-7)

		s.Clock.Advance(time.Hour)
		batch(slices.Repeat([]string{""}, 7)...).Refused(core.MalformedRequest) // No wait would admit it.
	})
}

func TestMalformedCallIsCharged(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.SetLimits(core.Limits{Send: new(1)})
		client, broken := s.alice.Over(via), plus(noteToAlice, "no_such_field", 1)
		client.Call("send", broken).Refused(core.MalformedRequest)
		client.Call("send", broken).Refused(core.MalformedRequest)
		client.Call("send", broken).Refused(core.RateLimited)
	})
}

func TestPassingTheFairUseFigureIsAuditedOnceAMonthAndRefusesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Exec(`INSERT INTO monthly_calls VALUES ($1, date_trunc('month', $2::timestamptz), 99998)`, s.team.ID, s.Clock.Now())
	// An instance adds its calls to the figure every second, and as it stops.
	callElsewhere := func(calls int) {
		peer := s.Peer()
		callTimes(calls, s.alice.At(peer.Endpoint).REST(), "whoami", nil)
		peer.Stop()
	}
	events := func() (n int) {
		if err := s.Core.DB.Get(&n, `SELECT count(*) FROM audit_events WHERE type = 'plan.limit_reached'`); err != nil {
			t.Fatal(err)
		}
		return n
	}
	for _, step := range []struct{ calls, events int }{{2, 0}, {1, 1}, {5, 1}} {
		if callElsewhere(step.calls); events() != step.events {
			t.Fatalf("%d events after %d more calls, want %d", events(), step.calls, step.events)
		}
	}

	s.Clock.Advance(31 * oneDay)
	if callElsewhere(1); events() != 1 {
		t.Errorf("%d events, want the new month to start from nothing", events())
	}
	s.oneEvent("plan.limit_reached").Has("actor.kind", "server")
}
