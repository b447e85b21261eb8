package claim

import (
	"slices"

	"postmq/core"
)

// Resource is a resource as it stands now.
type Resource struct {
	Record
	Availability       string   `json:"availability" enum:"available,held,in_maintenance,reconciling,quarantined,blocked_by_parent,unreachable,unhealthy,withdrawn"`
	StoredAvailability string   `json:"stored_availability" doc:"Its own state, leaving out its parents and children."`
	Via                *Ref     `json:"via" doc:"The parent or child that the availability comes from."`
	OccupiedQuantity   int      `json:"occupied_quantity"`
	FreeQuantity       int      `json:"free_quantity"`
	QueueDepth         int      `json:"queue_depth"`
	CurrentClaim       *Holder  `json:"current_claim"`
	Holders            []Holder `json:"holders" doc:"The first 16."`
	ChildrenCount      int      `json:"children_count"`
	ProtectedWindows   []Window `json:"protected_windows"`
	Members            []Member `json:"members"`
	// The slots are shown to adapters and to people.
	ReconcilingForClaimID core.ID `json:"reconciling_for_claim_id"`
	ReconcilingSlots      []Slot  `json:"reconciling_slots"`
}

// Holder is a claim that takes up a resource, as anyone may see it.
type Holder struct {
	FriendlyName string    `json:"holder_friendly_name"`
	State        State     `json:"state"`
	Occupancy    Occupancy `json:"occupancy"`
	Mode         Mode      `json:"mode"`
	Quantity     int       `json:"quantity"`
	YieldPolicy  string    `json:"yield_policy"`
	HeldSince    core.Time `json:"held_since"`
	ExpiresAt    core.Time `json:"expires_at"`
}

// Slot is an ended claim that still takes up a resource.
type Slot struct {
	ClaimID      core.ID   `json:"claim_id"`
	Fence        *int64    `json:"fence"`
	FriendlyName string    `json:"holder_friendly_name"`
	Occupancy    Occupancy `json:"occupancy"`
	Since        core.Time `json:"since"`
}

// ResourceResult is one resource.
type ResourceResult struct {
	Resource Resource  `json:"resource"`
	Now      core.Time `json:"now"`
}

func holders(occupants []*ticket) []Holder {
	var listed []Holder
	for _, t := range occupants[:min(len(occupants), maxListed)] {
		listed = append(listed, Holder{t.AccountName, t.State, t.Occupancy, t.Mode, t.Quantity, t.YieldPolicy, t.GrantedAt, t.ExpiresAt})
	}
	return listed
}

const available = "available"

// ownAvailability leaves out the resource's parents and children.
func (b *board) ownAvailability(n *node) string {
	has := func(test func(*ticket) bool) bool {
		return slices.ContainsFunc(b.tickets, func(t *ticket) bool { return t.node == n && test(t) })
	}
	switch {
	case !n.WithdrawnAt.IsZero():
		return "withdrawn"
	case has(func(t *ticket) bool { return t.Holds() && t.Purpose == purposeMaintenance }):
		return "in_maintenance"
	case has(func(t *ticket) bool { return t.Holds() }):
		return string(Held)
	case has(func(t *ticket) bool { return t.Occupancy == Quarantined }):
		return string(Quarantined)
	case has(func(t *ticket) bool { return t.Occupancy == Reconciling }):
		return string(Reconciling)
	case n.Reachability != reachable:
		return n.Reachability
	case n.Health == healthUnhealthy:
		return n.Health
	}
	return available
}

// availability also returns the parent or child that it comes from, if it does.
func (b *board) availability(n *node) (string, *Ref) {
	if own := b.ownAvailability(n); own != available {
		return own, nil
	}
	for parent := n.parent; parent != nil; parent = parent.parent {
		switch inherited := b.ownAvailability(parent); inherited {
		case available:
		case string(Held), string(Reconciling), string(Quarantined):
			// Never "reconciling", which tells an adapter that this resource has a slot to reconcile.
			return "blocked_by_parent", parent.ref()
		default:
			return inherited, parent.ref()
		}
	}
	if occupants := b.occupants(n); len(occupants) > 0 {
		return string(Held), occupants[0].node.ref()
	}
	return available, nil
}

func (b *board) showResource(n *node, call *core.Call) Resource {
	occupants := b.occupants(n)
	r := Resource{
		Record:             n.Record,
		StoredAvailability: b.ownAvailability(n),
		QueueDepth:         len(b.line(n)),
		Holders:            holders(occupants),
		ProtectedWindows:   n.windows,
		Members:            n.members,
	}
	r.Availability, r.Via = b.availability(n)
	if i := slices.IndexFunc(occupants, func(t *ticket) bool { return t.Holds() }); i >= 0 {
		r.CurrentClaim = &holders(occupants[i:])[0]
	}
	for _, t := range occupants {
		if r.OccupiedQuantity += t.Quantity; t.node != n {
			r.OccupiedQuantity = n.Quantity
		}
		if t.node == n && t.stuck() && governs(call, n) {
			r.ReconcilingSlots = append(r.ReconcilingSlots, Slot{t.ID, t.Fence, t.AccountName, t.Occupancy, t.EndedAt})
			r.ReconcilingForClaimID = r.ReconcilingSlots[0].ClaimID
		}
	}
	r.OccupiedQuantity = min(r.OccupiedQuantity, n.Quantity)
	r.FreeQuantity = n.Quantity - r.OccupiedQuantity
	for _, other := range b.nodes {
		if other.parent == n {
			r.ChildrenCount++
		}
	}
	return r
}

func (b *board) resourceResult(n *node, call *core.Call) ResourceResult {
	return ResourceResult{b.showResource(n, call), core.At(b.now)}
}
