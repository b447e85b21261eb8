package queue

import (
	"context"
	"sync"
	"time"

	"postmq/core"
	"postmq/core/postgres"
)

const (
	// maxWaiting bounds the calls that wait for a commit; more are shed.
	maxWaiting = 8192
	// A group closes at either bound, so that no call waits long behind it.
	maxGroupCalls = 256
	maxGroupBytes = 8 << 20
	commitTimeout = 30 * time.Second
)

// batcher is group commit with no timer. A call that finds it idle commits at
// once, alone; calls that arrive meanwhile form the next group. So an idle
// system adds no delay, and a busy one shares each statement and each flush.
type batcher[Job any] struct {
	// commit does a group's work durably, or none of it. It may be given the
	// same job again.
	commit func([]Job) error

	mu      sync.Mutex
	waiting []*ticket[Job]
	running bool
}

type ticket[Job any] struct {
	ctx   context.Context
	job   Job
	bytes int
	done  chan error
}

// do returns once the job is durable. If it returns an error, the caller must
// not touch the job again: it may still be committing.
func (b *batcher[Job]) do(ctx context.Context, job Job, bytes int) error {
	t := &ticket[Job]{ctx: ctx, job: job, bytes: bytes, done: make(chan error, 1)}
	b.mu.Lock()
	if len(b.waiting) >= maxWaiting {
		b.mu.Unlock()
		return core.ErrUnavailable
	}
	b.waiting = append(b.waiting, t)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()

	timeout := time.NewTimer(commitTimeout)
	defer timeout.Stop()
	select {
	case err := <-t.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-timeout.C:
		return context.DeadlineExceeded
	}
}

func (b *batcher[Job]) run() {
	for group := b.next(); len(group) > 0; group = b.next() {
		b.settle(group)
	}
}

// next takes the next group, leaving out callers who have gone.
func (b *batcher[Job]) next() (group []*ticket[Job]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, bytes := 0, 0
	for _, t := range b.waiting {
		if len(group) == maxGroupCalls || bytes >= maxGroupBytes {
			break
		}
		if taken++; t.ctx.Err() == nil {
			group, bytes = append(group, t), bytes+t.bytes
		}
	}
	rest := copy(b.waiting, b.waiting[taken:])
	clear(b.waiting[rest:])
	b.waiting, b.running = b.waiting[:rest], len(group) > 0
	return group
}

// settle commits a group. If it fails for a reason that one job could have
// caused, each half is tried apart, so that only that job fails.
func (b *batcher[Job]) settle(group []*ticket[Job]) {
	jobs := make([]Job, len(group))
	for i, t := range group {
		jobs[i] = t.job
	}
	err := core.Recovering(func() error { return b.commit(jobs) })
	if err != nil && len(group) > 1 && (postgres.Deadlocked(err) || !postgres.Unavailable(err)) {
		b.settle(group[:len(group)/2])
		b.settle(group[len(group)/2:])
		return
	}
	for _, t := range group {
		t.done <- err
	}
}
