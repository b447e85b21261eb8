package queue

import (
	"context"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

// Summary is a message as a list shows it: where it stands, without its payload.
type Summary struct {
	Header
	Recipient      Party     `json:"recipient"`
	State          State     `json:"state" db:"state" enum:"pending,leased,acked,expired,dead,cancelled"`
	Attempt        int       `json:"attempt" db:"attempt" doc:"How many leases it has had since it was sent or retried."`
	PayloadBytes   int       `json:"payload_bytes" db:"payload_bytes"`
	AvailableAt    core.Time `json:"available_at" db:"available_at" doc:"When a pending message can be leased."`
	LeaseExpiresAt core.Time `json:"lease_expires_at" db:"lease_expires_at"`
	ExpiresAt      core.Time `json:"expires_at" db:"expires_at"`
}

// Message is all that is known of a message.
type Message struct {
	Summary
	Payload  core.JSON `json:"payload,omitzero" doc:"Left out for a viewer."`
	Attempts []Attempt `json:"attempts"`
	Events   []Event   `json:"events" doc:"What befell the message outside its attempts."`
}

// Attempt is one lease on a message.
type Attempt struct {
	Attempt  int       `json:"attempt" db:"attempt"`
	LeasedAt core.Time `json:"leased_at" db:"leased_at"`
	EndedAt  core.Time `json:"ended_at" db:"at"`
	Outcome  EventKind `json:"outcome" db:"kind" enum:"leased,acked,nacked,lease_expired"`
	Reason   core.Text `json:"reason" db:"reason"`
}

// Event is something that befell a message outside its attempts.
type Event struct {
	Type   EventKind `json:"type" enum:"expired,dead,retried,cancelled"`
	At     core.Time `json:"at"`
	Reason core.Text `json:"reason"`
}

// MessageResult is one message.
type MessageResult struct {
	Message Message `json:"message"`
}

var historyAccess = core.Scoped(core.ScopeSend, core.ScopeGetPending).OrPerson(core.Viewer)

// GetMessage declares get_message.
func (q *Queue) GetMessage() core.Op[MessageRef, MessageResult] {
	return core.Op[MessageRef, MessageResult]{
		Spec: core.Spec{
			Name:    "get_message",
			Summary: "Read a message that you sent or received, with its state and attempts. Takes no lease.",
			Route:   "GET /v1/messages/{message_id}",
			Access:  historyAccess,
		},
		Run: q.getMessage,
	}
}

func (q *Queue) getMessage(ctx context.Context, call *core.Call, in MessageRef) (MessageResult, error) {
	if err := q.catchUp(ctx); err != nil {
		return MessageResult{}, err
	}
	where := ownMessage(call, in.MessageID)
	if call.Account != nil {
		where.AndIf(!call.Has(core.ScopeSend), "m.recipient_id = ?", call.Account.ID)
		where.AndIf(!call.Has(core.ScopeGetPending), "m.sender_id = ?", call.Account.ID)
	}
	message, err := loadMessage(ctx, q.core.DB, where)
	if !readsPayloads(call) {
		message.Payload = nil
	}
	return MessageResult{message}, err
}

// joinQueue joins each message m to its queue row, which a settled one lacks.
const joinQueue = `
	LEFT JOIN LATERAL (SELECT * FROM queue WHERE recipient_id = m.recipient_id AND message_id = m.message_id OFFSET 0) q ON true`

func readsPayloads(call *core.Call) bool {
	return call.Person == nil || call.Person.Role.AtLeast(core.Admin)
}

var summaryColumns = headerColumns + `,
	m.recipient_id AS "to.id", m.recipient_person AS "to.person",
	(SELECT friendly_name FROM ai_accounts WHERE ai_account_id = m.recipient_id) AS "to.account",
	CASE WHEN q.state IN ('ready', 'delayed') THEN 'pending' ELSE coalesce(q.state::text, m.ended, 'acked') END AS state,
	coalesce(q.attempt, (SELECT attempt FROM message_events WHERE message_id = m.message_id ORDER BY ordinal DESC LIMIT 1), 0) AS attempt,
	length(m.payload) AS payload_bytes,
	CASE WHEN q.state IN ('ready', 'delayed') THEN q.available_at END AS available_at,
	CASE WHEN q.state = 'leased' THEN q.due_at END AS lease_expires_at,
	CASE WHEN q.state IS NULL THEN m.expires_at ELSE q.expires_at END AS expires_at`

type summaryRow struct {
	Summary
	From end `db:"from"`
	To   end `db:"to"`
}

func (r summaryRow) summary() Summary {
	r.Sender, r.Recipient = r.From.party(), r.To.party()
	return r.Summary
}

func loadMessage(ctx context.Context, db sqlx.QueryerContext, where core.Where) (Message, error) {
	var row struct {
		summaryRow
		Payload  []byte    `db:"payload"`
		LeasedAt core.Time `db:"leased_at"`
	}
	err := sqlx.GetContext(ctx, db, &row, `
		SELECT `+summaryColumns+`, m.payload, q.leased_at FROM messages m`+joinQueue+` WHERE `+where.SQL(), where.Args...)
	if err != nil {
		return Message{}, core.OrMissing(err, "message")
	}
	var history []Attempt
	err = sqlx.SelectContext(ctx, db, &history, `
		SELECT attempt, leased_at, at, kind, reason FROM message_events WHERE message_id = $1 ORDER BY ordinal`, row.ID)
	if err != nil {
		return Message{}, err
	}

	message := Message{Summary: row.summary(), Payload: row.Payload}
	if row.State == Leased {
		history = append(history, Attempt{Attempt: row.Attempt, LeasedAt: row.LeasedAt, Outcome: EventKind(Leased)})
	}
	for _, item := range history {
		last := len(message.Attempts) - 1
		switch {
		case item.LeasedAt.IsZero():
			message.Events = append(message.Events, Event{item.Outcome, item.EndedAt, item.Reason})
		case item.Outcome == EventAcked && last >= 0 && message.Attempts[last].ranOutAs(item):
			message.Attempts[last] = item
		default:
			message.Attempts = append(message.Attempts, item)
		}
	}
	return message, nil
}

// ranOutAs reports whether a is the same lease as one that was then acked late.
func (a Attempt) ranOutAs(acked Attempt) bool {
	return a.Outcome == EventLeaseExpired && a.Attempt == acked.Attempt && a.LeasedAt.Equal(acked.LeasedAt)
}
