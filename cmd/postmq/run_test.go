//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"postmq/core"
	"postmq/handlers/cli"
	"postmq/web/webtest"
)

// yard is a workspace in which every run is a new account, so that none meets the claim throttle by chance.
type yard struct {
	*webtest.Server
	t     *testing.T
	team  *webtest.Workspace
	admin *webtest.Visitor
	made  int
}

func openYard(t *testing.T) *yard {
	t.Parallel()
	server := webtest.Start(t, webtest.Options{})
	team := server.Workspace().Unlimited()
	return &yard{Server: server, t: t, team: team, admin: team.Owner()}
}

func (y *yard) agent() webtest.Agent {
	y.made++
	return y.team.Agent(fmt.Sprint("agent-", y.made))
}

func (y *yard) client() settings { return clientOf(y.t, y.URL, y.agent().Credential) }

// under starts a shell script under a claim.
func (s settings) under(t *testing.T, resource, script string, flags ...string) *process {
	t.Helper()
	return s.start(t, "", append(append([]string{"run", "--resource", resource}, flags...), "--", "sh", "-c", script)...)
}

// lingering prints its claim and the pid of a child that ignores SIGTERM, and then waits for ever.
const lingering = `sh -c 'trap "" TERM; echo "claim=$POSTMQ_RESOURCE_ID/claims/$POSTMQ_CLAIM_ID pid=$$."; exec sleep 600' & wait`

func (p *process) child() int {
	p.t.Helper()
	pid, _ := strconv.Atoi(strings.Trim(p.awaits(`pid=\d+\.`), "pid=."))
	return pid
}

func gone(pid int) bool { return syscall.Kill(pid, 0) != nil }

func (y *yard) hasClaims(want int, condition string) {
	y.t.Helper()
	webtest.Eventually(y.t, fmt.Sprint(want, " claims have ", condition), func() bool {
		var n int
		return y.Core.DB.Get(&n, `SELECT count(*) FROM claims WHERE `+condition) == nil && n == want
	})
}

func TestEightRunsTakeTurnsAtACounter(t *testing.T) {
	y := openYard(t)
	counter := filepath.Join(t.TempDir(), "counter")
	if err := os.WriteFile(counter, []byte("0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	// All eight are queued before the first may start, so that they do contend.
	gate := y.agent().REST()
	held := gate.Call("claim", webtest.Args{"resource_name": "counter"}).OK().String("claim.claim_id")
	var runs []*process
	for range 8 {
		runs = append(runs, append(y.client(), "FILE="+counter).under(t, "Counter",
			`read n < "$FILE"; sleep 0.05; echo $((n + 1)) > "$FILE"; test "$POSTMQ_CLAIM_FENCE" = $((n + 2))`))
	}
	y.hasClaims(8, `state = 'queued'`)
	gate.Call("release_claim", webtest.Args{"claim_id": held}).OK()
	for _, run := range runs {
		run.exits(0, "waiting for counter")
	}
	if total, _ := os.ReadFile(counter); string(total) != "8\n" {
		t.Errorf("the counter is %q", total)
	}
	y.hasClaims(9, `state = 'released'`)
}

func TestRunExitsAsItsCommandDoes(t *testing.T) {
	y := openYard(t)
	y.client().start(t, "typed\n", "run", "--resource", "db", "--", "sh", "-c", `cat; echo "$0"; exit 42`, "--wait").exits(42, "").prints("typed\n--wait\n")
	y.client().under(t, "db", `kill -KILL $$`).exits(137, "")
	y.client().start(t, "", "run", "--resource", "db", "--", filepath.Join(t.TempDir(), "absent")).exits(cli.ExitNoCommand, "absent")
	y.client().under(t, "db", "true", "--ttl", "5").exits(cli.ExitUsage, "from 30s to 1h")
	y.client().under(t, core.NewID(time.Now()).String(), "true").exits(cli.ExitRunFailed, "No such resource")

	// What the command leaves behind is gone before the claim is released.
	trapping := y.client().under(t, "db", `trap "exit 7" TERM; `+lingering, "--grace", "0.1")
	child := trapping.child()
	y.client().under(t, "db", "true", "--wait", "0").exits(cli.ExitNoTurn, "holds the resource")
	y.client().under(t, "db", "true", "--wait", "0.1").exits(cli.ExitNoTurn, "came in time")
	queued := y.client().under(t, "db", "echo ran")
	y.hasClaims(1, `state = 'queued'`)
	queued.signal(syscall.SIGINT).exits(130, "interrupted")
	if trapping.signal(syscall.SIGTERM).exits(7, ""); !gone(child) || queued.stdout.String() != "" {
		t.Errorf("the child is gone: %v; the interrupted run printed %q", gone(child), &queued.stdout)
	}
	y.hasClaims(2, `state = 'cancelled'`)
	y.hasClaims(3, `state = 'released'`)
}

func TestRunStopsTheTreeWhenRevokedOrKilled(t *testing.T) {
	y := openYard(t)
	// With an hour's TTL, no renewal can be what finds out.
	revoked := y.client().under(t, "db", lingering, "--grace", "0.1", "--ttl", "1h")
	child := revoked.child()
	y.admin.Post("/resources/"+strings.TrimPrefix(revoked.awaits(`claim=\S+`), "claim=")+"/revoke", "reason", "Wrong branch").Follow()
	if revoked.exits(cli.ExitClaimLost, "revoked (Wrong branch)"); !gone(child) {
		t.Error("the command's child outlived a revocation")
	}

	killed := y.client().under(t, "db", lingering, "--ttl", "1h")
	child = killed.child()
	killed.signal(syscall.SIGKILL)
	webtest.Eventually(t, "the child of a killed run is gone", func() bool { return gone(child) })
}

func TestRunOnAResourceWithAnAdapter(t *testing.T) {
	y := openYard(t)
	adapter := y.agent()
	host, own := adapter.REST(), clientOf(t, y.URL, adapter.Credential)
	gpu := host.Call("register_resource", webtest.Args{"display_name": "gpu"}).OK().String("resource.resource_id")
	own.under(t, gpu, "exit 3").exits(3, "")
	host.Call("list_claims", nil).OK().Has("claims.0.receipt.cleanup", "verified_clean").Has("claims.0.execution", "failed").Has("claims.0.occupancy", "none")

	// The same credential is throttled, and waits as long as it is told to.
	y.Clock.Advance(4500 * time.Millisecond)
	again := own.under(t, gpu, "true")
	webtest.Eventually(t, "the claim is throttled", func() bool { return strings.Contains(again.stderr.String(), "POSTMQ_CLAIM_RATE_LIMITED") })
	y.Clock.Advance(time.Second)
	again.exits(0, "")

	// Any other account waits to be admitted, and cannot vouch for the resource.
	guest := y.client().under(t, gpu, "true")
	webtest.Eventually(t, "the guest waits", func() bool { return strings.Contains(guest.stderr.String(), "waiting for an adapter") })
	granted := host.Call("list_claims", webtest.Args{"state": "granted"}).OK().String("claims.0.claim_id")
	host.Call("report_admission", webtest.Args{"claim_id": granted, "fence": 3, "result": "admitted"}).OK()
	guest.exits(0, "gpu is reconciling")
}
