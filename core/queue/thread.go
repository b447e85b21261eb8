package queue

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

const (
	maxAncestors = 25
	maxReplies   = 50
	// maxThreadPayload keeps a thread small. A larger payload is read with get_message.
	maxThreadPayload = 2048
)

// Post is one message of a thread.
type Post struct {
	Summary
	Payload core.JSON `json:"payload,omitzero" doc:"Left out for a viewer, and if it is large."`
}

// Thread is a message with those that it answers and those that follow from it, oldest first.
type Thread struct {
	Posts []Post `json:"posts"`
	// Earlier and Later report that the thread goes on beyond these.
	Earlier bool `json:"earlier"`
	Later   bool `json:"later"`
}

// GetThread declares get_thread.
func (q *Queue) GetThread() core.Op[MessageRef, Thread] {
	return core.Op[MessageRef, Thread]{
		Spec: core.Spec{
			Name:    "get_thread",
			Summary: "Read the messages that one answers, and the replies that follow from it.",
			Access:  core.Access{Role: core.Viewer},
		},
		Run: func(ctx context.Context, call *core.Call, in MessageRef) (out Thread, err error) {
			err = q.readHistory(ctx, func(tx *sqlx.Tx) (err error) {
				out, err = loadThread(ctx, tx, call, in.MessageID)
				return err
			})
			return out, err
		},
	}
}

// loadThread passes through discarded messages, which keep their place in a thread but are not shown.
func loadThread(ctx context.Context, tx *sqlx.Tx, call *core.Call, id core.ID) (thread Thread, err error) {
	// Each walk starts with the message itself, and PostgreSQL takes it no further than the limit.
	var up, down []core.ID
	err = tx.SelectContext(ctx, &up, `
		WITH RECURSIVE up AS (
			SELECT message_id, in_reply_to FROM messages
			WHERE workspace_id = $1 AND message_id = $2 AND ended IS DISTINCT FROM 'discarded'
			UNION ALL
			SELECT parent.* FROM up, LATERAL (
				SELECT message_id, in_reply_to FROM messages WHERE workspace_id = $1 AND message_id = up.in_reply_to OFFSET 0) parent
		)
		SELECT message_id FROM up LIMIT $3`, call.Workspace.ID, id, maxAncestors+2)
	if err != nil {
		return thread, err
	}
	if len(up) == 0 {
		return thread, core.Missing("message")
	}
	err = tx.SelectContext(ctx, &down, `
		WITH RECURSIVE down (message_id) AS (
			SELECT $1::uuid
			UNION ALL
			SELECT reply.* FROM down, LATERAL (
				SELECT message_id FROM messages WHERE in_reply_to = down.message_id ORDER BY message_id LIMIT $2) reply
		)
		SELECT message_id FROM down LIMIT $2`, id, maxReplies+2)
	if err != nil {
		return thread, err
	}
	up, down = up[1:], down[1:]
	thread.Earlier, thread.Later = len(up) > maxAncestors, len(down) > maxReplies
	ids := slices.Concat(up[:min(len(up), maxAncestors)], []core.ID{id}, down[:min(len(down), maxReplies)])

	var rows []struct {
		summaryRow
		Payload []byte `db:"payload"`
	}
	where := withinReach(call)
	query := `
		SELECT ` + summaryColumns + `,
		       CASE WHEN ` + where.Arg(readsPayloads(call)) + ` AND length(m.payload) <= ` + where.Arg(maxThreadPayload) + `
		            THEN m.payload END AS payload
		FROM ` + messagesNamed(&where, call, ids) + joinQueue + `
		WHERE ` + where.SQL() + `
		ORDER BY m.message_id`
	err = tx.SelectContext(ctx, &rows, query, where.Args...)
	for _, row := range rows {
		thread.Posts = append(thread.Posts, Post{row.summary(), row.Payload})
	}
	return thread, err
}
