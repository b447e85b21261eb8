package queue

import (
	"context"
	"slices"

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
	core.Page
}

// MessageList is a page of messages, newest first.
type MessageList struct {
	Messages []Summary `json:"messages"`
	core.Next
}

// ListMessages declares list_messages.
func (q *Queue) ListMessages() core.Op[ListMessagesInput, MessageList] {
	return core.Op[ListMessagesInput, MessageList]{
		Spec: core.Spec{
			Name:    "list_messages",
			Summary: "List messages that you sent or received, newest first, without payloads. Takes no lease.",
			Route:   "GET /v1/messages",
			Access:  historyAccess,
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
	condition string
}{
	{"sent", core.ScopeSend, "m.sender_id = ?"},
	{"received", core.ScopeGetPending, "m.recipient_id = ?"},
}

func (q *Queue) listMessages(ctx context.Context, call *core.Call, in ListMessagesInput) (out MessageList, err error) {
	if err := q.catchUp(ctx); err != nil {
		return out, err
	}
	if call.Person != nil && in.Direction == "" {
		out.Messages, err = q.selectSummaries(ctx, in.where(call), in.Fetch())
	} else {
		// A query for each side can follow its own index; one with an OR could not.
		for _, side := range sides {
			if in.Direction != "" && in.Direction != side.direction || call.Account != nil && !call.Has(side.scope) {
				continue
			}
			where := in.where(call)
			where.And(side.condition, call.Actor().ID)
			found, err := q.selectSummaries(ctx, where, in.Fetch())
			if err != nil {
				return out, err
			}
			out.Messages = append(out.Messages, found...)
		}
		slices.SortFunc(out.Messages, func(a, b Summary) int { return b.ID.Compare(a.ID) })
		out.Messages = slices.CompactFunc(out.Messages, func(a, b Summary) bool { return a.ID == b.ID })
	}
	out.Messages, out.Next = core.Cut(in.Page, out.Messages, func(m Summary) core.ID { return m.ID })
	return out, err
}

func (in ListMessagesInput) where(call *core.Call) core.Where {
	where := withinReach(call)
	where.And("m.message_id < ?", in.Before())
	where.AndIf(in.CorrelationID != "", "m.correlation_id = ?", in.CorrelationID)
	where.AndIf(!in.InReplyTo.IsZero(), "m.in_reply_to = ?", in.InReplyTo)
	where.AndIf(!in.SenderID.IsZero(), "m.sender_id = ?", in.SenderID)
	where.AndIf(!in.RecipientID.IsZero(), "m.recipient_id = ?", in.RecipientID)
	switch in.State {
	case Pending:
		where.And("q.state IN ('ready', 'delayed')")
	case Leased:
		where.And("q.state = 'leased' AND q.due_at IS NOT NULL")
	case Expired, Dead:
		where.And("q.workspace_id = m.workspace_id AND q.state = ?", in.State)
	case Acked:
		where.And("q.message_id IS NULL AND m.ended IS NULL")
	case Cancelled:
		where.And("m.ended = 'cancelled'")
	}
	return where
}

func (q *Queue) selectSummaries(ctx context.Context, where core.Where, limit int) ([]Summary, error) {
	var rows []summaryRow
	query := `
		SELECT ` + summaryColumns + `
		FROM ` + withQueue + `
		WHERE ` + where.SQL() + `
		ORDER BY m.message_id DESC
		LIMIT ` + where.Arg(limit)
	if err := q.core.DB.SelectContext(ctx, &rows, query, where.Args...); err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summaries[i] = row.summary()
	}
	return summaries, nil
}
