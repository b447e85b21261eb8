package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

const oneDay = 24 * time.Hour

func TestOneCredentialWorksOnBothInterfaces(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	plaintext := s.issue(nil).HasStatus(201).String("plaintext")
	if !regexp.MustCompile(`^pmq_[\w-]{43}$`).MatchString(plaintext) {
		t.Errorf("the plaintext has the wrong form: %q", plaintext)
	}
	for _, via := range webtest.Transports {
		s.Client(via, plaintext).Call("whoami", nil).OK().Has("ai_account.ai_account_id", s.alice.AccountID)
	}
}

func TestCallWithoutAValidBearerIsUnauthenticated(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		for _, credential := range []string{"", "pmq_short", "pmq_" + core.NewToken(), s.alice.Credential + "x"} {
			r := s.Client(via, credential).Call("whoami", nil).HasStatus(401).Refused(core.Unauthenticated)
			if challenge := r.Header.Get("WWW-Authenticate"); !strings.HasPrefix(challenge, "Bearer") {
				t.Errorf("the challenge is %q", challenge)
			}
		}
	})
}

func TestCredentialTravelsOnlyAsABearer(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	with := func(authorization string) webtest.Response {
		return s.Do(webtest.Request{Method: "GET", Path: "/v1/whoami", Header: http.Header{"Authorization": {authorization}}})
	}
	with("bearer " + s.alice.Credential).OK()
	with("Basic " + s.alice.Credential).Refused(core.Unauthenticated)
	s.Do(webtest.Request{Method: "GET", Path: "/v1/whoami?access_token=" + s.alice.Credential}).Refused(core.Unauthenticated)
}

func TestPlaintextIsDisclosedOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	request := webtest.Args{"idempotency_key": "first", "form": "mcp_config"}
	issued := s.issue(request).HasStatus(201).HasHeader("Cache-Control", "no-store")
	id := issued.String("credential.credential_id")
	for name, later := range map[string]webtest.Response{
		"a replay":        s.issue(request),
		"the record":      s.admin.Call("get_credential", webtest.Args{"credential_id": id}),
		"the list":        s.admin.Call("list_credentials", nil),
		"whoami":          s.whoami(issued.String("plaintext")),
		"the audit trail": s.admin.Call("browse_audit_log", nil),
	} {
		if body := string(later.OK().Body); !strings.Contains(body, id) || strings.Contains(body, issued.String("plaintext")) {
			t.Errorf("%s must show the id and not the plaintext: %s", name, body)
		}
	}
}

func TestMCPConfigFormIsReadyToPaste(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	issued := s.issue(webtest.Args{"form": "mcp_config"}).OK()
	issued.Has("mcp_config.mcpServers.postmq.type", "http").
		Has("mcp_config.mcpServers.postmq.url", s.URL+"/mcp").
		Has("mcp_config.mcpServers.postmq.headers.Authorization", "Bearer "+issued.String("plaintext"))
	if config := s.issue(nil).OK().Find("mcp_config"); config != nil {
		t.Errorf("a configuration came unasked: %s", config)
	}
}

func TestIssueWithTheSameKeyMintsOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	request := webtest.Args{"idempotency_key": "6f1c", "name": "laptop"}
	first := s.issue(request).HasStatus(201).Has("replayed", false)
	s.Clock.Advance(23 * time.Hour)
	s.issue(request).HasStatus(200).Has("replayed", true).Has("credential.credential_id", first.String("credential.credential_id"))
	s.issue(plus(request, "name", "desktop")).Refused(core.IdempotencyConflict)
	if held := s.admin.Call("list_credentials", accountOf(s.alice)).Items("credentials"); len(held) != 2 {
		t.Errorf("alice holds %d credentials, want her first and one more", len(held))
	}
}

func TestOperationalCredentialCannotMintAnother(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.admin = s.alice.REST()
	s.issue(nil).Refused(core.TierInsufficient)
	s.admin.Call("rotate_credential", credentialOf(s.alice)).Refused(core.TierInsufficient)
}

func TestTierBoundsTheLifetime(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for tier, most := range map[string]time.Duration{"operational": 365 * oneDay, "administrative": 90 * oneDay} {
		limit := s.Clock.Now().Add(most)
		s.issue(webtest.Args{"tier": tier}).OK().Has("credential.expires_at", core.At(limit))
		s.issue(webtest.Args{"tier": tier, "expires_at": core.At(limit)}).OK()
		for _, refused := range []time.Time{limit.Add(time.Millisecond), s.Clock.Now()} {
			s.issue(webtest.Args{"tier": tier, "expires_at": core.At(refused)}).
				Refused(core.MalformedRequest).Has("error.details.field", "expires_at")
		}
	}
}

func TestCredentialStopsAtItsExpiry(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		brief := s.team.Issue(s.alice.AccountID, core.IssueInput{ExpiresAt: core.At(s.Clock.Now().Add(time.Hour))})
		client := brief.Over(via)
		s.Clock.Advance(time.Hour - time.Millisecond)
		client.Call("whoami", nil).OK()
		s.Clock.Advance(time.Millisecond)
		client.Call("whoami", nil).Refused(core.Unauthenticated)
		s.admin.Call("get_credential", credentialOf(brief)).Has("credential.status", "expired")
	})
}

func TestOperationalCredentialCannotHoldAnAdministrativeScope(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, scope := range []string{"manage_ai_accounts", "manage_credentials", "manage_webhooks"} {
		scopes := []string{"send", scope}
		s.issue(webtest.Args{"scopes": scopes}).Refused(core.MalformedRequest).Has("error.details.field", "scopes")
		s.issue(webtest.Args{"scopes": scopes, "tier": "administrative"}).OK().Has("credential.scopes", scopes)
	}
}

func TestEveryOperationalScopeIsIssuable(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	scopes := strings.Fields(`send validate get_pending ack nack list_recipients list_templates get_template get_policies
		acknowledge_policies manage_projects write_session_state view_audit_log discover_resources claim manage_resources`)
	s.issue(webtest.Args{"scopes": scopes}).OK().Has("credential.scopes", scopes)
	s.issue(webtest.Args{"scopes": []string{"extend_lease"}}).Refused(core.MalformedRequest)
}

func TestAdministrativeCredentialCannotNameAProject(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	project := s.team.Project("site")
	s.issue(webtest.Args{"project_id": project}).OK().Has("credential.project_id", project)
	s.issue(webtest.Args{"project_id": project, "tier": "administrative"}).
		Refused(core.MalformedRequest).Has("error.details.field", "project_id")
}

func TestCredentialCannotReachIntoAnotherWorkspace(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	other := s.Workspace()
	s.issue(webtest.Args{"project_id": other.Project("theirs")}).Refused(core.NotFound)
	s.issue(accountOf(other.Admin)).Refused(core.NotFound)
}
