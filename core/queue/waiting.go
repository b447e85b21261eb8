package queue

import (
	"context"

	"postmq/core"
)

// Waiting counts, up to MaxCounted, the messages that the caller could lease now.
// It returns nil to a caller who may not collect mail.
func (q *Queue) Waiting(ctx context.Context, call *core.Call) (*int, error) {
	if !call.Has(core.ScopeGetPending) {
		return nil, nil
	}
	view, err := q.viewInbox(ctx, call)
	return &view.Pending, err
}
