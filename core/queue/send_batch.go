package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"postmq/core"
)

// SendBatchInput is the input of send_batch.
type SendBatchInput struct {
	Messages []SendInput `json:"messages" is:"required" max:"100"`
	core.Idempotent
}

// keyed returns the messages, giving those with no key of their own one from the batch's.
func (in SendBatchInput) keyed() []SendInput {
	if in.IdempotencyKey == "" {
		return in.Messages
	}
	messages := slices.Clone(in.Messages)
	for i := range messages {
		if m := &messages[i]; m.IdempotencyKey == "" {
			// No caller's own key can hold a NUL.
			m.IdempotencyKey, m.batchSize = in.IdempotencyKey+"\x00"+strconv.Itoa(i), len(messages)
		}
	}
	return messages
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
		Guard: func(ctx context.Context, call *core.Call, in SendBatchInput) error {
			for i := range in.Messages {
				if err := checkBinding(ctx, call, in.Messages[i]); err != nil {
					return blame(i, err)
				}
			}
			return nil
		},
		Tokens: func(in SendBatchInput) int { return len(in.Messages) },
		Unseen: func(ctx context.Context, call *core.Call, in SendBatchInput) (int, error) {
			return q.countUnseen(ctx, call, in.keyed())
		},
		Run: q.sendBatch,
	}
}

func (q *Queue) sendBatch(ctx context.Context, call *core.Call, in SendBatchInput) (SentBatch, error) {
	sent, at, err := q.send(ctx, call, in.keyed())
	if err != nil {
		// No message is new, so it costs what any refused call does.
		call.Refund(1)
		return SentBatch{}, blame(at, err)
	}
	return SentBatch{sent}, nil
}

// blame rewords the refusal of one message as the refusal of its batch.
func blame(at int, err error) error {
	refusal, ok := errors.AsType[*core.Error](err)
	if !ok || refusal.Details == nil {
		return err
	}
	refusal = refusal.About(core.ItemPath("messages", at, refusal.Details.Field))
	refusal.Message = fmt.Sprintf("Nothing was sent, because of messages[%d]: %s", at, refusal.Message)
	return refusal
}
