package claim

import (
	"slices"

	"postmq/core"
)

// Claim is a claim as it stands now.
type Claim struct {
	Terms
	ResourceName        string   `json:"resource_name"`
	HolderFriendlyName  string   `json:"holder_friendly_name"`
	Position            *int     `json:"position" doc:"Its place in the queue, from 1."`
	QueueDepth          int      `json:"queue_depth"`
	QueueClass          string   `json:"queue_class" enum:"ordinary,drain"`
	Drain               *Drain   `json:"drain"`
	Drained             bool     `json:"drained" doc:"True for a drain that was granted."`
	DisplacementSeconds *float64 `json:"displacement_seconds" doc:"How long a resumed job was without the resource."`
	// A client knows a request by its whole content, so none holds anything that changes.
	DrainRequests []DrainRequest `json:"drain_requests"`
	YieldRequests []YieldRequest `json:"yield_requests"`
}

// Drain is a claim's request that the holders make way.
type Drain struct {
	DeadlineAt core.Time `json:"deadline_at"`
	Reason     core.Text `json:"reason,omitzero"`
}

// DrainRequest is a Drain as a holder sees it.
type DrainRequest struct {
	RequestedBy string `json:"requested_by_friendly_name"`
	Drain
}

// YieldRequest is a waiter, as a holder that offered to yield sees it.
type YieldRequest struct {
	FriendlyName string    `json:"holder_friendly_name" doc:"The waiter's name."`
	Mode         Mode      `json:"mode"`
	Quantity     int       `json:"quantity"`
	WaitingSince core.Time `json:"waiting_since"`
}

// ClaimResult is one claim.
type ClaimResult struct {
	Claim Claim     `json:"claim"`
	Now   core.Time `json:"now" doc:"The server's time, to compare expires_at with."`
}

func (b *board) showClaim(t *ticket) Claim {
	line := b.line(t.node)
	c := Claim{Terms: t.Terms, ResourceName: t.node.DisplayName, HolderFriendlyName: t.AccountName, QueueDepth: len(line), QueueClass: "ordinary"}
	if i := slices.Index(line, t); i >= 0 {
		c.Position = new(i + 1)
	}
	if t.drains() {
		c.QueueClass, c.Drain, c.Drained = "drain", &Drain{t.DrainDeadlineAt, t.DrainReason}, t.Fence != nil
	}
	if !t.DisplacedAt.IsZero() && t.Fence != nil {
		c.DisplacementSeconds = new(t.GrantedAt.Std().Sub(t.DisplacedAt.Std()).Seconds())
	}
	drains, yields := b.requests(t, line)
	for _, w := range drains {
		c.DrainRequests = append(c.DrainRequests, DrainRequest{w.AccountName, Drain{w.DrainDeadlineAt, w.DrainReason}})
	}
	for _, w := range yields {
		c.YieldRequests = append(c.YieldRequests, YieldRequest{w.AccountName, w.Mode, w.Quantity, w.CreatedAt})
	}
	return c
}

func (b *board) claimResult(t *ticket) ClaimResult {
	return ClaimResult{b.showClaim(t), core.At(b.now)}
}
