package claim_test

import (
	"strings"
	"testing"

	"postmq/core"
	"postmq/core/claim"
)

func TestAGrantedClaim(t *testing.T) {
	f := setUp(t)
	r := f.register()
	var c ticket
	f.wakes(f.host, func() { c = r.claim(f.alice, claim.Granted) }, "admission_needed")
	c.release().Refused(claim.NotAdmitted)
	c.fenced(f.alice, "renew_claim").Refused(claim.NotAdmitted)
	c.fenced(f.alice, "report_admission", "result", "admitted").Refused(core.ScopeInsufficient)
	c.call(f.host, "report_admission", "result", "admitted", "fence", 9).Refused(claim.FenceStale)
	c.call(f.alice, "cancel_claim").OK()
	c.call(f.alice, "cancel_claim").Refused(claim.NotHeld)
	c.fenced(f.host, "report_admission", "result", "admitted").Refused(claim.NotGranted)
	r.is("available")

	c, next := r.claim(f.alice, claim.Granted), r.queue(f.bob)
	f.wakes(f.alice, func() { c.fenced(f.host, "report_admission", "result", "refused", "health", "unhealthy").OK() }, "refused")
	r.is("unhealthy")
	next.is(claim.Queued).Has("claim.fence", nil)
	f.wakes(f.bob, func() { r.call(f.host, "update_resource", "health", "degraded").OK() }, "granted")
	next.fenced(f.host, "report_admission", "result", "refused", "cleanup", "residue").OK()
	r.denies(f.alice, "quarantined")
	r.call(f.alice, "get_resource").Has("resource.reconciling_slots", []int{})
	r.call(f.w.Admin, "override_resource", "claim_id", c.id).Refused(core.ResourceConflict)
	r.call(f.w.Admin, "override_resource", "claim_id", next.id).Has("resource.availability", "available")

	c = r.claim(f.alice, claim.Granted)
	f.pass(179)
	c.is(claim.Granted)
	f.wakes(f.alice, func() { f.pass(1) }, "expired")
	r.denies(f.bob, "reconciling")
	c.reconcile("verified_clean").Has("resource.availability", "available")

	r.claim(f.alice, claim.Granted).call(f.host, "revoke_claim").Has("claim.state", claim.Revoked).Has("claim.fence", 5)
	r.is("reconciling")
}

func TestAnAdmittedClaim(t *testing.T) {
	f := setUp(t)
	r := f.register("enforcement", args{"device_binding": "enforced"}, "identity_key", "card")
	c := r.claim(f.alice, claim.Granted, "ttl_seconds", 30)
	f.wakes(f.alice, func() { c.admit() }, "admitted")
	c.fenced(f.host, "report_admission", "result", "admitted").Refused(claim.NotGranted)
	c.call(f.alice, "cancel_claim").Refused(core.ResourceConflict)
	c.call(f.alice, "renew_claim", "fence", 2).Refused(claim.FenceStale)
	c.call(f.alice, "renew_claim").Refused(core.MalformedRequest)
	c.fenced(f.alice, "release_claim").Refused(core.MalformedRequest).Has("error.details.field", "receipt")
	c.fenced(f.host, "renew_claim").Refused(claim.NotHeld)
	c.fenced(f.bob, "renew_claim").Refused(claim.ClaimNotFound)
	c.call(f.alice, "revoke_claim").Refused(core.ScopeInsufficient)
	c.reconcile("verified_clean").Refused(core.ResourceConflict)
	r.try(f.alice).Refused(claim.AlreadyHeld).Has("error.details.claim_id", c.id)

	c.fenced(f.host, "report_execution", "execution", "running", "provider", "generic").Has("claim.execution", "pending")
	c.fenced(f.host, "report_execution", "execution", "running", "provider", "generic", "device_key", "Card").Has("claim.execution", "running")
	r.call(f.host, "update_resource", "health", "unhealthy").OK()
	f.pass(24)
	c.fenced(f.alice, "renew_claim").Has("expires_at", f.in(30))
	f.pass(30)
	c.fenced(f.alice, "renew_claim").Refused(claim.ClaimExpired)
	c.call(f.host, "revoke_claim").Refused(claim.NotHeld)
	r.is("reconciling")
}

func TestOnlyACleanReceiptThatCountsFrees(t *testing.T) {
	f := setUp(t)
	const device = "GPU-0a1b2c3d-0000-4000-8000-00000000abcd"
	r := f.register("identity_kind", "device_uuid", "identity_key", device, "receipt_provider", "linux-cgroup")
	own := []any{"provider", "linux-cgroup", "provider_host_key", strings.ToUpper(device)}
	var earlier ticket
	for _, row := range []struct{ cleanup, provider, host, want string }{
		{"verified_clean", "linux-cgroup", device, "available"},
		{"verified_clean", "generic", device, "reconciling"},
		{"verified_clean", "linux-cgroup", strings.Replace(device, "abcd", "abce", 1), "reconciling"},
		{"unknown", "linux-cgroup", device, "reconciling"},
		{"residue", "linux-cgroup", device, "quarantined"},
		{"cleanup_failed", "linux-cgroup", device, "quarantined"},
	} {
		c := r.hold(f.alice)
		c.fenced(f.alice, "release_claim", "receipt", args{"cleanup": row.cleanup, "provider": row.provider, "provider_host_key": row.host}).
			Has("claim.state", claim.Released).Has("resource.availability", row.want)
		c.reconcile("unknown", own...).Has("resource.availability", row.want)
		c.reconcile("verified_clean").Has("resource.availability", row.want)
		if earlier.id != "" {
			earlier.reconcile("verified_clean", own...).Has("resource.availability", row.want)
		}
		c.reconcile("verified_clean", own...).Has("resource.availability", "available")
		c.reconcile("residue", own...).Has("resource.availability", "available")
		earlier = c
	}
	c := r.hold(f.alice)
	c.call(f.host, "revoke_claim").OK()
	c.reconcile("cleanup_failed", own...).Has("resource.availability", "quarantined")
}

func TestRegistration(t *testing.T) {
	f := setUp(t)
	const uuid = "0a1b2c3d-0000-4000-8000-00000000abcd"
	register := func(as agent, more ...any) response {
		return as.REST().Call("register_resource", with(args{"display_name": "card", "identity_kind": "device_uuid", "identity_key": "GPU-" + uuid}, more...))
	}
	r := resource{f, register(f.host, "identity_crosscheck", "serial-1").HasStatus(201).String("resource.resource_id")}
	register(f.host, "identity_key", " "+strings.ToUpper(uuid), "display_name", "Desk card").HasStatus(200).
		Has("resource.resource_id", r.id).Has("resource.display_name", "Desk card")
	register(f.alice).Refused(claim.IdentityConflict).Has("error.details.owner_account.friendly_name", "host")
	register(f.host, "identity_key", "GPU-00000000-0000-0000-0000-000000000000").Refused(claim.IdentityInvalid)
	register(f.host, "identity_key", "card").Refused(claim.IdentityInvalid)
	register(f.host, "receipt_provider", "other").Refused(claim.IdentityMismatch)
	register(f.host, "identity_crosscheck", "serial-2").Refused(claim.IdentityMismatch)
	r.call(f.w.Admin, "clear_resource_crosscheck").OK()
	register(f.host, "identity_crosscheck", "serial-2").OK()

	r.call(f.alice, "update_resource", "health", "unhealthy").Refused(core.ScopeInsufficient)
	r.give(f.alice, claim.Adapter)
	register(f.alice, "display_name", "mine", "parent_resource_id", f.register().id).
		Has("merged", true).Has("resource.display_name", "card").JSON("parent_ignored.reason")
	r.call(f.w.Admin, "remove_resource_role", "ai_account_id", f.alice.AccountID, "role", "adapter").OK()
	r.call(f.alice, "withdraw_resource").Refused(core.ScopeInsufficient)

	r.try(f.alice, "mode", "shared").Refused(claim.ModeUnsupported)
	c := r.hold(f.alice)
	r.try(f.bob, "resumes_claim_id", c.id).Refused(claim.ResumesInvalid)
	register(f.host, "mode", "shared", "quantity", 2, "display_name", "changed").Refused(claim.CapacityInUse)
	r.is("held").Has("resource.display_name", "card")
	c.release().Has("resource.availability", "reconciling")
	c.reconcile("verified_clean", "provider_host_key", uuid).OK()
	r.try(f.bob, "resumes_claim_id", c.id).Refused(claim.ResumesInvalid)
	register(f.host, "mode", "shared", "quantity", 2).Has("resource.free_quantity", 2)
}

func TestWithdrawingAndWatching(t *testing.T) {
	f := setUp(t)
	r, watcher := f.register("display_name", "card"), f.w.Agent("watcher")
	r.call(watcher, "watch_resource").OK()
	var holder ticket
	f.wakes(watcher, func() { holder = r.hold(f.alice) }, "resource_changed")[0].Has("payload.resource.availability", "held")
	r.call(f.host, "update_resource", "telemetry", args{"n": 1}).OK()
	f.hears(watcher)
	r.call(watcher, "unwatch_resource").OK()

	waiter := r.queue(f.bob)
	f.wakes(f.bob, func() { r.call(f.host, "withdraw_resource").OK() }, "cancelled")
	waiter.is(claim.Cancelled).Has("claim.end_reason", "resource_withdrawn")
	r.denies(f.bob, "withdrawn", "max_wait_seconds", 60)
	holder.release().Has("resource.availability", "withdrawn")
	f.register("display_name", "card").is("available")

	_, err := core.Do(t.Context(), f.w.Person(core.Person{Role: core.Owner}), f.Claims.WithdrawResource(), claim.ResourceRef{ResourceID: idOf(r)})
	f.check(err)
	r.call(f.host, "withdraw_resource").OK()
	f.register("display_name", "card").is("withdrawn")
	r.call(f.w.Admin, "restore_resource").Has("resource.availability", "available")
	f.hears(watcher)
}

func idOf(r resource) core.ID {
	id, err := core.ParseID(r.id)
	r.f.check(err)
	return id
}
