package webhook

import (
	"context"
	"time"

	"postmq/core"
)

// Prune erases deliveries that are past retention, deleted webhooks, and secrets whose overlap has ended.
func (w *Webhooks) Prune(ctx context.Context) error {
	now := w.core.Now()
	// Retention never cuts short the retries of a delivery that can still be made.
	err := w.erase(ctx, `true`, `delivery_id < $2 AND (state <> 'pending' OR h.disabled_reason IS NOT NULL)`, core.FirstID(now.Add(-w.config.Retention)))
	if err != nil {
		return err
	}
	// By then every transaction that still saw the webhook enabled has ended.
	deletedBefore := now.Add(-2 * time.Minute)
	if err := w.erase(ctx, `h.deleted_at <= $2`, `true`, deletedBefore); err != nil {
		return err
	}
	_, err = w.core.DB.ExecContext(ctx, `
		WITH retired AS (DELETE FROM webhook_secrets WHERE ends_at <= $1)
		DELETE FROM webhooks WHERE deleted_at <= $2`, now, deletedBefore)
	return err
}

// Purge erases a deleted workspace's deliveries. The rest goes with the workspace's row.
func (w *Webhooks) Purge(ctx context.Context, workspaceID core.ID) error {
	return w.erase(ctx, `h.workspace_id = $2`, `true`, workspaceID)
}

// erase deletes in batches the deliveries that meet one condition, of the webhooks h that meet another.
func (w *Webhooks) erase(ctx context.Context, webhooks, deliveries string, arg any) error {
	return w.core.DeleteInBatches(ctx, `
		DELETE FROM webhook_deliveries
		WHERE ctid = ANY (ARRAY(
			SELECT old.ctid
			FROM webhooks h,
			LATERAL (SELECT ctid FROM webhook_deliveries WHERE webhook_id = h.webhook_id AND `+deliveries+` LIMIT $1) old
			WHERE `+webhooks+`
			LIMIT $1))`, core.PruneBatch, arg)
}
