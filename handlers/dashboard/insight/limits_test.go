package insight_test

import (
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestLimitsShowWhoDrainsTheWorkspace(t *testing.T) {
	s, w := start(t)
	owner := w.SetLimits(core.Limits{Protocol: new(3), Aggregate: new(1234)}).Owner()
	owner.Get("/limits").Shows("Every bucket is full", ">1,234<", ">2,468<")

	w.Agent("modest").REST().Call("whoami", nil).OK()
	greedy := w.Issue(w.Account("greedy"), core.IssueInput{Name: markup})
	for range 6 {
		greedy.REST().Call("whoami", nil).OK()
	}
	greedy.REST().Call("whoami", nil).Refused(core.RateLimited)
	successor := w.Admin.REST().Call("rotate_credential", webtest.Args{"credential_id": greedy.CredentialID}).OK().String("credential.credential_id")

	page := await(t, owner, "/limits", ">8</span> of 100,000 calls").Shows(">6<", "75%", ">2,460<", "/connections/"+successor, "this instance's view")
	if strings.Index(page.HTML, "greedy") > strings.Index(page.HTML, "modest") {
		t.Error("the biggest spender is not first")
	}
	staysText(t, page)

	s.Clock.Advance(3 * time.Minute)
	owner.Get("/limits").Shows("75%")
	s.Clock.Advance(2 * time.Minute)
	owner.Get("/limits").Shows("Every bucket is full")
}

func TestLimitsShowTheResolvedAddress(t *testing.T) {
	t.Parallel()
	for _, trusted := range []bool{false, true} {
		owner := webtest.Start(t, webtest.Options{TrustLoopback: trusted}).Workspace().Owner()
		owner.Get("/limits").Shows(">127.0.0.1<").Lacks("--trusted-proxies")
		owner.Endpoint = owner.From("192.0.2.7")
		if page := owner.Get("/limits"); trusted {
			page.Shows(">192.0.2.7<").Lacks("--trusted-proxies")
		} else {
			page.Shows("Forwarding headers are being ignored", "--trusted-proxies 127.0.0.1/32").Lacks("192.0.2.7")
		}
	}
}
