package catalog

import (
	"context"

	"postmq/core"
	"postmq/core/claim"
	"postmq/core/queue"
)

// resourceNotices delivers the claims' notices through the queue.
type resourceNotices struct {
	queue *queue.Queue
}

func (r resourceNotices) NotifyOfResources(ctx context.Context, tx *core.Tx, notices []claim.Notice) error {
	messages := make([]queue.Notice, len(notices))
	for i, notice := range notices {
		payload, err := core.Marshal(notice.Payload)
		if err != nil {
			return err
		}
		messages[i] = queue.Notice{
			WorkspaceID: tx.WorkspaceID,
			To:          notice.To,
			ProjectID:   notice.ProjectID,
			Template:    "resource_notice",
			Subject:     notice.Subject,
			Payload:     payload,
		}
	}
	return r.queue.Notify(ctx, tx, messages...)
}
