package queue

import (
	"context"
	"fmt"

	"postmq/core"
)

// MaxCounted is where counts of waiting mail stop, so that a wake or a list
// costs the same however deep the backlog.
const MaxCounted = 10_000

// InboxEvent is the data of a wake stream's inbox event.
type InboxEvent struct {
	Reason  string `json:"reason" enum:"connected,available,drained"`
	Pending int    `json:"pending" db:"pending" doc:"Leasable messages, counted up to 10,000."`
	// ChangedSinceCursor is never null, which clients would read as false.
	ChangedSinceCursor bool      `json:"changed_since_cursor"`
	OldestPendingAt    core.Time `json:"oldest_pending_at" db:"oldest"`
	Newest             *Newest   `json:"newest"`
}

// Newest is the header of the newest waiting message. Clients pass it on to a
// model, so it holds no text of the sender's beyond what they expect.
type Newest struct {
	MessageID     core.ID   `json:"message_id"`
	Sender        Party     `json:"sender"`
	Template      string    `json:"template"`
	Subject       core.Text `json:"subject"`
	Priority      Priority  `json:"priority" enum:"low,normal,high"`
	CorrelationID core.Text `json:"correlation_id"`
}

// cursor is what a client has been told of an inbox.
type cursor struct {
	// inbox keeps a cursor from meaning anything for another inbox.
	inbox uint32
	// mark is the latest point at which a message became leasable.
	mark int64
	// pending catches a message that commits after one with a later mark.
	pending int
}

const cursorFormat = "%08x-%d-%d"

func (c cursor) String() string { return fmt.Sprintf(cursorFormat, c.inbox, c.mark, c.pending) }

// parseCursor reports false for anything that this server did not make.
func parseCursor(text string) (c cursor, ok bool) {
	_, err := fmt.Sscanf(text, cursorFormat, &c.inbox, &c.mark, &c.pending)
	return c, err == nil && c.String() == text
}

// since reports whether anything has become leasable after an earlier cursor.
func (c cursor) since(earlier cursor) bool {
	return c.inbox != earlier.inbox || c.mark > earlier.mark || c.pending > earlier.pending
}

// inboxView is an inbox as one credential sees it.
type inboxView struct {
	InboxEvent
	Mark int64 `db:"mark"`
	// LastMark is the latest that this database has given out to any inbox.
	LastMark int64   `db:"last_mark"`
	NewestID core.ID `db:"newest_id"`
	inbox    uint32
}

func (v inboxView) cursor() cursor { return cursor{v.inbox, v.Mark, v.Pending} }

func (q *Queue) viewInbox(ctx context.Context, call *core.Call) (view inboxView, err error) {
	if err := q.catchUp(ctx); err != nil {
		return view, err
	}
	var where core.Where
	where.And("recipient_id = ? AND state = 'ready'", call.Account.ID)
	where.AndIf(!call.Project().IsZero(), "project_id = ?", call.Project())
	query := `
		WITH head AS (
			SELECT count(*) AS pending, min(available_at) AS oldest, max(coalesce(returned, position)) AS mark
			FROM (SELECT * FROM queue WHERE ` + where.SQL() + ` ORDER BY priority, position LIMIT ` + where.Arg(MaxCounted) + `) counted
		), newest AS (
			SELECT message_id, position
			FROM generate_series(0, 2) AS rank,
			LATERAL (SELECT * FROM queue WHERE ` + where.SQL() + ` AND priority = rank ORDER BY position DESC LIMIT 1) last
			ORDER BY position DESC
			LIMIT 1
		)
		SELECT pending, oldest, greatest(mark, newest.position, 0) AS mark, newest.message_id AS newest_id,
		       (SELECT last_value FROM queue_position) AS last_mark
		FROM head LEFT JOIN newest ON true`
	if err := q.core.DB.GetContext(ctx, &view, query, where.Args...); err != nil {
		return view, err
	}
	project := call.Project()
	view.inbox = uint32(core.Fingerprint(append(project[:], call.Account.ID[:]...)))
	return view, nil
}

// describeNewest fills in the header of the newest message, once an event is sure to be sent.
func (q *Queue) describeNewest(ctx context.Context, call *core.Call, view *inboxView) error {
	if view.NewestID.IsZero() {
		return nil
	}
	var rows []struct {
		Header
		From end `db:"from"`
	}
	err := q.core.DB.SelectContext(ctx, &rows, `
		SELECT `+headerColumns+` FROM messages m WHERE workspace_id = $1 AND message_id = $2`, call.Workspace.ID, view.NewestID)
	for _, m := range rows {
		view.Newest = &Newest{m.ID, m.From.party(), m.Template, m.Subject, m.Priority, m.CorrelationID}
	}
	return err
}
