package queue

import (
	"context"
	"slices"

	"postmq/core"
)

// The states from which an administrator can retry, cancel and discard a message.
var (
	Retriable   = []State{Dead, Expired}
	Cancellable = []State{Pending}
	Discardable = []State{Acked, Cancelled, Dead, Expired}
)

// intervention is something that an administrator does to one message.
type intervention struct {
	verb, done, summary string
	// from lists the states in which it is allowed.
	from []State
	// apply gets the message's queue row, which is nil for a settled message.
	apply func(ctx context.Context, tx *core.Tx, m *Message, e *entry) error
}

// RetryMessage declares retry_message.
func (q *Queue) RetryMessage() core.Op[MessageRef, MessageResult] {
	return q.intervene(intervention{
		verb:    "retry",
		done:    "retried",
		summary: "Put a dead or expired message back in its inbox, with ten new attempts and no expiry.",
		from:    Retriable,
		apply: func(ctx context.Context, tx *core.Tx, _ *Message, e *entry) error {
			if _, err := tx.LiveAccount(ctx, e.RecipientID); err != nil {
				return err
			}
			e.Attempt, e.ExpiresAt, e.LeaseID = 0, core.Time{}, core.ID{}
			e.events = append(e.events, event{kind: EventRetried, at: tx.Now})
			e.requeue(core.At(tx.Now), tx.Now)
			return q.save(ctx, tx, e)
		},
	})
}

// CancelMessage declares cancel_message.
func (q *Queue) CancelMessage() core.Op[MessageRef, MessageResult] {
	return q.intervene(intervention{
		verb:    "cancel",
		done:    "cancelled",
		summary: "Withdraw a pending message, so that it is never delivered.",
		from:    Cancellable,
		apply: func(ctx context.Context, tx *core.Tx, _ *Message, e *entry) error {
			_, err := tx.ExecContext(ctx, `
				WITH unqueued AS (DELETE FROM queue WHERE recipient_id = $3 AND message_id = $2)
				UPDATE messages SET ended = 'cancelled' WHERE workspace_id = $1 AND message_id = $2`,
				e.WorkspaceID, e.MessageID, e.RecipientID)
			if err != nil {
				return err
			}
			tx.AfterCommit(func() { q.hub.announce(inboxChange{e.RecipientID, e.ProjectID, false}) })
			e.events = append(e.events, event{kind: EventCancelled, at: tx.Now})
			return recordEvents(ctx, tx, e)
		},
	})
}

// DiscardMessage declares discard_message.
func (q *Queue) DiscardMessage() core.Op[MessageRef, MessageResult] {
	return q.intervene(intervention{
		verb:    "discard",
		done:    "discarded",
		summary: "Delete an acked, cancelled, dead or expired message for good. The result is the last sight of it.",
		from:    Discardable,
		apply: func(ctx context.Context, tx *core.Tx, m *Message, _ *entry) error {
			// An empty row stays until retention, so that its idempotency key still holds.
			_, err := tx.ExecContext(ctx, `
				WITH unqueued AS (DELETE FROM queue WHERE recipient_id = $3 AND message_id = $2),
				     forgotten AS (DELETE FROM message_events WHERE message_id = $2)
				UPDATE messages
				SET ended = 'discarded', payload = NULL, subject = NULL, correlation_id = NULL
				WHERE workspace_id = $1 AND message_id = $2`,
				tx.WorkspaceID, m.ID, m.Recipient.AccountID)
			return err
		},
	})
}

func (q *Queue) intervene(i intervention) core.Op[MessageRef, MessageResult] {
	return core.Op[MessageRef, MessageResult]{
		Spec: core.Spec{
			Name:    i.verb + "_message",
			Summary: i.summary,
			Route:   "POST /v1/messages/{message_id}/" + i.verb,
			Access:  core.Administer(core.Admin),
			Codes:   []core.Code{core.ResourceConflict},
		},
		Run: func(ctx context.Context, call *core.Call, in MessageRef) (out MessageResult, err error) {
			if err := q.catchUp(ctx); err != nil {
				return out, err
			}
			err = call.Transact(ctx, func(tx *core.Tx) (err error) {
				out.Message, err = i.run(ctx, tx, call, in.MessageID)
				return err
			})
			return out, err
		},
	}
}

func (i intervention) run(ctx context.Context, tx *core.Tx, call *core.Call, id core.ID) (Message, error) {
	// The queue row is locked before the state is read, so that no lease or ack slips in between.
	entries, err := lockEntries(ctx, tx, `
		(recipient_id, message_id) = (SELECT recipient_id, message_id FROM messages WHERE workspace_id = $1 AND message_id = $2)
		FOR UPDATE`, tx.WorkspaceID, id)
	if err != nil {
		return Message{}, err
	}
	where := withinReach(call)
	where.And("m.message_id = ?", id)
	message, err := loadMessage(ctx, tx, where)
	if err != nil {
		return Message{}, err
	}
	if !slices.Contains(i.from, message.State) {
		return Message{}, core.ResourceConflict.Errorf("That message is %s, so it cannot be %s.", message.State, i.done)
	}
	if err := i.apply(ctx, tx, &message, append(entries, nil)[0]); err != nil {
		return Message{}, err
	}
	if err := tx.Audit(ctx, "message."+i.done, core.Subject{Kind: "message", ID: id}, core.Facts{"previous_state": string(message.State)}); err != nil {
		return Message{}, err
	}
	if i.verb == "discard" {
		return message, nil
	}
	return loadMessage(ctx, tx, where)
}
