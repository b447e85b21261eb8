package queue

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"database/sql"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

// ListMessagesInput is the input of list_messages.
type ListMessagesInput struct {
	Direction     string  `json:"direction" enum:"sent,received"`
	State         State   `json:"state" enum:"pending,leased,acked,expired,dead,cancelled"`
	CorrelationID string  `json:"correlation_id" max:"256"`
	InReplyTo     core.ID `json:"in_reply_to"`
	SenderID      core.ID `json:"sender_id"`
	RecipientID   core.ID `json:"recipient_id"`
	ProjectID     core.ID `json:"project_id"`
	core.Page
}

// MessageList is a page of messages, newest first. A search that gave up early
// leaves it short, or empty, with a cursor to go on from.
type MessageList struct {
	Messages []Summary `json:"messages"`
	core.Next
}

// ListMessages declares list_messages.
func (q *Queue) ListMessages() core.Op[ListMessagesInput, MessageList] {
	return core.Op[ListMessagesInput, MessageList]{
		Spec: core.Spec{
			Name: "list_messages",
			Summary: "List messages that you sent or received, newest first, without payloads. Takes no lease. " +
				"A page may be short: go on until next_cursor is null.",
			Route:  "GET /v1/messages",
			Access: historyAccess,
		},
		Guard: func(_ context.Context, call *core.Call, in ListMessagesInput) error {
			for _, side := range sides {
				if call.Account != nil && in.Direction == side.direction && !call.Has(side.scope) {
					return core.ScopeRefusal(side.scope)
				}
			}
			return nil
		},
		Run: q.listMessages,
	}
}

// sides are the two ways in which a message can be an account's own.
var sides = []struct {
	direction string
	scope     core.Scope
	party     func(*ListMessagesInput) *core.ID
}{
	{"sent", core.ScopeSend, func(in *ListMessagesInput) *core.ID { return &in.SenderID }},
	{"received", core.ScopeGetPending, func(in *ListMessagesInput) *core.ID { return &in.RecipientID }},
}

// searches splits a list by side: each can follow its own index, and an OR could not.
func (in ListMessagesInput) searches(call *core.Call) (searches []search) {
	if call.Person != nil && in.Direction == "" {
		return []search{{call, in}}
	}
	for _, side := range sides {
		if in.Direction != "" && in.Direction != side.direction || call.Account != nil && !call.Has(side.scope) {
			continue
		}
		own := in
		own.Direction = side.direction
		if party := side.party(&own); party.IsZero() || *party == call.Actor().ID {
			*party = call.Actor().ID
			searches = append(searches, search{call, own})
		}
	}
	return searches
}

func (q *Queue) listMessages(ctx context.Context, call *core.Call, in ListMessagesInput) (out MessageList, err error) {
	// A search that gives up may stop at a message of another project, whose id
	// would tell a bound caller when it was sent. So its cursors are enciphered.
	var veil cipher.Block
	if !call.Project().IsZero() {
		if veil, err = aes.NewCipher(q.core.Key.Derive("message cursor")); err != nil {
			return out, err
		}
		if !in.Cursor.IsZero() {
			veil.Decrypt(in.Cursor[:], in.Cursor[:])
		}
	}
	err = q.readHistory(ctx, func(tx *sqlx.Tx) error {
		var all stretch
		for _, s := range in.searches(call) {
			found, err := s.run(ctx, tx)
			if err != nil {
				return err
			}
			all.ids = append(all.ids, found.ids...)
			all.stopAt(found.floor)
		}
		all.tidy()
		ids, next := core.Cut(in.Page, all.ids, func(id core.ID) core.ID { return id })
		out.NextCursor = cmp.Or(next.NextCursor, all.floor)
		out.Messages, err = selectSummaries(ctx, tx, call, ids)
		return err
	})
	if veil != nil && !out.NextCursor.IsZero() {
		veil.Encrypt(out.NextCursor[:], out.NextCursor[:])
	}
	return out, err
}

// readHistory reads from one snapshot, with plans that walk and probe indexes
// whatever the statistics say; see hotSettings. It leaves the hot connections to sends.
func (q *Queue) readHistory(ctx context.Context, read func(*sqlx.Tx) error) error {
	if err := q.catchUp(ctx); err != nil {
		return err
	}
	tx, err := q.core.DB.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // There is nothing to commit.
	if _, err := tx.ExecContext(ctx, pinPlansSQL); err != nil {
		return err
	}
	return read(tx)
}

var pinPlansSQL = func() (statements string) {
	for name, value := range hotSettings {
		statements += "SET LOCAL " + name + " = " + value + ";"
	}
	return statements
}()

// messagesNamed is a FROM item m: the caller's workspace's messages with these ids, in their order.
func messagesNamed(where *core.Where, call *core.Call, ids []core.ID) string {
	return `unnest(` + where.Arg(core.IDArray(ids)) + `::uuid[]) AS named (id)
		CROSS JOIN LATERAL (
			SELECT * FROM messages WHERE workspace_id = ` + where.Arg(call.Workspace.ID) + ` AND message_id = named.id OFFSET 0
		) m`
}

func selectSummaries(ctx context.Context, db sqlx.QueryerContext, call *core.Call, ids []core.ID) ([]Summary, error) {
	var rows []summaryRow
	where := withinReach(call)
	query := `
		SELECT ` + summaryColumns + `
		FROM ` + messagesNamed(&where, call, ids) + joinQueue + `
		WHERE ` + where.SQL() + `
		ORDER BY m.message_id DESC`
	if err := sqlx.SelectContext(ctx, db, &rows, query, where.Args...); err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summaries[i] = row.summary()
	}
	return summaries, nil
}
