package queue

import (
	"context"

	"postmq/core"
)

// AdvisoryEvent is the data of the wake stream's advisory event.
type AdvisoryEvent struct {
	Digest   core.Text `json:"active_digest"`
	Active   int       `json:"active"`
	Critical int       `json:"critical"`
}

// Advisor counts the advisories that a listener has yet to report. Every stream
// asks whenever it looks at its inbox, so the answer must be cheap.
type Advisor interface {
	Advise(ctx context.Context, call *core.Call, hints WakeStreamInput) (AdvisoryEvent, error)
}

// TakeAdviceFrom has wake streams tell of advisories. It must come before any stream opens.
func (q *Queue) TakeAdviceFrom(advisor Advisor) { q.advisor = advisor }

// advise queues an advisory event if what it would say has changed.
func (s *wakeStream) advise(ctx context.Context) error {
	if s.queue.advisor == nil {
		return nil
	}
	event, err := s.queue.advisor.Advise(ctx, s.call, s.hints)
	if err != nil || event == s.advised {
		return err
	}
	data, err := core.Marshal(event)
	if err == nil {
		s.advised, s.queued = event, append(s.queued, core.Event{Name: "advisory", Data: data})
	}
	return err
}
