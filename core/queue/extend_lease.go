package queue

import (
	"context"
	"time"

	"postmq/core"
)

// maxLease is the longest that one attempt can last, with all its extensions.
const maxLease = 12 * time.Hour

// ExtendLeaseInput is the input of extend_lease.
type ExtendLeaseInput struct {
	Receipt
	LeaseSeconds *int `json:"lease_seconds" is:"required" range:"10,3600" doc:"Counted from now."`
}

// Extended is the result of extend_lease.
type Extended struct {
	MessageID      core.ID   `json:"message_id"`
	LeaseExpiresAt core.Time `json:"lease_expires_at"`
}

// ExtendLease declares extend_lease.
func (q *Queue) ExtendLease() core.Op[ExtendLeaseInput, Extended] {
	return core.Op[ExtendLeaseInput, Extended]{
		Spec: core.Spec{
			Name:    "extend_lease",
			Summary: "Get more time on a leased message, before lease_expires_at. It never shortens a lease, and stops at 12 hours in all.",
			Route:   "POST /v1/messages/{message_id}/extend-lease",
			Access:  core.Scoped(core.ScopeAck),
			Codes:   []core.Code{LeaseNotHeld},
		},
		Throttle: &core.Throttle[ExtendLeaseInput]{
			Window: 10 * time.Second,
			Code:   ExtendRateLimited,
			Object: func(in ExtendLeaseInput) core.ID { return in.MessageID },
		},
		Run: q.extendLease,
	}
}

func (q *Queue) extendLease(ctx context.Context, call *core.Call, in ExtendLeaseInput) (out Extended, err error) {
	err = q.changeLease(ctx, call, in.Receipt, func(e *entry) {
		left := e.LeasedAt.Std().Add(maxLease).Sub(call.Now)
		if until := call.Now.Add(min(seconds(*in.LeaseSeconds), left)); until.After(e.DueAt.Std()) {
			e.DueAt = core.At(until)
		}
		out = Extended{e.MessageID, e.DueAt}
	})
	return out, err
}
