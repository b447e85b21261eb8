package web_test

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// The spec_*_test.go files hold one test for each statement that PostMQ makes
// about authentication and rate limits.

// scene is a server with one workspace, in which alice has every operational scope.
type scene struct {
	*webtest.Server
	team  *webtest.Workspace
	admin webtest.Client
	alice webtest.Agent
	t     *testing.T
}

func newScene(t *testing.T) scene { return newSceneWith(t, webtest.Options{}) }

func newSceneWith(t *testing.T, options webtest.Options) scene {
	server := webtest.Start(t, options)
	team := server.Workspace()
	return scene{Server: server, team: team, admin: team.Admin.REST(), alice: team.Agent("alice"), t: t}
}

// issue asks for a credential for alice, by default an operational one that can send.
func (s scene) issue(args webtest.Args) webtest.Response {
	s.t.Helper()
	all := webtest.Args{"ai_account_id": s.alice.AccountID, "tier": "operational", "scopes": []string{"send"}}
	for name, value := range args {
		all[name] = value
	}
	return s.admin.Call("issue_credential", all)
}

// whoami calls whoami over REST with a plaintext.
func (s scene) whoami(plaintext string) webtest.Response {
	s.t.Helper()
	return s.Client(core.ViaREST, plaintext).Call("whoami", nil)
}

// events returns the audit events of a type, newest first.
func (s scene) events(eventType string) []webtest.Response {
	s.t.Helper()
	return s.admin.Call("browse_audit_log", webtest.Args{"type": eventType}).OK().Items("events")
}

// oneEvent fails the test unless there is exactly one event of the type.
func (s scene) oneEvent(eventType string) webtest.Response {
	s.t.Helper()
	events := s.events(eventType)
	if len(events) != 1 {
		s.t.Fatalf("%d events of type %s, want 1", len(events), eventType)
	}
	return events[0]
}

// leaseOne has alice send herself a message and lease it, and returns what settles it.
func (s scene) leaseOne() webtest.Args {
	s.t.Helper()
	s.alice.REST().Call("send", noteToAlice).OK()
	return leaseArgs(s.alice.REST().Call("get_pending", webtest.Args{"max_messages": 1}).OK())
}

func leaseArgs(pending webtest.Response) webtest.Args {
	return webtest.Args{"message_id": pending.String("messages.0.message_id"), "lease_id": pending.String("messages.0.lease_id")}
}

// plus returns a copy of args with one more.
func plus(args webtest.Args, name string, value any) webtest.Args {
	more := webtest.Args{name: value}
	for known, value := range args {
		if known != name {
			more[known] = value
		}
	}
	return more
}

var (
	noteToAlice  = webtest.Args{"to": "alice", "payload": "hello"}
	validateNote = webtest.Args{"template": "freeform", "payload": "hello"}
)

func credentialOf(agent webtest.Agent) webtest.Args {
	return webtest.Args{"credential_id": agent.CredentialID}
}

func accountOf(agent webtest.Agent) webtest.Args {
	return webtest.Args{"ai_account_id": agent.AccountID}
}

// callTimes makes the same call n times, each of which must succeed.
func callTimes(n int, client webtest.Client, operation string, args webtest.Args) {
	for range n {
		client.Call(operation, args).OK()
	}
}

// wantTokens checks what the headers say is left in the two buckets.
func wantTokens(t *testing.T, r webtest.Response, credential, workspace int) {
	t.Helper()
	r.HasHeader("X-RateLimit-Remaining-Credential", strconv.Itoa(credential))
	r.HasHeader("X-RateLimit-Remaining-Workspace", strconv.Itoa(workspace))
}

// mustRun calls an operation typed, as the dashboard and the admin commands do.
func mustRun[In, Out any](t *testing.T, op core.Op[In, Out], call *core.Call, in In) Out {
	t.Helper()
	out, err := core.Do(context.Background(), call, op, in)
	if err != nil {
		t.Fatalf("%s: %v", op.Spec.Name, err)
	}
	return out
}

// mustRefuse is mustRun for a call that is refused with the code.
func mustRefuse[In, Out any](t *testing.T, code core.Code, op core.Op[In, Out], call *core.Call, in In) core.Error {
	t.Helper()
	_, err := core.Do(context.Background(), call, op, in)
	refusal, refused := errors.AsType[*core.Error](err)
	if !refused || refusal.Code != code {
		t.Fatalf("%s: got %v, want %s", op.Spec.Name, err, code.Name)
	}
	return *refusal
}
