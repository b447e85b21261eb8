package web_test

import (
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func wantNoRateHeaders(t *testing.T, r webtest.Response) {
	t.Helper()
	for name := range r.Header {
		if strings.HasPrefix(strings.ToLower(name), "x-ratelimit") {
			t.Errorf("status %d carries %s", r.Status, name)
		}
	}
}

func TestHeadersReportTheBucketsThatWereCharged(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	client := s.alice.REST()
	for i, call := range []struct {
		operation string
		args      webtest.Args
		limit     string
		remaining int
		refill    time.Duration
	}{
		{"send", noteToAlice, "100", 199, 600 * time.Millisecond},
		{"send", noteToAlice, "100", 198, 1200 * time.Millisecond},
		{"get_pending", nil, "60", 119, time.Second},
		{"validate", validateNote, "50", 99, 1200 * time.Millisecond},
		{"list_projects", nil, "300", 599, 200 * time.Millisecond},
	} {
		r := client.Call(call.operation, call.args).OK().
			HasHeader("X-RateLimit-Limit-Credential", call.limit).
			HasHeader("X-RateLimit-Limit-Workspace", "1000").
			HasHeader("X-RateLimit-Reset", core.At(s.Clock.Now().Add(call.refill)).String())
		wantTokens(t, r, call.remaining, 1999-i)
	}
}

func TestHeadersComeWithEveryStatus(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.SetLimits(core.Limits{Validate: new(1)})
	s.Exec(`ALTER TABLE projects ADD CHECK (name <> 'breaks')`)
	client := s.alice.REST()
	callTimes(2, client, "validate", validateNote)
	for status, r := range map[int]webtest.Response{
		200: client.Call("whoami", nil),
		201: client.Call("send", noteToAlice),
		400: s.alice.Do("POST", "/v1/messages", "{"),
		403: client.Call("list_credentials", nil),
		404: s.alice.Do("GET", "/v1/nothing", ""),
		405: s.alice.Do("DELETE", "/v1/whoami", ""),
		409: client.Call("create_project", webtest.Args{"name": "default"}),
		413: client.Call("send", plus(noteToAlice, "payload", strings.Repeat("x", 256<<10))),
		422: client.Call("send", plus(noteToAlice, "template", "task")),
		429: client.Call("validate", validateNote),
		500: client.Call("create_project", webtest.Args{"name": "breaks"}),
	} {
		for _, name := range []string{"Limit-Credential", "Remaining-Credential", "Limit-Workspace", "Remaining-Workspace", "Reset"} {
			if r.HasStatus(status).Header.Get("X-RateLimit-"+name) == "" {
				t.Errorf("status %d lacks X-RateLimit-%s", status, name)
			}
		}
	}
}

func TestUnchargedResponseDescribesTheSendBucketAndCostsNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	sender := s.team.Agent("sender", core.ScopeSend)
	client, keyed := sender.REST(), plus(noteToAlice, "idempotency_key", "one")
	client.Call("send", keyed).HasStatus(201)
	uncharged := []webtest.Response{
		client.Call("send", keyed).HasStatus(200),
		client.Call("get_pending", nil).Refused(core.ScopeInsufficient),
		client.Call("list_credentials", nil).Refused(core.TierInsufficient),
	}
	mustRun(t, s.Core.FreezeWorkspace(), s.team.Operator(), core.None{})
	for _, r := range append(uncharged, client.Call("whoami", nil).Refused(core.Frozen)) {
		wantTokens(t, r.HasHeader("X-RateLimit-Limit-Credential", "100"), 199, 1999)
	}
}

func TestResetIsWhenTheBucketIsFullNotWhenACallIsAdmitted(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	callTimes(100, s.alice.REST(), "validate", validateNote)
	s.alice.REST().Call("validate", validateNote).
		HasHeader("Retry-After", "2").
		HasHeader("X-RateLimit-Reset", core.At(s.Clock.Now().Add(2*time.Minute)).String())
}

func TestMCPAndUnauthenticatedResponsesCarryNoRateHeaders(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.SetLimits(core.Limits{Protocol: new(1)})
	client := s.alice.MCP()
	wantNoRateHeaders(t, client.Call("whoami", nil).OK())
	wantNoRateHeaders(t, client.Call("whoami", nil).OK())
	wantNoRateHeaders(t, client.Call("whoami", nil).Refused(core.RateLimited))
	wantNoRateHeaders(t, s.whoami("").Refused(core.Unauthenticated))
}
