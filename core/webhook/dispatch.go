package webhook

import (
	"context"
	"time"

	"postmq/core"
)

// gatherFor spaces out the looks at the outbox, which a busy queue asks for at every commit.
const gatherFor = 10 * time.Millisecond

// dispatch makes this instance the courier of the webhooks that have something due
// and no other courier, and gives each a goroutine, so that a slow one delays no other.
//
// A delivery stays due while it is attempted, so this also renews the term of a
// busy courier. That of an instance that has died runs out within five seconds.
func (w *Webhooks) dispatch(ctx context.Context) error {
	var due []core.ID
	err := w.core.DB.SelectContext(ctx, &due, `
		WITH due AS (
			SELECT webhook_id, courier_id = $1 AND courier_until > now() + interval '4 seconds' AS held
			FROM webhooks h
			JOIN workspaces w USING (workspace_id)
			WHERE h.disabled_reason IS NULL AND w.deleted_at IS NULL
			  AND (SELECT min(next_attempt_at) FROM webhook_deliveries WHERE webhook_id = h.webhook_id) <= $2
		), taken AS (
			UPDATE webhooks
			SET courier_id = $1, courier_until = now() + interval '5 seconds'
			WHERE webhook_id IN (
				SELECT webhook_id FROM webhooks
				WHERE webhook_id IN (SELECT webhook_id FROM due WHERE held IS NOT TRUE)
				  AND (courier_id = $1 OR courier_until <= now())
				FOR NO KEY UPDATE SKIP LOCKED)
			RETURNING webhook_id
		)
		SELECT webhook_id FROM due WHERE held
		UNION ALL
		SELECT webhook_id FROM taken`, w.core.InstanceID, w.core.Now())
	for _, id := range due {
		if _, busy := w.serving.LoadOrStore(id, true); !busy {
			w.lanes.Go(func() { w.serve(ctx, id) })
		}
	}
	pause(ctx, gatherFor)
	return err
}

// serve delivers to one webhook until nothing is due.
func (w *Webhooks) serve(ctx context.Context, id core.ID) {
	// What fell due just as this ended would otherwise wait for the next look.
	defer w.core.KickOutbox()
	defer w.serving.Delete(id)
	err := core.Recovering(func() (err error) {
		for more := true; more && err == nil; {
			more, err = w.round(ctx, id)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		w.core.Log.WarnContext(ctx, "could not serve a webhook, and will try again", "webhook_id", id.String(), "error", err)
		pause(ctx, 5*time.Second)
	}
}

// resign waits for the last rounds to be recorded, and lets other instances take over at once.
func (w *Webhooks) resign(ctx context.Context) error {
	w.lanes.Wait()
	for _, client := range w.clients {
		client.CloseIdleConnections()
	}
	_, err := w.core.DB.ExecContext(ctx, `
		UPDATE webhooks SET courier_id = NULL, courier_until = '-infinity' WHERE courier_id = $1`, w.core.InstanceID)
	return err
}

func pause(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}
