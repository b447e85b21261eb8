package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"postmq/core"
)

// SendBatchInput is the input of send_batch.
type SendBatchInput struct {
	Messages []SendInput `json:"messages" is:"required" max:"100"`
}

// SentBatch is the result of send_batch, in the order of its input.
type SentBatch struct {
	Messages []Sent `json:"messages"`
}

// IsReplay reports whether the batch held nothing new.
func (b SentBatch) IsReplay() bool {
	return !slices.ContainsFunc(b.Messages, func(s Sent) bool { return !s.Replayed })
}

// SendBatch declares send_batch.
func (q *Queue) SendBatch() core.Op[SendBatchInput, SentBatch] {
	return core.Op[SendBatchInput, SentBatch]{
		Spec: core.Spec{
			Name:    "send_batch",
			Summary: "Send up to 100 messages at once, each as for send. All are stored, or none.",
			Route:   "POST /v1/messages/batch",
			Access:  core.Scoped(core.ScopeSend),
			Bucket:  core.BucketSend,
			Creates: true,
			Codes:   sendCodes,
		},
		Tokens: func(in SendBatchInput) int { return len(in.Messages) },
		Unseen: func(ctx context.Context, call *core.Call, in SendBatchInput) (int, error) {
			return q.countUnseen(ctx, call, in.Messages)
		},
		Run: q.sendBatch,
	}
}

func (q *Queue) sendBatch(ctx context.Context, call *core.Call, in SendBatchInput) (SentBatch, error) {
	sent, at, err := q.send(ctx, call, in.Messages)
	if refusal, ok := errors.AsType[*core.Error](err); ok && refusal.Details != nil {
		refusal = refusal.About(core.ItemPath("messages", at, refusal.Details.Field))
		refusal.Message = fmt.Sprintf("Nothing was sent, because of messages[%d]: %s", at, refusal.Message)
		return SentBatch{}, refusal
	}
	return SentBatch{sent}, err
}
