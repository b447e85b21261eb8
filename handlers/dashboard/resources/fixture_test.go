package resources_test

import (
	"maps"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// lab is a workspace with a GPU, its adapter, and a signed-in admin.
type lab struct {
	*webtest.Server
	t       *testing.T
	team    *webtest.Workspace
	adapter webtest.Agent
	admin   *webtest.Visitor
	gpu     string
}

func open(t *testing.T) lab {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{NoLoops: true})
	w := s.Workspace().Unlimited()
	l := lab{Server: s, t: t, team: w, adapter: w.Agent("host"), admin: w.SignedIn("admin@example.com", core.Admin)}
	l.gpu = l.register(webtest.Args{"display_name": "gpu-0", "kind": "gpu", "identity_crosscheck": "serial-77"})
	return l
}

func (l lab) register(args webtest.Args) string {
	l.t.Helper()
	return l.adapter.REST().Call("register_resource", args).OK().String("resource.resource_id")
}

// claim asks for a resource as a new account, which waits if it must.
func (l lab) claim(name, resource string, more webtest.Args) string {
	l.t.Helper()
	args := webtest.Args{"resource_id": resource, "max_wait_seconds": 3600}
	maps.Copy(args, more)
	return l.team.Agent(name).REST().Call("claim", args).OK().String("claim.claim_id")
}

// quarantine has the adapter refuse a granted claim, having found something left behind.
func (l lab) quarantine(claimID, reason string) {
	l.t.Helper()
	fence := l.read(claimID).Int("claim.fence")
	l.adapter.REST().Call("report_admission", webtest.Args{"claim_id": claimID, "fence": fence, "result": "refused", "cleanup": "residue", "reason": reason}).OK()
}

func (l lab) read(claimID string) webtest.Response {
	l.t.Helper()
	return l.adapter.REST().Call("get_claim", webtest.Args{"claim_id": claimID}).OK()
}

func (l lab) resource() webtest.Response {
	l.t.Helper()
	return l.adapter.REST().Call("get_resource", webtest.Args{"resource_id": l.gpu}).OK()
}

func (l lab) audited(event string) (n int) {
	l.t.Helper()
	if err := l.Core.DB.Get(&n, `SELECT count(*) FROM audit_events WHERE type = $1`, event); err != nil {
		l.t.Fatal(err)
	}
	return n
}

func inOrder(t *testing.T, page webtest.Page, texts ...string) {
	t.Helper()
	rest := page.HTML
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("the page lacks %q, in the order %q", text, texts)
		}
	}
}
