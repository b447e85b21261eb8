package claim_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"postmq/core"
	"postmq/core/claim"
	"postmq/web/webtest"
)

const capacity = 3

// step is a grant of units under a fence, or their return.
type step struct {
	fence, units int
	returns      bool
}

type usage struct{ used, fence int }

// Every grant is in the history, so each fence must be the one after the last.
var fencedCapacity = porcupine.Model{
	Init: func() any { return usage{} },
	Step: func(state, input, _ any) (bool, any) {
		u, s := state.(usage), input.(step)
		if s.returns {
			return s.fence <= u.fence, usage{u.used - s.units, u.fence}
		}
		return s.fence == u.fence+1 && u.used+s.units <= capacity, usage{u.used + s.units, s.fence}
	},
}

// history records when things happened by a counter, which orders them as real time does.
type history struct {
	f     *fixture
	ticks atomic.Int64

	mu    sync.Mutex
	steps map[string][]porcupine.Operation
	moves []clockMove
	ends  map[string]int
}

type clockMove struct {
	began int64
	to    time.Time
}

func (h *history) tick() int64 { return h.ticks.Add(1) }

func (h *history) pass(seconds int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	began := h.tick()
	h.f.pass(seconds)
	h.moves = append(h.moves, clockMove{began, h.f.Clock.Now()})
}

// reached returns the earliest tick at which the clock could show a time.
func (h *history) reached(at core.Time) int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, move := range h.moves {
		if at.Reached(move.to) {
			return move.began
		}
	}
	return h.tick()
}

func (h *history) record(r resource, s step, began int64, state string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps[r.id] = append(h.steps[r.id], porcupine.Operation{Input: s, Call: began, Return: h.tick()})
	h.ends[state]++
}

// turn waits for a resource, holds it, and then releases it, crashes or is revoked.
func (h *history) turn(r resource, plain bool, me, other agent, random *rand.Rand) {
	units, fate := 1+random.IntN(capacity), random.IntN(4)
	terms := args{"resource_id": r.id, "max_wait_seconds": 604800, "ttl_seconds": []int{30, 30, 3600, 3600}[fate]}
	if units < capacity {
		with(terms, "mode", "shared", "quantity", units)
	}
	h.pass(5)
	began := h.tick()
	seen := me.REST().Call("claim", terms).OK()
	c := ticket{r, me, seen.String("claim.claim_id")}
	for polls := 0; seen.String("claim.state") == "queued"; polls++ {
		if polls == 24 || h.f.t.Failed() {
			h.f.t.Errorf("the claim %s never had its turn", c.id)
			return
		}
		seen = c.call(me, "get_claim", "wait", 5).OK()
	}
	fence := seen.Int("claim.fence")
	h.record(r, step{fence, units, false}, began, "granted")

	// Whichever of these is refused, because time ran out, the last read says how the claim ended.
	if !plain {
		c.call(h.f.host, "report_admission", "fence", fence, "result", "admitted")
	}
	c.call(other, "renew_claim", "fence", fence)
	freed := h.tick()
	switch fate {
	case 0:
		h.pass(30)
	case 2:
		c.call(h.f.host, "revoke_claim")
	default:
		c.call(other, "release_claim", "fence", fence, "receipt", args{"cleanup": "verified_clean", "provider": "generic"})
	}
	last := c.call(me, "get_claim").OK()
	switch {
	case last.String("claim.occupancy") != "none" || !plain && fate%2 == 0:
		// No receipt has counted, so nobody else may have these units before this call.
		freed = h.tick()
		c.call(h.f.host, "reconcile_resource", "resource_id", r.id, "fence", fence, "outcome", "verified_clean", "provider", "generic").OK()
	case plain && last.String("claim.state") == "expired":
		freed = h.reached(webtest.Get[core.Time](last, "claim.expires_at"))
	}
	h.record(r, step{fence, units, true}, freed, last.String("claim.state"))
}

func TestHistoryOf32ClientsOnTwoInstances(t *testing.T) {
	f := setUp(t)
	peer := f.peer()
	resources := []resource{f.register("mode", "shared", "quantity", capacity, "admission", "none"), f.register("mode", "shared", "quantity", capacity)}
	endpoints := []webtest.Endpoint{f.Endpoint, peer.Endpoint}
	var clients []agent
	for i := range 32 {
		clients = append(clients, f.w.Agent(fmt.Sprint("client-", i)))
	}

	h := &history{f: f, steps: map[string][]porcupine.Operation{}, ends: map[string]int{}}
	var running sync.WaitGroup
	for i, client := range clients {
		running.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for round := range 4 {
				which := (i/2 + round) % 2
				h.turn(resources[which], which == 0, client.At(endpoints[i%2]), client.At(endpoints[1-i%2]), random)
			}
		})
	}
	running.Wait()

	for _, r := range resources {
		if verdict := porcupine.CheckOperationsTimeout(fencedCapacity, h.steps[r.id], time.Minute); verdict != porcupine.Ok {
			t.Errorf("%s: %v", verdict, h.steps[r.id])
		}
		r.is("available")
	}
	for _, state := range []claim.State{claim.Released, claim.Expired, claim.Revoked} {
		if h.ends[string(state)] == 0 {
			t.Errorf("no claim was %s: %v", state, h.ends)
		}
	}
	t.Log(h.ends)
}
