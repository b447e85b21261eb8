package core

import (
	"context"
	"errors"
	"strconv"
	"time"
)

// FairUseCalls is the monthly figure past which a workspace gets one audit
// event. Nothing is ever refused for it.
const FairUseCalls = 100_000

func (l *limiter) takeCalls() map[ID]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	calls := map[ID]int64{}
	for id, w := range l.workspaces {
		// A negative count is a refund of a call that was already flushed. It
		// waits for later calls, so that the stored figure only ever rises.
		if w.calls > 0 {
			calls[id], w.calls = w.calls, 0
		}
	}
	return calls
}

func (l *limiter) returnCalls(workspaceID ID, calls int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.workspace(workspaceID).calls += calls
}

func (c *Core) flushCalls(ctx context.Context) error {
	var failed error
	for workspaceID, calls := range c.limiter.takeCalls() {
		if err := c.countCalls(ctx, workspaceID, calls); err != nil {
			c.limiter.returnCalls(workspaceID, calls)
			failed = errors.Join(failed, err)
		}
	}
	return failed
}

// countCalls adds to the month's figure. The row's lock lets exactly one
// addition, on one instance, see the figure cross the line.
func (c *Core) countCalls(ctx context.Context, workspaceID ID, calls int64) error {
	return c.ServerTransact(ctx, workspaceID, func(tx *Tx) error {
		var totals []int64
		err := tx.SelectContext(ctx, &totals, `
			INSERT INTO monthly_calls AS m (workspace_id, month, calls)
			SELECT workspace_id, $2, $3 FROM workspaces WHERE workspace_id = $1
			ON CONFLICT (workspace_id, month) DO UPDATE SET calls = m.calls + excluded.calls
			RETURNING calls`, workspaceID, monthOf(tx.Now), calls)
		if err != nil || len(totals) == 0 || totals[0] <= FairUseCalls || totals[0]-calls > FairUseCalls {
			return err
		}
		return tx.Audit(ctx, "plan.limit_reached", Subject{Kind: "workspace", ID: workspaceID},
			Facts{"month": tx.Now.Format("2006-01"), "limit": strconv.Itoa(FairUseCalls)})
	})
}

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") + "-01" }
