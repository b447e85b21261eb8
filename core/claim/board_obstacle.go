package claim

import (
	"fmt"
	"slices"
	"time"

	"postmq/core"
)

// Reason says why a claim cannot be granted now.
type Reason struct {
	Code                   string    `json:"code"`
	Detail                 string    `json:"detail"`
	Window                 *Window   `json:"window,omitzero"`
	Via                    *Ref      `json:"via,omitzero"`
	HolderFriendlyName     string    `json:"holder_friendly_name,omitzero"`
	HeldSince              core.Time `json:"held_since,omitzero"`
	ExpiresAt              core.Time `json:"expires_at,omitzero"`
	Blocking               []Holder  `json:"blocking,omitzero"`
	ReachabilityObservedAt core.Time `json:"reachability_observed_at,omitzero"`
	Position               int       `json:"position,omitzero"`

	// final says that waiting is not offered.
	final bool
}

func (r *Reason) denial() error {
	refusal := Denied.Errorf("%s Set max_wait_seconds to wait your turn.", r.Detail)
	if r.final {
		refusal.Message = r.Detail
	}
	return withDetails(refusal, RefusalDetails{Reason: r})
}

// maxListed bounds every list of holders or requests that a client is shown.
const maxListed = 16

// obstacle returns what keeps a claim from being granted now, or nil. line is
// the waiting claims, in turn, and may include the claim itself.
func (b *board) obstacle(t *ticket, line []*ticket) *Reason {
	reason := b.outOfUse(t)
	if reason == nil {
		reason = b.occupied(t)
	}
	if reason == nil {
		reason = b.protected(t)
	}
	ahead := 0
	for _, other := range line {
		if other.State != Queued || inTurn(other, t) >= 0 || !other.node.overlaps(t.node) {
			continue
		}
		// Nobody overtakes a waiter, unless it is kept out by something that does not
		// keep this claim out: or an incumbent could not use its own window, nor a
		// maintainer mend what the waiter is waiting for.
		if ahead++; reason == nil && b.outOfUse(other) == nil && b.protected(other) == nil {
			reason = &Reason{Code: "held_by_peer", Detail: "Others are waiting ahead of you."}
		}
	}
	if reason != nil && !reason.final {
		reason.Position = ahead + 1
	}
	return reason
}

// outOfUse checks the resource's own state, and what it inherits.
func (b *board) outOfUse(t *ticket) (reason *Reason) {
	for n := t.node; n != nil; n = n.parent {
		var found *Reason
		switch {
		case !n.WithdrawnAt.IsZero():
			found = &Reason{Code: "withdrawn", Detail: "The resource is withdrawn. Use another.", final: true}
		case t.Purpose == purposeMaintenance:
		case n.Reachability != reachable:
			found = &Reason{Code: "unreachable", Detail: "The resource cannot be reached.", ReachabilityObservedAt: n.ReachabilityObservedAt}
		case n.Health == healthUnhealthy:
			found = &Reason{Code: "unhealthy", Detail: "The resource is unhealthy."}
		}
		if found != nil && (reason == nil || found.final) {
			if reason = found; n != t.node {
				reason.Via = n.ref()
			}
		}
	}
	return reason
}

// blockers returns the occupants that leave no room for a claim.
func (b *board) blockers(t *ticket) []*ticket {
	occupants, used := b.occupants(t.node), 0
	for _, other := range occupants {
		if t.Mode == Exclusive || other.Mode == Exclusive || other.node != t.node {
			return occupants
		}
		used += other.Quantity
	}
	if used+t.Quantity > t.node.Quantity || len(occupants) >= maxOccupants {
		return occupants
	}
	return nil
}

func (b *board) occupied(t *ticket) *Reason {
	blockers := b.blockers(t)
	if len(blockers) == 0 {
		return nil
	}
	first := blockers[max(0, slices.IndexFunc(blockers, func(t *ticket) bool { return t.Holds() }))]
	reason := naming(first, t, blockers)
	switch {
	case first.stuck():
		reason.Code = string(first.Occupancy)
		reason.Detail = fmt.Sprintf("The resource is %s after a claim by %s, until an adapter or an administrator frees it.", first.Occupancy, first.AccountName)
	case first.Purpose == purposeMaintenance:
		reason.Code, reason.Detail = "in_maintenance", first.AccountName+" holds the resource for maintenance."
	case first.node != t.node && t.node.under(first.node):
		reason.Code, reason.Detail = "blocked_by_parent", first.AccountName+" holds the resource that this one is part of."
	default:
		reason.Code, reason.Detail = "held_by_peer", first.AccountName+" holds the resource."
	}
	return reason
}

// naming starts a Reason about one of the occupants that stand in a claim's way.
func naming(first, t *ticket, blockers []*ticket) *Reason {
	reason := &Reason{HolderFriendlyName: first.AccountName, HeldSince: first.GrantedAt, Blocking: holders(blockers)}
	if first.Holds() {
		reason.ExpiresAt = first.ExpiresAt
	}
	if first.node != t.node {
		reason.Via = first.node.ref()
	}
	return reason
}

func (b *board) drainRefusal(t *ticket) *Reason {
	blockers := b.blockers(t)
	for _, holder := range blockers {
		if holder.Holds() && holder.YieldPolicy == policyNone {
			reason := naming(holder, t, blockers)
			reason.Code, reason.final = "drain_refused", true
			reason.Detail = holder.AccountName + " holds the resource and does not yield. Claim without a drain to wait for it."
			return reason
		}
	}
	return nil
}

// protected keeps a claim out of a window that is not its own, for as long as it says that it will run.
func (b *board) protected(t *ticket) *Reason {
	for _, n := range b.nodes {
		if len(n.windows) == 0 || !n.overlaps(t.node) || n.has(t.AccountID, Incumbent) {
			continue
		}
		for _, w := range n.windows {
			if !w.EndsAt.Reached(b.now) && t.keptOutFrom(w).Reached(b.now) {
				reason := &Reason{Code: "protected_window", Detail: "The resource is kept for its incumbent until " + w.EndsAt.String() + ".", Window: &w}
				if n != t.node {
					reason.Via = n.ref()
				}
				return reason
			}
		}
	}
	return nil
}

// keptOutFrom returns the first instant at which the claim, if granted, would run into a window.
func (t *ticket) keptOutFrom(w Window) core.Time {
	if t.ExpectedSeconds == nil {
		return w.StartsAt
	}
	return core.At(w.StartsAt.Std().Add(time.Millisecond - seconds(*t.ExpectedSeconds)))
}
