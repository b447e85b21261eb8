package claim

import (
	"context"
	"time"

	"postmq/core"
)

// HeldRef names a claim that the caller holds.
type HeldRef struct {
	ClaimRef
	Fence *int64 `json:"fence" range:"0,9007199254740991" doc:"The claim's fence. Optional for a plain lock."`
}

// Renewed is the result of renew_claim.
type Renewed struct {
	ClaimID   core.ID   `json:"claim_id"`
	ExpiresAt core.Time `json:"expires_at"`
	Now       core.Time `json:"now"`
}

var holderCodes = []core.Code{ClaimNotFound, ClaimExpired, NotAdmitted, NotHeld, FenceStale}

// RenewClaim declares renew_claim.
func (s *Claims) RenewClaim() core.Op[HeldRef, Renewed] {
	return core.Op[HeldRef, Renewed]{
		Spec: core.Spec{
			Name:    "renew_claim",
			Summary: "Keep an admitted claim for another ttl_seconds. If it is refused for anything but its rate, you have lost the resource: stop using it.",
			Route:   "POST /v1/claims/{claim_id}/renew",
			Access:  core.Scoped(core.ScopeClaim),
			Codes:   holderCodes,
		},
		Throttle: &core.Throttle[HeldRef]{Window: 5 * time.Second, Code: RateLimited, Object: func(in HeldRef) core.ID { return in.ClaimID }},
		Run: func(ctx context.Context, call *core.Call, in HeldRef) (Renewed, error) {
			return decide(ctx, s, call, target{claimID: in.ClaimID}, func(sc *scene) error {
				if err := sc.checkHolder(in.Fence); err != nil {
					return err
				}
				// Kept, not undone: a holder that was told of its loss must stay lost on every instance's clock.
				if sc.refusal = notAdmitted(sc.claim); sc.refusal == nil {
					sc.admit(sc.claim)
				}
				return nil
			}, func(sc *scene) Renewed { return Renewed{sc.claim.ID, sc.claim.ExpiresAt, core.At(sc.now)} })
		},
	}
}

func (sc *scene) checkHolder(fence *int64) error {
	if err := sc.requireHolder(); err != nil {
		return err
	}
	if sc.claim.Fence == nil {
		return notAdmitted(sc.claim)
	}
	return sc.claim.checkFence(fence)
}

// notAdmitted refuses a claim in any other state than admitted.
func notAdmitted(t *ticket) error {
	switch t.State {
	case Admitted:
		return nil
	case Queued, Granted:
		return NotAdmitted.Errorf("The claim is %s, not admitted. Wait for it, or call cancel_claim.", t.State)
	case Expired, Revoked:
		return ClaimExpired.Errorf("The claim was %s. Stop using the resource, and claim it again if you need it.", t.State)
	}
	return NotHeld.Errorf("The claim has ended: it is %s.", t.State)
}

// ReleaseInput is the input of release_claim.
type ReleaseInput struct {
	HeldRef
	Receipt *Receipt `json:"receipt" doc:"How you left the resource. Not needed for a plain lock."`
}

// Release is the result of release_claim.
type Release struct {
	ResourceResult
	Claim Claim `json:"claim"`
}

// ReleaseClaim declares release_claim.
func (s *Claims) ReleaseClaim() core.Op[ReleaseInput, Release] {
	return core.Op[ReleaseInput, Release]{
		Spec: core.Spec{
			Name:    "release_claim",
			Summary: "Give back what you hold as soon as you are done, so that the next agent gets it. Safe to repeat.",
			Route:   "POST /v1/claims/{claim_id}/release",
			Access:  core.Scoped(core.ScopeClaim),
			Codes:   holderCodes,
		},
		Run: func(ctx context.Context, call *core.Call, in ReleaseInput) (Release, error) {
			return decide(ctx, s, call, target{claimID: in.ClaimID},
				func(sc *scene) error { return sc.release(in) },
				func(sc *scene) Release { return Release{sc.theResource(), sc.showClaim(sc.claim)} })
		},
	}
}

func (sc *scene) release(in ReleaseInput) error {
	if err := sc.checkHolder(in.Fence); err != nil {
		return err
	}
	t := sc.claim
	switch t.State {
	case Released:
		return nil
	case Admitted, Expired, Revoked:
	default:
		return notAdmitted(t)
	}
	if in.Receipt == nil && !t.node.IsLock() {
		return core.Malformed("receipt", "is required, to say how the job left the resource")
	}
	// A late receipt still counts, since the provider may have no second chance to give it.
	if sc.refusal = notAdmitted(t); sc.refusal == nil {
		sc.end(t, Released, "released", Reconciling)
	}
	if t.node.IsLock() {
		t.Occupancy = Vacant
		return nil
	}
	if in.Receipt.Execution != "" {
		t.Execution, t.ExecutionObservedAt, t.dirty = core.Text(in.Receipt.Execution), in.Receipt.ObservedAt, true
	}
	if err := sc.weigh(t, *in.Receipt); err != nil {
		return err
	}
	if t.State == Released && t.stuck() {
		sc.tellAdapters(t, noticeReconcileNeeded)
	}
	return nil
}

// CancelClaim declares cancel_claim.
func (s *Claims) CancelClaim() core.Op[ClaimRef, ClaimResult] {
	return core.Op[ClaimRef, ClaimResult]{
		Spec: core.Spec{
			Name:    "cancel_claim",
			Summary: "Leave the queue, or give up a claim that is not admitted yet. For an admitted one, call release_claim.",
			Route:   "POST /v1/claims/{claim_id}/cancel",
			Access:  core.Scoped(core.ScopeClaim),
			Codes:   []core.Code{ClaimNotFound, NotHeld, core.ResourceConflict},
		},
		Run: func(ctx context.Context, call *core.Call, in ClaimRef) (ClaimResult, error) {
			return decide(ctx, s, call, target{claimID: in.ClaimID}, func(sc *scene) error {
				if err := sc.requireHolder(); err != nil {
					return err
				}
				switch sc.claim.State {
				case Queued, Granted:
					sc.end(sc.claim, Cancelled, "cancelled_by_claimant", Vacant)
					return nil
				case Admitted:
					return core.ResourceConflict.Errorf("The claim is already admitted. Call release_claim.")
				}
				return NotHeld.Errorf("The claim has ended: it is %s.", sc.claim.State)
			}, (*scene).theClaim)
		},
	}
}
