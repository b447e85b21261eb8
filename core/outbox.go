package core

import (
	"context"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"postmq/core/postgres"
)

// Subscriptions is what a workspace's enabled webhooks listen for, parted by
// spaces: event types, families such as "claim.*", or "*".
type Subscriptions string

// Cover reports whether any webhook wants events of this type.
func (s Subscriptions) Cover(eventType string) bool {
	for pattern := range strings.FieldsSeq(string(s)) {
		if prefix, wild := strings.CutSuffix(pattern, "*"); pattern == eventType || wild && strings.HasPrefix(eventType, prefix) {
			return true
		}
	}
	return false
}

// OutboxEvent is something that webhooks may be told of.
type OutboxEvent struct {
	WorkspaceID, ID ID
	Type            string
	At              time.Time
	// Body is exactly what is signed and sent.
	Body []byte
}

// NewOutboxEvent wraps data as a webhook's receiver gets it.
func NewOutboxEvent[T any](workspaceID ID, eventType string, at time.Time, data T) (OutboxEvent, error) {
	body, err := Marshal(struct {
		Type      string `json:"type"`
		Timestamp Time   `json:"timestamp"`
		Data      T      `json:"data"`
	}{eventType, At(at), data})
	return OutboxEvent{workspaceID, NewID(at), eventType, at, []byte(Redact(string(body)))}, err
}

// Emit queues events for the webhooks that subscribe to them, if the transaction commits.
func (tx *Tx) Emit(ctx context.Context, events ...OutboxEvent) error {
	queued, err := WriteOutbox(ctx, tx, events)
	if queued {
		tx.AfterCommit(tx.core.KickOutbox)
	}
	return err
}

// WriteOutbox is Emit for a transaction on other connections than the core's,
// whose owner calls [Core.KickOutbox] after the commit.
func WriteOutbox(ctx context.Context, tx sqlx.ExecerContext, events []OutboxEvent) (queued bool, err error) {
	n := len(events)
	if n == 0 {
		return false, nil
	}
	workspace, id, kind := postgres.UUIDs(n), postgres.UUIDs(n), postgres.Texts(n)
	at, body := postgres.Times(n), postgres.Blobs(n, n*len(events[0].Body))
	for _, e := range events {
		workspace.UUID(e.WorkspaceID)
		id.UUID(e.ID)
		kind.Text(e.Type)
		at.Time(e.At)
		body.Blob(e.Body)
	}
	return Changed(tx.ExecContext(ctx, `
		INSERT INTO webhook_deliveries (webhook_id, delivery_id, workspace_id, event_type, created_at, next_attempt_at, body)
		SELECT h.webhook_id, e.id, e.workspace_id, e.type, e.at, e.at, e.body
		FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::timestamptz[], $5::bytea[]) AS e (workspace_id, id, type, at, body)
		JOIN webhooks h USING (workspace_id)
		WHERE h.disabled_reason IS NULL
		  AND h.event_types && ARRAY[e.type, split_part(e.type, '.', 1) || '.*', '*']`,
		workspace, id, kind, at, body))
}

// KickOutbox says that a delivery may be due.
func (c *Core) KickOutbox() { Kick(c.outbox) }

// OutboxKicked is signalled by KickOutbox, for the one loop that delivers.
func (c *Core) OutboxKicked() <-chan struct{} { return c.outbox }
