package claim_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"postmq/core"
	"postmq/core/claim"
	"postmq/web/webtest"
)

type (
	args     = webtest.Args
	agent    = webtest.Agent
	response = webtest.Response
)

// fixture is a workspace on a server of its own. host registers its resources.
type fixture struct {
	*webtest.Server
	t                testing.TB
	w                *webtest.Workspace
	host, alice, bob agent
	made             int
}

func setUp(t testing.TB) *fixture {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace().Unlimited()
	return &fixture{Server: s, t: t, w: w, host: w.Agent("host"), alice: w.Agent("alice"), bob: w.Agent("bob")}
}

// peer starts a second instance, and waits until each knows of the other.
func (f *fixture) peer() *webtest.Server {
	peer := f.Peer()
	webtest.Eventually(f.t, "the instances meet", func() bool { return f.Core.HasPeers() && peer.Core.HasPeers() })
	return peer
}

func (f *fixture) pass(seconds int) { f.Clock.Advance(time.Duration(seconds) * time.Second) }

func (f *fixture) in(seconds int) core.Time {
	return core.At(f.Clock.Now().Add(time.Duration(seconds) * time.Second))
}

// with returns base and the names and values that follow it.
func with(base args, more ...any) args {
	for pair := range slices.Chunk(more, 2) {
		base[pair[0].(string)] = pair[1]
	}
	return base
}

// resource is a resource's id, with the calls that tests make on it.
type resource struct {
	f  *fixture
	id string
}

func (f *fixture) register(more ...any) resource {
	f.made++
	r := f.host.REST().Call("register_resource", with(args{"display_name": fmt.Sprint("gpu-", f.made)}, more...))
	return resource{f, r.OK().String("resource.resource_id")}
}

func (r resource) call(as agent, operation string, more ...any) response {
	return as.REST().Call(operation, with(args{"resource_id": r.id}, more...))
}

func (r resource) is(availability string) response {
	r.f.t.Helper()
	return r.call(r.f.host, "get_resource").OK().Has("resource.availability", availability)
}

func (r resource) give(to agent, role claim.Role) {
	r.call(r.f.w.Admin, "grant_resource_role", "ai_account_id", to.AccountID, "role", role).OK()
}

// try claims once the throttle's window has passed.
func (r resource) try(as agent, more ...any) response {
	r.f.pass(5)
	return r.call(as, "claim", more...)
}

func (r resource) denies(as agent, code string, more ...any) response {
	r.f.t.Helper()
	return r.try(as, more...).Refused(claim.Denied).Has("error.details.reason.code", code)
}

func (r resource) claim(as agent, state claim.State, more ...any) ticket {
	r.f.t.Helper()
	return ticket{r, as, r.try(as, more...).OK().Has("claim.state", state).String("claim.claim_id")}
}

func (r resource) queue(as agent, more ...any) ticket {
	r.f.t.Helper()
	return r.claim(as, claim.Queued, append(more, "max_wait_seconds", 3000)...)
}

func (r resource) hold(as agent, more ...any) ticket {
	r.f.t.Helper()
	return r.claim(as, claim.Granted, more...).admit()
}

// ticket is a claim's id, with the calls that tests make on it.
type ticket struct {
	on    resource
	owner agent
	id    string
}

func (c ticket) call(as agent, operation string, more ...any) response {
	return as.REST().Call(operation, with(args{"claim_id": c.id}, more...))
}

func (c ticket) fenced(as agent, operation string, more ...any) response {
	return c.call(as, operation, append(more, "fence", c.call(c.owner, "get_claim").JSON("claim.fence"))...)
}

func (c ticket) is(state claim.State) response {
	c.on.f.t.Helper()
	return c.call(c.owner, "get_claim").OK().Has("claim.state", state)
}

func (c ticket) admit() ticket {
	c.on.f.t.Helper()
	c.fenced(c.on.f.host, "report_admission", "result", "admitted").OK()
	return c
}

func (c ticket) release() response {
	return c.fenced(c.owner, "release_claim", "receipt", args{"cleanup": "verified_clean", "provider": "generic"})
}

func (c ticket) reconcile(outcome string, more ...any) response {
	return c.fenced(c.on.f.host, "reconcile_resource", append([]any{"resource_id", c.on.id, "outcome", outcome, "provider", "generic"}, more...)...)
}

// hears empties an inbox, which must hold just these notices, each true to its template.
func (f *fixture) hears(who agent, events ...string) []response {
	f.t.Helper()
	described, err := jsonschema.UnmarshalJSON(bytes.NewReader(who.REST().Call("get_template", args{"name": "resource_notice"}).JSON("template.schema")))
	f.check(err)
	compiler := jsonschema.NewCompiler()
	f.check(compiler.AddResource("urn:notice", described))
	schema := compiler.MustCompile("urn:notice")

	var heard []string
	messages := who.REST().Call("get_pending", args{"max_messages": 10}).OK().Items("messages")
	for _, m := range messages {
		payload, err := jsonschema.UnmarshalJSON(bytes.NewReader(m.Has("template", "resource_notice").JSON("payload")))
		f.check(err)
		f.check(schema.Validate(payload))
		heard = append(heard, m.String("payload.event"))
		who.REST().Call("ack", args{"message_id": m.String("message_id"), "lease_id": m.String("lease_id")}).OK()
	}
	if !slices.Equal(heard, events) {
		f.t.Fatalf("the notices are %q, want %q", heard, events)
	}
	return messages
}

// wakes checks that a change wakes an agent whose inbox is empty, with these notices.
func (f *fixture) wakes(who agent, change func(), events ...string) []response {
	f.t.Helper()
	stream := who.Listen("")
	defer stream.Close()
	stream.Expect("inbox").Has("pending", 0)
	change()
	for stream.Expect("inbox").Int("pending") == 0 {
		continue
	}
	return f.hears(who, events...)
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
