package queue

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"postmq/core"
)

const (
	// sweepEvery is how often the schedule is looked at, which costs no query.
	sweepEvery = 50 * time.Millisecond
	// scheduleTrust is how long the schedule is believed: other instances add
	// to it unseen.
	scheduleTrust = time.Second
	sweepBatch    = 500
)

// schedule knows when time alone next changes a message, so that a call can
// tell without a query that the queue table is up to date.
type schedule struct {
	// next is in Unix milliseconds. Zero makes the first look a sweep.
	next atomic.Int64
	// changes is the core's count at the last sweep; any since may be a revocation.
	changes atomic.Uint64
	// mu is held, and sweeping is set, during a sweep.
	mu       sync.Mutex
	sweeping atomic.Bool
	// readAt is touched only by the background step.
	readAt time.Time
}

func (s *schedule) note(due core.Time) {
	if due.IsZero() {
		return
	}
	for at := due.Std().UnixMilli(); ; {
		if next := s.next.Load(); next <= at || s.next.CompareAndSwap(next, at) {
			return
		}
	}
}

func (q *Queue) due() bool {
	return q.core.Now().UnixMilli() >= q.schedule.next.Load() || q.core.Changes() != q.schedule.changes.Load()
}

// catchUp applies a batch of whatever has fallen due. Calls that read the queue
// do it first, so that what they see does not depend on the sweeper's timing.
func (q *Queue) catchUp(ctx context.Context) error {
	// In this order, because a sweep announces itself before it clears the schedule.
	if !q.due() && !q.schedule.sweeping.Load() {
		return nil
	}
	q.schedule.mu.Lock()
	defer q.schedule.mu.Unlock()
	if !q.due() {
		return nil
	}
	q.schedule.sweeping.Store(true)
	defer q.schedule.sweeping.Store(false)
	return q.sweep(ctx)
}

// sweepAll is the background step: it works until nothing is due.
func (q *Queue) sweepAll(ctx context.Context) error {
	if err := q.readSchedule(ctx); err != nil {
		return err
	}
	for range 100 {
		if !q.due() {
			break
		}
		if err := q.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

// readSchedule learns, about once a second, of work that this instance did not
// schedule. It never moves the schedule later, so it needs no turn on the lock.
func (q *Queue) readSchedule(ctx context.Context) error {
	if time.Since(q.schedule.readAt) < scheduleTrust {
		return nil
	}
	q.schedule.readAt = time.Now()
	return q.noteNextDue(ctx)
}

func (q *Queue) noteNextDue(ctx context.Context) error {
	var next core.Time
	err := q.core.DB.GetContext(ctx, &next, `
		SELECT least(
			(SELECT min(due_at) FROM queue),
			(SELECT min(CASE WHEN EXISTS (SELECT FROM queue WHERE recipient_id = a.ai_account_id AND `+liveStates+`)
			                 THEN revoked_at ELSE revoked_at + `+inboxClosesAfter+` END)
			 FROM ai_accounts a
			 WHERE revoked_at IS NOT NULL AND NOT inbox_closed))`)
	q.schedule.note(next)
	return err
}

func (q *Queue) sweep(ctx context.Context) (err error) {
	// The schedule is cleared first, so that what is noted meanwhile is kept.
	q.schedule.changes.Store(q.core.Changes())
	q.schedule.next.Store(math.MaxInt64)
	defer func() {
		if err != nil {
			q.schedule.next.Store(0)
		}
	}()
	err = q.core.ServerTransact(ctx, core.ID{}, func(tx *core.Tx) error {
		if err := q.killRevokedMail(ctx, tx); err != nil {
			return err
		}
		return q.moveDue(ctx, tx)
	})
	if err != nil {
		return err
	}
	return q.noteNextDue(ctx)
}

// moveDue ends delays, leases and lives whose time has come.
func (q *Queue) moveDue(ctx context.Context, tx *core.Tx) error {
	entries, err := lockEntries(ctx, tx, `due_at <= $1 ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED`, tx.Now, sweepBatch)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.State == leased {
			e.endAttempt(EventLeaseExpired, "", e.DueAt.Std())
			e.AvailableAt = e.DueAt
		}
		e.requeue(e.AvailableAt, tx.Now)
	}
	return q.save(ctx, tx, entries...)
}

// inboxClosesAfter is long enough for every send that had already found the
// account alive to have committed.
const inboxClosesAfter = `interval '2 minutes'`

// killRevokedMail makes dead the mail of revoked accounts. It is not part of the
// revocation itself, which must not take longer the more mail there is.
func (q *Queue) killRevokedMail(ctx context.Context, tx *core.Tx) error {
	var closing []core.ID
	err := tx.SelectContext(ctx, &closing, `
		WITH closed AS (
			UPDATE ai_accounts a
			SET inbox_closed = true
			WHERE ai_account_id IN (
				SELECT ai_account_id FROM ai_accounts
				WHERE revoked_at + `+inboxClosesAfter+` <= $1 AND revoked_at IS NOT NULL AND NOT inbox_closed
				FOR NO KEY UPDATE SKIP LOCKED)
			  AND NOT EXISTS (SELECT FROM queue WHERE recipient_id = a.ai_account_id AND `+liveStates+`)
		)
		SELECT ai_account_id FROM ai_accounts WHERE revoked_at IS NOT NULL AND NOT inbox_closed`, tx.Now)
	if err != nil || len(closing) == 0 {
		return err
	}
	entries, err := lockEntries(ctx, tx, `recipient_id = ANY ($1) AND `+liveStates+` LIMIT $2 FOR UPDATE SKIP LOCKED`,
		core.IDArray(closing), sweepBatch)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.State == leased {
			e.endAttempt(EventLeaseExpired, reasonRevoked, tx.Now)
		}
		e.fail(dead, reasonRevoked, tx.Now)
	}
	return q.save(ctx, tx, entries...)
}
