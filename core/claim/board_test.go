package claim

import (
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"postmq/core"
)

// Flags on the command line are parsed later, and so override these.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "150", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

var nextStates = map[State][]State{
	"":       {Queued, Granted, Admitted},
	Queued:   {Granted, Admitted, TimedOut, Cancelled},
	Granted:  {Admitted, Cancelled, Expired, Revoked},
	Admitted: {Released, Expired, Revoked},
}

// machine drives a board of one tree (a host, a card and a pool of three) and a plain lock.
type machine struct {
	*board
	incumbent core.ID
	// What the last check saw.
	was    map[*ticket]Terms
	fences map[*node]int64
	// cleared is the claim that the last action gave a reason to free.
	cleared *ticket
}

func newMachine() *machine {
	m := &machine{board: &board{now: time.Unix(1e9, 0).UTC()}, was: map[*ticket]Terms{}, fences: map[*node]int64{}}
	m.incumbent = core.NewID(m.now)
	for range 4 {
		n := &node{Record: newRecord(core.ID{}, identityLogical, "key", m.now), members: []Member{{AccountID: m.incumbent, Role: Incumbent}}}
		n.ReceiptProvider = "generic"
		m.nodes = append(m.nodes, n)
	}
	host, card, pool, lock := m.nodes[0], m.nodes[1], m.nodes[2], m.nodes[3]
	card.parent, pool.parent, pool.Mode, pool.Quantity, lock.Admission = host, host, Shared, 3, admissionNone
	return m
}

func (m *machine) in(t *rapid.T, most int) core.Time {
	return core.At(m.now.Add(seconds(rapid.IntRange(1, most).Draw(t, "seconds"))))
}

func (m *machine) anyNode(t *rapid.T) *node {
	return m.nodes[rapid.SampledFrom([]int{2, 2, 2, 0, 1, 3}).Draw(t, "node")]
}

func (m *machine) claim(t *rapid.T) {
	n := m.anyNode(t)
	c := &ticket{node: n, Terms: Terms{
		ID: core.NewID(m.now), Occupancy: Vacant, Mode: Exclusive, Quantity: n.Quantity, TTLSeconds: 300,
		YieldPolicy:     rapid.SampledFrom([]string{policyFinish, policyYield, policyNone}).Draw(t, "policy"),
		ExpectedSeconds: rapid.Ptr(rapid.IntRange(1, 200), true).Draw(t, "expected"),
	}}
	if units := rapid.IntRange(1, 4).Draw(t, "units"); n.Mode == Shared && units <= n.Quantity {
		c.Mode, c.Quantity = Shared, units
	}
	switch rapid.SampledFrom([]string{"wait", "wait", "wait", "try", "drain"}).Draw(t, "kind") {
	case "wait":
		c.WaitDeadlineAt = core.At(m.in(t, 600).Std().Add(5 * time.Minute))
	case "drain":
		c.AccountID, c.DrainDeadlineAt = m.incumbent, m.in(t, 600)
		c.WaitDeadlineAt = c.DrainDeadlineAt
	}
	if err := m.enter(c); (err == nil) != slices.Contains(m.tickets, c) {
		t.Fatalf("a claim must be kept if and only if it is accepted: %v", err)
	}
}

// on makes an action on any one claim that passes a test.
func (m *machine) on(test func(*ticket) bool, act func(*rapid.T, *ticket)) func(*rapid.T) {
	return func(t *rapid.T) {
		if fit := m.where(test); len(fit) > 0 {
			act(t, fit[rapid.IntRange(0, len(fit)-1).Draw(t, "claim")])
		}
	}
}

func (m *machine) report(t *rapid.T, c *ticket) {
	receipt := Receipt{
		Cleanup: rapid.SampledFrom([]string{"verified_clean", "verified_clean", "unknown", "residue"}).Draw(t, "cleanup"),
		Source:  Source{Provider: rapid.SampledFrom([]string{"generic", "generic", "other"}).Draw(t, "provider")},
	}
	if receipt.Cleanup == "verified_clean" && receipt.Provider == "generic" {
		m.cleared = c
	}
	sc := &scene{board: m.board, claim: c, call: &core.Call{Principal: &core.Principal{Credential: &core.Credential{}}}}
	if c.State != Admitted {
		if err := m.weigh(c, receipt); err != nil {
			t.Fatal(err)
		}
	} else if err := sc.release(ReleaseInput{HeldRef{Fence: c.Fence}, &receipt}); err != nil {
		t.Fatal(err)
	}
}

// wait lets time pass. Nothing may change before the time that the board named,
// since nobody looks at it until then.
func (m *machine) wait(t *rapid.T) {
	until := m.in(t, 200).Std()
	for _, root := range []*node{m.nodes[0], m.nodes[3]} {
		if due := m.nextDue(root); due.Reached(until) {
			until = due.Std()
		}
	}
	m.now = until.Add(-time.Millisecond)
	if m.settle(); len(m.notices) > 0 {
		t.Fatalf("before it was due: %+v", m.notices)
	}
	m.now = until
}

func TestBoard(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := newMachine()
		t.Repeat(map[string]func(*rapid.T){
			"claim":       m.claim,
			"claim again": m.claim,
			"wait":        m.wait,
			"admit":       m.on((*ticket).Holds, func(_ *rapid.T, c *ticket) { m.admit(c) }),
			"revoke":      m.on((*ticket).Holds, func(_ *rapid.T, c *ticket) { m.lose(c, Revoked, "revoked") }),
			"release":     m.on(func(c *ticket) bool { return c.State == Admitted }, m.report),
			"reconcile":   m.on((*ticket).stuck, m.report),
			"cancel": m.on(func(c *ticket) bool { return c.State == Queued || c.State == Granted }, func(_ *rapid.T, c *ticket) {
				m.cleared = c
				m.end(c, Cancelled, "cancelled", Vacant)
			}),
			"health": func(t *rapid.T) {
				m.anyNode(t).Health = rapid.SampledFrom([]string{"healthy", "healthy", "degraded", healthUnhealthy}).Draw(t, "health")
			},
			"window": func(t *rapid.T) {
				starts := m.in(t, 300)
				m.anyNode(t).windows = []Window{{StartsAt: starts, EndsAt: core.At(starts.Std().Add(time.Minute))}}
			},
			"": m.check,
		})
	})
}

func (m *machine) check(t *rapid.T) {
	m.settle()
	for _, leaf := range m.nodes[1:] {
		used := 0
		for _, c := range m.where(func(c *ticket) bool { return c.Occupancy != Vacant }) {
			if c.node == leaf && c.Mode == Shared {
				used += c.Quantity
			} else if c.node == leaf || c.node == leaf.parent {
				used += leaf.Quantity
			}
		}
		if used > leaf.Quantity {
			t.Fatalf("%d units of %d are in use", used, leaf.Quantity)
		}
	}

	granted := m.where(func(c *ticket) bool { return c.Fence != nil && m.was[c].Fence == nil })
	slices.SortFunc(granted, func(x, y *ticket) int { return int(*x.Fence - *y.Fence) })
	for _, c := range granted {
		if *c.Fence <= m.fences[c.node] {
			t.Fatalf("the fence %d follows %d", *c.Fence, m.fences[c.node])
		}
		m.fences[c.node] = *c.Fence
		for _, w := range m.line(c.node) {
			before := w.drains() && !c.drains() || w.drains() == c.drains() && w.Arrival < c.Arrival
			if before && m.outOfUse(w) == nil && m.protected(w) == nil {
				t.Fatalf("%+v overtook %+v", c.Terms, w.Terms)
			}
		}
	}
	for _, c := range m.tickets {
		m.checkClaim(t, c, m.was[c])
		m.was[c] = c.Terms
	}
	m.notices, m.cleared = nil, nil
	if m.settle(); len(m.notices) > 0 {
		t.Fatalf("settling left work undone: %+v", m.notices)
	}
}

func (m *machine) checkClaim(t *rapid.T, c *ticket, was Terms) {
	told := slices.ContainsFunc(m.notices, func(n Notice) bool { return n.Payload.Claim.ClaimID == c.ID && n.To == c.AccountID })
	unasked := was.State == Queued && c.Holds() || slices.Contains([]State{TimedOut, Expired, Revoked}, c.State)
	switch {
	case c.State != was.State && !slices.Contains(nextStates[was.State], c.State):
		t.Fatalf("a claim went from %s to %s", was.State, c.State)
	case c.State != was.State && unasked && !told:
		t.Fatalf("nobody was told that a claim is %s", c.State)
	case c.Holds() != (c.Occupancy == Held), c.stuck() && c.node.IsLock():
		t.Fatalf("a claim is %s and %s", c.State, c.Occupancy)
	case was.Fence != nil && was.Occupancy != Vacant && c.Occupancy == Vacant && !c.node.IsLock() && c != m.cleared:
		t.Fatalf("a claim that is %s was freed with no evidence", c.State)
	case c.Holds() && c.ExpiresAt.Reached(m.now), c.State == Queued && c.WaitDeadlineAt.Reached(m.now):
		t.Fatalf("a claim is %s past its deadline", c.State)
	}
}
