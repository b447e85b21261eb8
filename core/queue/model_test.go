package queue_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

// Flags on the command line are parsed later, and so override these.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// modelMessage is a message as the documentation describes it.
type modelMessage struct {
	id            core.ID
	rank, attempt int
	state         queue.State
	// until is when its delay or its lease ends.
	until, expires time.Time
	// lease is the one that an ack would settle.
	lease core.ID
}

// handBack ends a lease.
func (m *modelMessage) handBack(until time.Time) {
	if m.state, m.until = queue.Pending, until; m.attempt == 10 {
		m.state = queue.Dead
	}
}

func (m *modelMessage) age(now time.Time) {
	if m.state == queue.Leased && !now.Before(m.until) {
		m.handBack(m.until)
	}
	if m.state == queue.Pending && !m.expires.IsZero() && !now.Before(m.expires) {
		m.state = queue.Expired
	}
}

// inboxModel takes each step on a real inbox and on a list, and compares them.
type inboxModel struct {
	server            *webtest.Server
	alice, bob, owner *core.Call
	messages          []*modelMessage
	receipts          []queue.Receipt
}

func TestInboxFollowsItsModel(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, webtest.Options{NoLoops: true})
	team, runs := server.Workspace().Unlimited(), 0
	alice := team.Agent("alice")
	rapid.Check(t, func(t *rapid.T) {
		runs++
		x := &inboxModel{
			server: server, owner: team.Person(core.Person{Role: core.Owner}),
			alice: signIn(t, server, alice), bob: signIn(t, server, team.Agent(fmt.Sprint("bob", runs))),
		}
		t.Repeat(map[string]func(*rapid.T){
			"send": x.send, "lease": x.lease, "ack": x.ack, "nack": x.nack, "extend": x.extend,
			"wait": x.wait, "wear out": x.wearOut, "cancel": x.cancel, "retry": x.retry, "": x.compare,
		})
	})
}

func (x *inboxModel) after(seconds int) time.Time {
	return x.server.Clock.Now().Add(time.Duration(seconds) * time.Second)
}

func (x *inboxModel) send(t *rapid.T) {
	m, in := &modelMessage{state: queue.Pending, rank: rapid.IntRange(0, 2).Draw(t, "rank")}, note(x.bob.Account.ID.String())
	in.Priority = []queue.Priority{queue.High, queue.Normal, queue.Low}[m.rank]
	in.DelaySeconds = rapid.SampledFrom([]int{0, 0, 10}).Draw(t, "delay")
	if ttl := rapid.SampledFrom([]int{0, 0, 20, 60}).Draw(t, "ttl"); ttl > 0 {
		in.TTLSeconds, m.expires = &ttl, x.after(ttl)
	}
	m.id, m.until = must(t, x.server.Queue.Send(), x.alice, in).MessageID, x.after(in.DelaySeconds)
	x.messages = append(x.messages, m)
}

func (x *inboxModel) lease(t *rapid.T) {
	x.take(t, rapid.IntRange(1, 3).Draw(t, "most"), rapid.SampledFrom([]int{10, 40}).Draw(t, "seconds"))
}

func (x *inboxModel) take(t *rapid.T, most, seconds int) {
	want := slices.DeleteFunc(slices.Clone(x.messages), func(m *modelMessage) bool {
		return m.state != queue.Pending || m.until.After(x.after(0))
	})
	slices.SortStableFunc(want, func(a, b *modelMessage) int { return cmp.Compare(a.rank, b.rank) })
	got := must(t, x.server.Queue.GetPending(), x.bob, queue.GetPendingInput{MaxMessages: &most, LeaseSeconds: &seconds}).Messages
	if len(got) != min(most, len(want)) {
		t.Fatalf("leased %d of %d", len(got), len(want))
	}
	for i, leased := range got {
		m := want[i]
		if m.attempt++; leased.ID != m.id || leased.Attempt != m.attempt {
			t.Fatalf("leased %s on attempt %d, want %+v", leased.ID, leased.Attempt, m)
		}
		m.state, m.until, m.lease = queue.Leased, x.after(seconds), leased.LeaseID
		x.receipts = slices.Insert(x.receipts, 0, receiptOf(leased))
	}
}

// receipt picks any lease that was ever granted, most often a recent one.
func (x *inboxModel) receipt(t *rapid.T) (queue.Receipt, *modelMessage) {
	if len(x.receipts) == 0 {
		t.Skip("nothing has been leased")
	}
	receipt := rapid.SampledFrom(x.receipts).Draw(t, "receipt")
	return receipt, x.messages[slices.IndexFunc(x.messages, func(m *modelMessage) bool { return m.id == receipt.MessageID })]
}

// allowed checks that a call succeeded exactly if the model allows it. A throttled call changes nothing.
func allowed(t *rapid.T, want bool, err error, otherwise core.Code) bool {
	t.Helper()
	if code := codeOf(err); code == queue.NackRateLimited || code == queue.ExtendRateLimited {
		return false
	} else if want && err != nil || !want && code != otherwise {
		t.Fatalf("allowed: %v, but the result was %v", want, err)
	}
	return want
}

func (x *inboxModel) ack(t *rapid.T) {
	receipt, m := x.receipt(t)
	_, err := core.Do(context.Background(), x.bob, x.server.Queue.Ack(), receipt)
	if allowed(t, m.lease == receipt.LeaseID, err, queue.LeaseNotHeld) {
		m.state = queue.Acked
	}
}

func (x *inboxModel) nack(t *rapid.T) {
	receipt, m := x.receipt(t)
	delay := rapid.SampledFrom([]int{0, 10, 30}).Draw(t, "delay")
	_, err := core.Do(context.Background(), x.bob, x.server.Queue.Nack(), queue.NackInput{Receipt: receipt, DelaySeconds: &delay})
	if allowed(t, m.lease == receipt.LeaseID && m.state == queue.Leased, err, queue.LeaseNotHeld) {
		m.lease = core.ID{}
		m.handBack(x.after(delay))
	}
}

func (x *inboxModel) extend(t *rapid.T) {
	receipt, m := x.receipt(t)
	_, err := core.Do(context.Background(), x.bob, x.server.Queue.ExtendLease(), queue.ExtendLeaseInput{Receipt: receipt, LeaseSeconds: new(20)})
	if allowed(t, m.lease == receipt.LeaseID && m.state == queue.Leased, err, queue.LeaseNotHeld) && x.after(20).After(m.until) {
		m.until = x.after(20)
	}
}

func (x *inboxModel) wait(t *rapid.T) {
	x.server.Clock.Advance(rapid.SampledFrom([]time.Duration{1, 9, 10, 30}).Draw(t, "seconds") * time.Second)
}

// wearOut lets several leases run out, since single steps would rarely reach ten attempts.
func (x *inboxModel) wearOut(t *rapid.T) {
	for range 4 {
		x.take(t, 1, 10)
		x.server.Clock.Advance(10 * time.Second)
		x.age()
	}
}

func (x *inboxModel) message(t *rapid.T) *modelMessage {
	if len(x.messages) == 0 {
		t.Skip("nothing has been sent")
	}
	return x.messages[rapid.IntRange(0, len(x.messages)-1).Draw(t, "message")]
}

func (x *inboxModel) cancel(t *rapid.T) {
	m := x.message(t)
	_, err := core.Do(context.Background(), x.owner, x.server.Queue.CancelMessage(), queue.MessageRef{MessageID: m.id})
	if allowed(t, m.state == queue.Pending, err, core.ResourceConflict) {
		m.state, m.lease = queue.Cancelled, core.ID{}
	}
}

func (x *inboxModel) retry(t *rapid.T) {
	m := x.message(t)
	_, err := core.Do(context.Background(), x.owner, x.server.Queue.RetryMessage(), queue.MessageRef{MessageID: m.id})
	if allowed(t, m.state == queue.Dead || m.state == queue.Expired, err, core.ResourceConflict) {
		*m = modelMessage{id: m.id, rank: m.rank, state: queue.Pending}
	}
}

func (x *inboxModel) age() {
	for _, m := range x.messages {
		m.age(x.after(0))
	}
}

func (x *inboxModel) compare(t *rapid.T) {
	x.age()
	listed := must(t, x.server.Queue.ListMessages(), x.bob, queue.ListMessagesInput{Direction: "received", Page: core.Page{Limit: new(200)}}).Messages
	if slices.Reverse(listed); len(listed) != len(x.messages) {
		t.Fatalf("%d messages are listed, want %d", len(listed), len(x.messages))
	}
	for i, m := range x.messages {
		if got := listed[i]; got.ID != m.id || got.State != m.state || got.Attempt != m.attempt {
			t.Fatalf("message %d is %s after %d attempts, want %s after %d", i, got.State, got.Attempt, m.state, m.attempt)
		}
	}
}
