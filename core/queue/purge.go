package queue

import (
	"context"

	"postmq/core"
)

// Purge erases a deleted workspace's messages, which no foreign key would.
func (q *Queue) Purge(ctx context.Context, workspaceID core.ID) error {
	for more := true; more; {
		err := q.core.ServerTransact(ctx, workspaceID, func(tx *core.Tx) error {
			var batch []core.ID
			err := tx.SelectContext(ctx, &batch, `
				WITH batch AS (
					SELECT message_id, recipient_id FROM messages WHERE workspace_id = $1 ORDER BY message_id LIMIT $2
				), unqueued AS (
					DELETE FROM queue q USING batch WHERE q.recipient_id = batch.recipient_id AND q.message_id = batch.message_id
				)
				SELECT message_id FROM batch`, workspaceID, core.PruneBatch)
			if more = len(batch) > 0; err != nil {
				return err
			}
			// A statement of its own sees the events of a sweep that the first one waited for.
			_, err = tx.ExecContext(ctx, `
				WITH forgotten AS (DELETE FROM message_events WHERE message_id = ANY ($2))
				DELETE FROM messages WHERE workspace_id = $1 AND message_id = ANY ($2)`, workspaceID, core.IDArray(batch))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
