package queue_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestTwoInstancesLoseNothingAndLeaseNothingTwice(t *testing.T) {
	t.Parallel()
	const senders, batches, batchSize, collectors = 4, 20, 5, 8
	first := webtest.Start(t, webtest.Options{})
	servers := []*webtest.Server{first, first.Peer()}
	team := first.Workspace().Unlimited()
	alice, bob := team.Agent("alice"), team.Agent("bob")

	var (
		mu     sync.Mutex
		sent   []core.ID
		leases = map[core.ID][]int{}
		acks   int
		group  sync.WaitGroup
	)
	ctx, finish := context.WithTimeout(t.Context(), time.Minute)
	defer finish()
	for i := range senders {
		q, call := servers[i%2].Queue, signIn(t, servers[i%2], alice)
		group.Go(func() {
			for range batches {
				out, err := core.Do(t.Context(), call, q.SendBatch(), queue.SendBatchInput{Messages: slices.Repeat([]queue.SendInput{note("bob")}, batchSize)})
				if err != nil {
					t.Error(err)
				}
				mu.Lock()
				for _, m := range out.Messages {
					sent = append(sent, m.MessageID)
				}
				mu.Unlock()
			}
		})
	}

	// The clock stands still, so no lease runs out: each message is nacked once, then acked.
	settle := func(q *queue.Queue, call *core.Call, m queue.LeasedMessage) (err error) {
		if m.Attempt == 1 {
			_, err = core.Do(t.Context(), call, q.Nack(), queue.NackInput{Receipt: receiptOf(m), DelaySeconds: new(0)})
		} else {
			_, err = core.Do(t.Context(), call, q.Ack(), receiptOf(m))
		}
		mu.Lock()
		defer mu.Unlock()
		leases[m.ID] = append(leases[m.ID], m.Attempt)
		if acks += m.Attempt - 1; acks == senders*batches*batchSize || err != nil {
			finish()
		}
		return err
	}
	for i := range collectors {
		q, call := servers[i%2].Queue, signIn(t, servers[i%2], bob)
		group.Go(func() {
			for ctx.Err() == nil {
				delivery, err := core.Do(ctx, call, q.GetPending(), queue.GetPendingInput{MaxMessages: new(1 + i), Wait: 20})
				if err != nil && ctx.Err() == nil {
					t.Error(err)
				}
				for _, m := range delivery.Messages {
					if err := settle(q, call, m); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()

	if len(sent) != senders*batches*batchSize || len(leases) != len(sent) {
		t.Fatalf("%d sent, %d leased", len(sent), len(leases))
	}
	for _, id := range sent {
		if attempts := slices.Sorted(slices.Values(leases[id])); !slices.Equal(attempts, []int{1, 2}) {
			t.Fatalf("%s was leased on the attempts %v", id, attempts)
		}
	}
	first.Clock.Advance(time.Hour)
	if left := must(t, first.Queue.GetPending(), signIn(t, first, bob), queue.GetPendingInput{}).Messages; len(left) > 0 {
		t.Errorf("%d acked messages returned", len(left))
	}
}
