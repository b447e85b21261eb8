package claim

import (
	"context"
	"sync"

	"postmq/core"
)

const claimChannel = "postmq_claim"

// waiters are the long polls on claims.
type waiters struct {
	mu sync.Mutex
	// signals holds the claim that each waits on.
	signals map[chan struct{}]core.ID
}

func (w *waiters) watch(claimID core.ID) (signal chan struct{}, stop func()) {
	signal = make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.signals == nil {
		w.signals = map[chan struct{}]core.ID{}
	}
	w.signals[signal] = claimID
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.signals, signal)
	}
}

// wake signals those who wait on a claim, or with the zero id, everyone.
func (w *waiters) wake(claimID core.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for signal, id := range w.signals {
		if id == claimID || claimID.IsZero() {
			core.Kick(signal)
		}
	}
}

func (w *waiters) receive(payload string) {
	claimID, _ := core.ParseID(payload) // With none, notifications may have been lost.
	w.wake(claimID)
}

func (s *Claims) wakeAfterCommit(ctx context.Context, tx *core.Tx, claimIDs []core.ID) error {
	for _, id := range claimIDs {
		tx.AfterCommit(func() { s.waiters.wake(id) })
		if s.core.HasPeers() {
			if _, err := tx.ExecContext(ctx, `SELECT pg_notify($1, $2)`, claimChannel, id.String()); err != nil {
				return err
			}
		}
	}
	return nil
}
