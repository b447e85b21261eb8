package claim_test

import (
	"testing"

	"postmq/core"
	"postmq/core/claim"
)

func TestDrainsGoFirstAndOthersInOrder(t *testing.T) {
	f := setUp(t)
	r, drain := f.register(), args{"deadline_seconds": 600}
	r.try(f.bob, "drain", drain).Refused(claim.DrainForbidden)
	r.try(f.bob, "purpose", "maintenance").Refused(claim.DrainForbidden)
	r.give(f.host, claim.Incumbent)

	holder := r.hold(f.alice, "yield_policy", "none")
	r.denies(f.host, "drain_refused", "drain", drain).Has("error.details.reason.holder_friendly_name", "alice")
	first, second, third := r.queue(f.bob), r.queue(f.alice, "holder_instance", "two", "yield_policy", "yield"), r.queue(f.bob, "holder_instance", "two")
	holder.release().OK()
	drainer := r.queue(f.host, "drain", drain)
	drainer.is(claim.Queued).Has("claim.position", 1)
	third.is(claim.Queued).Has("claim.position", 3).Has("claim.queue_depth", 3)
	first.is(claim.Granted).Has("claim.yield_requests", []int{}).Has("claim.drain_requests.0.requested_by_friendly_name", "host")
	for _, c := range []ticket{first, drainer} {
		c.admit().release().OK()
	}
	// The waiter was there before this holder, which must still be told of it.
	f.hears(f.alice, "admitted", "granted", "yield_requested")
	second.is(claim.Granted).Has("claim.fence", 4)

	f.w.Admin.REST().Call("revoke_ai_account", args{"ai_account_id": f.bob.AccountID}).OK()
	second.admit().release().Has("resource.availability", "available")
}

func TestTheQueueHolds256(t *testing.T) {
	f := setUp(t)
	r := f.register()
	r.hold(f.alice)
	f.copyClaim(r.queue(f.bob), 254)
	r.queue(f.host).is(claim.Queued).Has("claim.position", 256)
	r.try(f.host, "max_wait_seconds", 60, "holder_instance", "two").Refused(claim.QueueFull).HasHeader("Retry-After", "30")
}

// copyClaim stores n more claims like one.
func (f *fixture) copyClaim(c ticket, n int) {
	id, err := core.ParseID(c.id)
	f.check(err)
	f.Exec(`
		INSERT INTO claims
		SELECT copy.*
		FROM claims c, generate_series(1, $2::int) n, jsonb_populate_record(c, jsonb_build_object('claim_id', gen_random_uuid(), 'holder_instance', n)) copy
		WHERE c.claim_id = $1`, id, n)
}

func TestSharedCapacity(t *testing.T) {
	f := setUp(t)
	r := f.register("mode", "shared", "quantity", 4)
	r.try(f.alice, "mode", "shared", "quantity", 5).Refused(claim.QuantityOutOfRange)
	two, one := r.hold(f.alice, "mode", "shared", "quantity", 2), r.hold(f.bob, "mode", "shared")
	r.is("held").Has("resource.free_quantity", 1)
	whole := r.queue(f.host)
	r.denies(f.bob, "held_by_peer", "mode", "shared", "holder_instance", "fits").Has("error.details.reason.position", 2)
	small := r.queue(f.bob, "mode", "shared", "holder_instance", "fits")

	two.call(f.host, "revoke_claim").OK()
	r.is("held").Has("resource.occupied_quantity", 3).Has("resource.reconciling_slots.0.claim_id", two.id)
	one.release().Has("resource.availability", "reconciling")
	two.reconcile("verified_clean").Has("resource.free_quantity", 0)
	small.is(claim.Queued)
	whole.admit().release().Has("resource.free_quantity", 3)
	small.is(claim.Granted).Has("claim.fence", 4)
}

func TestTrees(t *testing.T) {
	f := setUp(t)
	under := func(parent resource, name string) response {
		return f.host.REST().Call("register_resource", args{"display_name": name, "parent_resource_id": parent.id})
	}
	machine, pool := f.register("display_name", "machine"), f.register("mode", "shared", "quantity", 2)
	under(machine, "left").Refused(claim.ParentInvalid)
	machine.give(f.host, claim.Maintainer)
	pool.give(f.host, claim.Maintainer)
	under(pool, "left").Refused(claim.ParentInvalid)
	left, right := f.register("parent_resource_id", machine.id), f.register("parent_resource_id", machine.id)
	left.give(f.host, claim.Maintainer)
	slice := f.register("parent_resource_id", left.id)
	slice.give(f.host, claim.Maintainer)
	under(slice, "fourth level").Refused(claim.ParentInvalid)
	under(left, "machine").Refused(claim.ParentInvalid)
	for range 13 {
		f.register("parent_resource_id", machine.id)
	}
	under(machine, "seventeenth").Refused(claim.ParentInvalid)

	a, b := slice.hold(f.alice), right.hold(f.bob)
	machine.is("held").Has("resource.stored_availability", "available").Has("resource.children_count", 15)
	all := machine.queue(f.host)
	b.release().OK()
	right.denies(f.bob, "held_by_peer")
	a.release().OK()
	slice.is("blocked_by_parent").Has("resource.via.resource_id", machine.id)
	slice.denies(f.alice, "blocked_by_parent").Has("error.details.reason.via.display_name", "machine")
	under(left, "late").Refused(claim.ParentInUse)
	all.admit().release().OK()

	machine.call(f.host, "update_resource", "reachability", "unreachable").OK()
	slice.denies(f.alice, "unreachable").Has("error.details.reason.via.resource_id", machine.id)
	waiter := slice.queue(f.alice)
	repair := machine.hold(f.host, "purpose", "maintenance")
	machine.call(f.host, "update_resource", "reachability", "reachable").OK()
	right.denies(f.bob, "in_maintenance")
	repair.release().OK()
	waiter.is(claim.Granted)
}

func TestProtectedWindows(t *testing.T) {
	f := setUp(t)
	r := f.register()
	r.give(f.alice, claim.Incumbent)
	protect := func(from, until int) response {
		return r.call(f.w.Admin, "add_protected_window", "label", "night", "starts_at", f.in(from), "ends_at", f.in(until))
	}
	protect(100, 100).Refused(core.MalformedRequest)
	protect(100, 200).OK()
	r.hold(f.bob, "expected_seconds", 95).release().OK()
	r.denies(f.bob, "protected_window", "expected_seconds", 91).Has("error.details.reason.window.label", "night")
	waiter := r.queue(f.bob, "expected_seconds", 600)
	f.pass(100)
	incumbent := r.hold(f.alice, "yield_policy", "yield")
	f.hears(f.alice, "admitted")
	f.wakes(f.alice, func() { f.pass(80) }, "yield_requested")

	window := protect(0, 100).String("resource.protected_windows.0.window_id")
	incumbent.release().Has("resource.availability", "available")
	r.call(f.w.Admin, "remove_protected_window", "window_id", window).OK()
	waiter.is(claim.Granted)
}
