package claim_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"postmq/core"
	"postmq/core/claim"
	"postmq/core/postgres"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

func (f *fixture) lock(as agent, name string, state claim.State, more ...any) ticket {
	f.t.Helper()
	r := as.REST().Call("claim", with(args{"resource_name": name}, more...)).OK().Has("claim.state", state)
	return ticket{resource{f, r.String("claim.resource_id")}, as, r.String("claim.claim_id")}
}

func TestPlainLocksAreWorkspaceWide(t *testing.T) {
	f := setUp(t)
	bound := func(a agent, project string) agent {
		return f.w.Issue(a.AccountID, core.IssueInput{ProjectID: f.w.Project(project), Scopes: core.Scopes{core.ScopeClaim}})
	}
	alice, bob := bound(f.alice, "one"), bound(f.bob, "two")
	held := f.lock(alice, "Staging DB", claim.Admitted, "ttl_seconds", 30)
	waiter := f.lock(bob, "  staging   db ", claim.Queued, "max_wait_seconds", 600)
	held.call(bob, "get_claim").Refused(claim.ClaimNotFound)
	held.call(bound(f.alice, "three"), "get_claim").Refused(claim.ClaimNotFound)
	bob.REST().Call("list_claims", nil).Has("claims.0.claim_id", waiter.id).Has("next_cursor", nil)
	f.lock(f.Server.Workspace().Agent("stranger"), "staging db", claim.Admitted).is(claim.Admitted).Has("claim.fence", 1)

	f.pass(30)
	waiter.is(claim.Admitted).Has("claim.fence", 2).Has("claim.resource_name", "Staging DB")
	held.call(alice, "release_claim").Refused(claim.ClaimExpired)
	waiter.is(claim.Admitted)

	f.register("display_name", "staging db", "admission", "none")
	waiter.call(f.host, "revoke_claim").OK()
	held.on.is("available")
	f.lock(alice, "STAGING DB", claim.Admitted).is(claim.Admitted).Has("claim.fence", 3)
	f.host.REST().Call("list_resources", args{"search": "Staging", "in_use": true}).Has("resources.0.holders.0.holder_friendly_name", "alice")
	f.host.REST().Call("register_resource", args{"display_name": "staging db", "admission": "adapter"}).Refused(claim.IdentityMismatch)
}

func TestANameNeverMeansTwoThings(t *testing.T) {
	f := setUp(t)
	f.register("display_name", "Desk GPU", "identity_key", "host-7")
	for _, name := range []string{"desk gpu", "HOST-7"} {
		f.alice.REST().Call("claim", args{"resource_name": name}).Refused(claim.IdentityConflict)
	}
	held := f.lock(f.alice, "db", claim.Admitted)
	registerLock := func(name, key string) webtest.Response {
		return f.host.REST().Call("register_resource", args{"display_name": name, "identity_key": key, "admission": "none"})
	}
	registerLock("db", "other").Refused(claim.IdentityConflict)
	registerLock("Release branch", "main").OK()
	f.lock(f.alice, "main", claim.Admitted)
	f.bob.REST().Call("claim", args{"resource_name": "release branch"}).Refused(claim.Denied)
	registerLock("Trunk", "main").Refused(claim.IdentityMismatch)
	registerLock("Other", "release branch").Refused(claim.IdentityConflict)
	f.host.REST().Call("register_resource", args{"display_name": "db"}).Refused(claim.CapacityInUse)
	for _, bad := range []args{{}, {"resource_name": " "}, {"resource_name": "db", "resource_id": held.on.id}} {
		f.bob.REST().Call("claim", bad).Refused(core.MalformedRequest).Has("error.details.field", "resource_name")
	}
}

func TestALockNeverStandsInForAResource(t *testing.T) {
	f := setUp(t)
	byName := func(name string) response { return f.alice.REST().Call("claim", args{"resource_name": name}) }
	register := func(name, key, admission string) response {
		return f.host.REST().Call("register_resource", args{"display_name": name, "identity_key": key, "admission": admission})
	}
	gpu := f.register("display_name", "Desk GPU", "identity_key", "host-7")
	register("Desk GPU", "host-8", "adapter").OK()
	register("Desk GPU", "desk", "none").Refused(claim.IdentityConflict)
	register("Desk", "desk gpu", "none").Refused(claim.IdentityConflict)
	byName(gpu.id).Refused(claim.IdentityConflict)
	const device = "GPU-5f3c1a2b-0d4e-4c6f-8a7b-9e1d2c3b4a59"
	f.register("display_name", "Rack GPU", "identity_kind", "device_uuid", "identity_key", device, "aliases", []string{"Big-One"})
	byName(device).Refused(claim.IdentityConflict)
	byName("big-one").Refused(claim.IdentityConflict)

	f.register("display_name", "Old GPU", "identity_key", "host-1").call(f.host, "withdraw_resource").OK()
	byName("old gpu").Refused(claim.IdentityConflict)

	db := f.lock(f.bob, "db", claim.Admitted).on
	byName(db.id).Refused(claim.Denied)
	register("DB", "host-9", "adapter").Refused(claim.IdentityConflict)
}

// A long poll also looks every two seconds, so only the announcement itself shows that it would be woken.
func TestAdmissionAndRevocationAreAnnounced(t *testing.T) {
	f := setUp(t)
	f.peer()
	c := f.register().claim(f.alice, claim.Granted)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var heard []string
	f.check(postgres.Listen(ctx, f.Core.DatabaseURL, nil, []string{"postmq_claim"}, func(_, payload string) {
		switch payload {
		case "": // It is listening.
			c.admit().call(f.host, "revoke_claim").OK()
			f.Exec(`NOTIFY postmq_claim, 'end'`)
		case "end":
			cancel()
		default:
			heard = append(heard, payload)
		}
	}))
	if want := []string{c.id, c.id}; !slices.Equal(heard, want) {
		t.Errorf("announced %q, want %q", heard, want)
	}
}

func TestLongPollOverMCPAndAcrossInstances(t *testing.T) {
	f := setUp(t)
	peer := f.peer()
	for name, endpoint := range map[string]webtest.Endpoint{"here": f.Endpoint, "there": peer.Endpoint} {
		alice, bob := f.alice.MCP(), f.bob.At(endpoint).MCP()
		held := alice.Call("claim", args{"resource_name": name}).Has("claim.state", claim.Admitted).String("claim.claim_id")
		bob.Call("claim", args{"resource_name": name}).Refused(claim.Denied).Has("error.details.reason.code", "held_by_peer")
		f.pass(5)
		waiter := bob.Call("claim", args{"resource_name": name, "max_wait_seconds": 60}).String("claim.claim_id")
		bob.Call("get_claim", args{"claim_id": waiter, "wait": 0.01}).Has("claim.state", claim.Queued)

		polled := make(chan response, 1)
		go func() {
			defer close(polled)
			polled <- bob.Call("get_claim", args{"claim_id": waiter, "wait": 20})
		}()
		alice.Call("renew_claim", args{"claim_id": held}).OK()
		alice.Call("release_claim", args{"claim_id": held}).OK()
		(<-polled).Has("claim.state", claim.Admitted).Has("claim.fence", 2)
	}
}

func TestAClaimantsToolsAreSmall(t *testing.T) {
	f := setUp(t)
	listed, err := f.MCP(f.w.Agent("claimant", core.ScopeClaim, core.ScopeDiscoverResources).Credential).Session().ListTools(t.Context(), nil)
	f.check(err)
	// Every credential is also offered other features' reads.
	tools := slices.DeleteFunc(listed.Tools, func(tool *sdk.Tool) bool {
		return !strings.Contains(tool.Name, "claim") && !strings.Contains(tool.Name, "resource")
	})
	text, err := json.Marshal(tools)
	f.check(err)
	t.Logf("%d tools take %d bytes", len(tools), len(text))
	if len(tools) != 10 || len(text) > 8000 {
		t.Error("want the ten of the two scopes, in under 8000")
	}
}

func TestThrottlesAndRotation(t *testing.T) {
	f := setUp(t)
	ask := func(as agent, name string) response {
		return as.REST().Call("claim", args{"resource_name": name, "idempotency_key": "one"})
	}
	c := f.lock(f.alice, "db", claim.Admitted, "idempotency_key", "one")
	expiry := c.call(f.alice, "renew_claim").JSON("expires_at")
	ask(f.alice, "DB").Refused(claim.RateLimited).HasHeader("Retry-After", "5")
	c.on.call(f.alice, "claim").Refused(claim.RateLimited)
	f.lock(f.alice, "other", claim.Admitted).call(f.alice, "renew_claim").OK()
	f.lock(f.w.Issue(f.alice.AccountID, core.IssueInput{}), "db", claim.Queued, "max_wait_seconds", 60, "holder_instance", "two")
	ask(f.bob, "db").Refused(claim.Denied)
	ask(f.bob, "db").Refused(claim.RateLimited)

	f.Clock.Advance(5*time.Second - time.Millisecond)
	ask(f.alice, "db").Refused(claim.RateLimited).HasHeader("Retry-After", "1")
	c.call(f.alice, "renew_claim").Refused(claim.RateLimited).HasHeader("Retry-After", "1")
	c.is(claim.Admitted).Has("claim.expires_at", expiry)
	f.Clock.Advance(time.Millisecond)
	ask(f.alice, "DB").HasStatus(200).Has("replayed", true).Has("claim.claim_id", c.id)
	ask(f.alice, "other").Refused(core.IdempotencyConflict)

	successor := f.alice
	successor.Credential = f.w.Admin.REST().Call("rotate_credential", args{"credential_id": f.alice.CredentialID}).String("plaintext")
	c.call(successor, "renew_claim").Has("expires_at", f.in(300))
	c.call(f.alice, "renew_claim").Refused(claim.RateLimited)
	c.call(successor, "release_claim").Has("claim.state", claim.Released)
}

func TestPurgeTakesOnlyTheDeletedWorkspacesClaims(t *testing.T) {
	f := setUp(t)
	r := f.register()
	r.call(f.w.Admin, "add_protected_window", "label", "night", "starts_at", f.in(100), "ends_at", f.in(200)).OK()
	r.hold(f.alice)
	r.queue(f.bob)
	f.lock(f.Server.Workspace().Agent("stranger"), "db", claim.Admitted)
	f.Exec(`UPDATE workspaces SET deleted_at = $2 WHERE workspace_id = $1`, f.w.ID, f.Clock.Now())
	f.Clock.Advance(workspace.PurgeAfter)
	f.check(f.Catalog.Workspace.Purge(t.Context()))
	for table, want := range map[string]int{"resources": 1, "claims": 1, "resource_roles": 0, "protected_windows": 0} {
		var rows int
		f.check(f.Core.DB.GetContext(t.Context(), &rows, `SELECT count(*) FROM `+table))
		if rows != want {
			t.Errorf("%s has %d rows, want %d", table, rows, want)
		}
	}
}
