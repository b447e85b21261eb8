package workspace

import (
	"context"
	"time"

	"postmq/core"
)

// Purger erases, in batches, what one feature holds of a workspace. It may be run again.
type Purger func(ctx context.Context, workspaceID core.ID) error

// Loops lists the feature's background jobs.
func (w *Workspace) Loops() []core.Loop {
	return []core.Loop{{Name: "purge deleted workspaces", Every: 10 * time.Minute, Step: w.Purge}}
}

// Purge erases the workspaces that were deleted longer ago than PurgeAfter.
func (w *Workspace) Purge(ctx context.Context) error {
	// The mark comes first, so that nothing half erased can be restored.
	var due []core.ID
	err := w.core.DB.SelectContext(ctx, &due, `
		UPDATE workspaces SET purging = true WHERE deleted_at <= $1 RETURNING workspace_id`, w.core.Now().Add(-PurgeAfter))
	for _, id := range due {
		if err == nil {
			err = w.purge(ctx, id)
		}
	}
	return err
}

// largeTables could make the workspace's cascade one long transaction. Each
// comes before those that it refers to.
var largeTables = []string{"audit_events", "claims", "resources", "idempotency_keys", "templates", "credentials", "ai_accounts"}

func (w *Workspace) purge(ctx context.Context, id core.ID) error {
	for _, purge := range w.purgers {
		if err := purge(ctx, id); err != nil {
			return err
		}
	}
	for _, table := range largeTables {
		err := w.core.DeleteInBatches(ctx, `
			DELETE FROM `+table+`
			WHERE ctid = ANY (ARRAY(SELECT ctid FROM `+table+` WHERE workspace_id = $1 LIMIT $2))`, id, core.PruneBatch)
		if err != nil {
			return err
		}
	}
	purged, err := core.Changed(w.core.DB.ExecContext(ctx, `
		WITH forgotten AS (UPDATE sign_ins SET workspace_id = NULL WHERE workspace_id = $1)
		DELETE FROM workspaces WHERE workspace_id = $1`, id))
	if purged {
		w.core.Log.InfoContext(ctx, "purged a deleted workspace", "workspace_id", id.String())
	}
	return err
}
