package claim_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"postmq/core/claim"
	"postmq/web/webtest"
)

// These are the bodies that the public client kit sends, member for member.
const (
	kitRegister = `{"kind":"gpu","display_name":"Desk GPU","identity_kind":"logical","identity_key":"desk-gpu",
		"capabilities":{"os":"linux","cgroup":false,"capacity":1,"gpu_uuid":null},"receipt_provider":"generic",
		"enforcement":{"ownership":"advisory","descendant_supervision":"advisory","memory_accounting":"advisory","revocation":"advisory"}}`
	kitSource = `"provider":"generic","provider_host_key":"machine-id:4c1f","observed_at":"2020-01-01T00:00:00.000Z"`
	kitTail   = `"telemetry_tail":[{"observed_at":"2020-01-01T00:00:00.000Z","summary":"0 processes"}]`
)

// kit is one host that runs the client, as both claimant and adapter.
type kit struct {
	agent
	f    *fixture
	path string
	runs int
}

func (k *kit) create(path, key, body string) response {
	return k.f.Do(webtest.Request{Method: "POST", Path: path, Credential: k.Credential, Body: body, Header: http.Header{"Idempotency-Key": {key}}})
}

func (k *kit) serve() response {
	r := k.create("/v1/resources", "postmq-serve-"+strings.Repeat("a", 40), kitRegister).OK()
	k.path = "/v1/resources/" + r.String("resource.resource_id")
	return r
}

func (k *kit) claim(more string) response {
	k.f.pass(5)
	k.runs++
	return k.create("/v1/claims", fmt.Sprintf("postmq-claim-%032x", k.runs), fmt.Sprintf(
		`{"resource_id":%q,"mode":"exclusive","holder_instance":"desk:%d:0a1b2c3d"%s}`, strings.TrimPrefix(k.path, "/v1/resources/"), k.runs, more))
}

func claimPath(r response) string { return "/v1/claims/" + r.OK().String("claim.claim_id") }

// launch goes from a grant to a running job.
func (k *kit) launch(c string, fence int) {
	f := k.f
	f.t.Helper()
	k.Do("GET", c, "").Has("claim.state", "granted").Has("claim.fence", fence).Has("claim.expires_at", f.in(180)).Has("now", f.in(0))
	k.Do("POST", c+"/admission", fmt.Sprintf(`{"fence":%d,"result":"admitted","cleanup":"pristine",%s}`, fence, kitSource)).
		Has("claim.state", "admitted").Has("claim.expires_at", f.in(300)).Has("now", f.in(0))
	k.Do("POST", c+"/renew", fmt.Sprintf(`{"fence":%d}`, fence)).Has("expires_at", f.in(300)).Has("now", f.in(0))
	k.Do("GET", c, "").Has("claim.state", "admitted").Has("claim.fence", fence)
}

func (k *kit) release(c string, fence int, execution string) response {
	return k.Do("POST", c+"/release", fmt.Sprintf(
		`{"fence":%d,"receipt":{"cleanup":"verified_clean","execution":%q,%s,"detail":"exit\n\u001b[0m",%s}}`, fence, execution, kitSource, kitTail))
}

// startKits runs serve on two hosts that share a resource.
func startKits(t *testing.T) (f *fixture, a, b *kit) {
	f = setUp(t)
	a, b = &kit{agent: f.alice, f: f}, &kit{agent: f.bob, f: f}
	r := resource{f, a.serve().String("resource.resource_id")}
	r.give(f.bob, claim.Adapter)
	r.give(f.bob, claim.Maintainer)
	b.serve().Has("merged", true).Has("resource.resource_id", r.id)
	return f, a, b
}

func TestKitServesRunsAndWaits(t *testing.T) {
	f, a, b := startKits(t)
	a.Do("PATCH", a.path, `{"telemetry":{"host":"desk"},"health":"healthy"}`).
		Has("resource.availability", "available").Has("resource.reconciling_slots", []int{})
	read := a.Do("GET", a.path, "").Has("resource.enforcement.revocation", "advisory").Has("resource.current_claim", nil).Has("resource.health", "healthy")
	if shown := read.String("resource.resource_id") + " " + read.String("now"); !regexp.MustCompile(`^[0-9A-HJKMNP-TV-Z]{26} [-0-9]{10}T[:0-9]{8}\.\d{3}Z$`).MatchString(shown) {
		t.Errorf("the client cannot parse %s", shown)
	}

	first := claimPath(a.claim(`,"job":{"name":"train"},"build_session_id":"b1"`).Has("claim.job.name", "train"))
	a.launch(first, 1)
	a.Do("POST", first+"/execution", `{"fence":1,"execution":"running",`+kitSource+`,"device_key":"GPU-0"}`).Has("claim.execution", "running")

	b.claim(`,"max_wait_seconds":0`).Refused(claim.Denied).Has("error.details.reason.code", "held_by_peer").
		Has("error.details.reason.holder_friendly_name", "alice").Has("error.details.reason.position", 1).
		Has("error.details.reason.blocking.0.state", "admitted")

	impatient := claimPath(b.claim(`,"max_wait_seconds":10`).Has("claim.state", "queued").Has("claim.position", 1))
	f.wakes(f.bob, func() { f.pass(10) }, "timed_out")
	b.Do("GET", impatient, "").Has("claim.state", "timed_out")
	b.Do("POST", claimPath(b.claim(`,"max_wait_seconds":600`))+"/cancel", `{}`).Has("claim.state", "cancelled")

	second := claimPath(b.claim(`,"ttl_seconds":300,"max_wait_seconds":600`))
	a.Do("GET", a.path, "").Has("resource.availability", "held").Has("resource.queue_depth", 1).Has("resource.holders.0.holder_friendly_name", "alice")
	f.wakes(f.bob, func() { a.release(first, 1, "completed").OK() }, "granted")
	b.launch(second, 2)
	for range 2 {
		b.release(second, 2, "completed").Has("resource.availability", "available")
	}
}

func TestKitCrashesAndIsRevoked(t *testing.T) {
	f, a, b := startKits(t)
	crashed := a.claim("")
	id := crashed.String("claim.claim_id")
	a.launch(claimPath(crashed), 1)
	f.wakes(f.bob, func() { f.pass(300) }, "reconcile_needed")
	f.hears(f.alice, "expired")
	b.Do("GET", b.path, "").Has("resource.availability", "reconciling").
		Has("resource.reconciling_for_claim_id", id).Has("resource.reconciling_slots.0.claim_id", id)
	b.Do("GET", claimPath(crashed), "").Has("claim.state", "expired").Has("claim.fence", 1)
	b.Do("POST", b.path+"/reconcile", fmt.Sprintf(`{"claim_id":%q,"fence":1,"outcome":"verified_clean",%s,"detail":"",%s}`, id, kitSource, kitTail)).
		Has("resource.availability", "available")

	revoked := claimPath(a.claim(""))
	a.launch(revoked, 2)
	f.wakes(f.alice, func() { b.Do("POST", revoked+"/revoke", `{}`).OK() }, "revoked")
	a.Do("GET", a.path, "").Has("resource.availability", "reconciling")
	f.pass(5)
	a.Do("POST", revoked+"/renew", `{"fence":2}`).Refused(claim.ClaimExpired)
	a.release(revoked, 2, "aborted").Refused(claim.ClaimExpired)
	a.Do("GET", a.path, "").Has("resource.availability", "available")
	a.Do("GET", revoked, "").Has("claim.state", "revoked").Has("claim.fence", 2)

	a.Do("POST", claimPath(a.claim(""))+"/admission", `{"fence":3,"result":"refused","cleanup":"pristine",`+kitSource+`,"reason":"insufficient_headroom","health":"degraded"}`).
		Has("claim.state", "refused").Has("claim.end_reason", "insufficient_headroom")
}

func TestKitYieldsAndDrains(t *testing.T) {
	f, a, b := startKits(t)
	yielding := a.claim(`,"yield_policy":"yield","expected_seconds":60,"purpose":"job"`).Has("claim.yield_requests", []int{})
	a.launch(claimPath(yielding), 1)
	var waiter string
	f.wakes(f.alice, func() { waiter = claimPath(b.claim(`,"max_wait_seconds":600`)) }, "yield_requested")
	request := a.Do("GET", claimPath(yielding), "").Has("claim.queue_depth", 1).Has("claim.yield_requests.0.holder_friendly_name", "bob").JSON("claim.yield_requests")
	f.pass(1)
	a.Do("GET", claimPath(yielding), "").Has("claim.yield_requests", request)
	a.release(claimPath(yielding), 1, "aborted").OK()
	b.launch(waiter, 2)
	b.release(waiter, 2, "completed").OK()
	f.hears(f.bob, "granted")

	resumed := claimPath(a.claim(`,"yield_policy":"cancel","resumes_claim_id":"`+yielding.String("claim.claim_id")+`"`).Has("claim.displacement_seconds", 5))
	a.launch(resumed, 3)
	const drain = `,"purpose":"maintenance","drain":{"deadline_seconds":30,"reason":"driver"}`
	f.wakes(f.alice, func() { b.claim(drain).Has("claim.state", "queued").Has("claim.drain.deadline_at", f.in(30)) }, "drain_requested")
	a.Do("GET", resumed, "").Has("claim.yield_requests", []int{}).
		Has("claim.drain_requests", []claim.DrainRequest{{RequestedBy: "bob", Drain: claim.Drain{DeadlineAt: f.in(30), Reason: "driver"}}})
	f.wakes(f.bob, func() { f.pass(30) }, "timed_out")[0].Has("payload.reason.blocking.0.holder_friendly_name", "alice")
	a.Do("GET", resumed, "").Has("claim.drain_requests", []int{})

	second := claimPath(b.claim(drain))
	f.hears(f.alice, "drain_requested")
	a.release(resumed, 3, "aborted").Has("resource.availability", "in_maintenance")
	b.Do("GET", second, "").Has("claim.state", "granted").Has("claim.drained", true)
}
