package web_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

func TestAuditTrailNeedsItsScopeOrTheAdministrativeTier(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.Agent("granted", core.ScopeViewAuditLog).Over(via).Call("browse_audit_log", nil).OK()
		s.team.Admin.Over(via).Call("browse_audit_log", nil).OK()
		s.team.Agent("other", core.ScopeSend).Over(via).Call("browse_audit_log", nil).Refused(core.ScopeInsufficient)
	})
}

func TestProjectBoundCredentialIsRefusedTheAuditTrail(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		bound := s.team.Issue(s.alice.AccountID, core.IssueInput{ProjectID: s.team.Project("site")})
		bound.Over(via).Call("browse_audit_log", nil).Refused(core.Forbidden)
	})
}

func TestSignedInViewerReadsTheAuditTrail(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	viewer := s.team.Person(core.Person{Role: core.Viewer})
	trail := mustRun(t, s.Catalog.Workspace.BrowseAuditLog(), viewer, workspace.BrowseInput{Type: "workspace.created"})
	if len(trail.Events) != 1 || trail.Events[0].Actor.Kind != core.ActorOperator {
		t.Errorf("got %+v, want the operator's one event", trail.Events)
	}
}

func TestAuditTrailTellsCredentialsApart(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	second := s.team.Issue(s.alice.AccountID, core.IssueInput{})
	s.alice.REST().Call("create_project", webtest.Args{"name": "one"}).OK()
	second.MCP().Call("create_project", webtest.Args{"name": "two"}).OK()
	s.team.Project("three")
	s.Workspace().Agent("alice").REST().Call("create_project", webtest.Args{"name": "elsewhere"}).OK()

	for actor, want := range map[string][]string{
		s.alice.CredentialID.String():                 {"one"},
		strings.ToLower(second.CredentialID.String()): {"two"},
		s.alice.AccountID.String():                    {"two", "one"},
		" Alice ":                                     {"two", "one"},
		s.team.OwnerID.String():                       {"three"},
		strings.ToUpper(webtest.OwnerEmail):           {"three"},
		core.NewID(s.Clock.Now()).String():            nil,
	} {
		got := s.admin.Call("browse_audit_log", webtest.Args{"actor": actor}).OK().Strings("events", "subject.name")
		if !slices.Equal(got, want) {
			t.Errorf("actor %q made %v, want %v", actor, got, want)
		}
	}
}

func TestAuditTrailFiltersByTypeAndTimeAndPages(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	var at []core.Time
	for _, step := range []struct {
		operation string
		args      webtest.Args
	}{
		{"rotate_credential", credentialOf(s.alice)},
		{"freeze_ai_account", accountOf(s.alice)},
		{"revoke_credential", credentialOf(s.alice)},
	} {
		s.Clock.Advance(time.Minute)
		at = append(at, core.At(s.Clock.Now()))
		s.admin.Call(step.operation, step.args).OK()
	}

	const family = "credential.revoked credential.rotated credential.issued credential.issued"
	for _, filter := range []struct {
		args webtest.Args
		want string
	}{
		{webtest.Args{"type": "credential."}, family},
		{webtest.Args{"type": "Credential.*"}, family},
		{webtest.Args{"type": "credential"}, family},
		{webtest.Args{"type": "credential.rotated"}, "credential.rotated"},
		{webtest.Args{"type": "cred"}, ""},
		{webtest.Args{"type": "%"}, ""},
		{webtest.Args{"since": at[1]}, "credential.revoked ai_account.frozen"},
		{webtest.Args{"since": at[0], "until": at[2]}, "ai_account.frozen credential.rotated"},
		{webtest.Args{"type": "credential.", "actor": "admin", "until": at[2]}, "credential.rotated"},
	} {
		var got []string
		for args := plus(filter.args, "limit", 1); args["cursor"] != ""; {
			page := s.admin.Call("browse_audit_log", args).OK()
			got, args["cursor"] = append(got, page.Strings("events", "type")...), page.String("next_cursor")
		}
		if strings.Join(got, " ") != filter.want {
			t.Errorf("%v gave %v, want %s", filter.args, got, filter.want)
		}
	}
	s.admin.Call("browse_audit_log", webtest.Args{"since": at[1], "until": at[0]}).Refused(core.MalformedRequest)
}

func TestChangeThatCannotBeAuditedDoesNotHappen(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Exec(`ALTER TABLE audit_events ADD CHECK (type <> 'credential.revoked')`)
	s.admin.Call("revoke_ai_account", accountOf(s.alice)).Refused(core.Internal)
	s.Clock.Advance(time.Second)
	s.alice.REST().Call("whoami", nil).OK().Has("ai_account.status", "active")
}

func TestAuditRetentionRemovesOnlyOlderEvents(t *testing.T) {
	t.Parallel()
	s := newSceneWith(t, webtest.Options{AuditRetention: 2 * oneDay})
	s.Clock.Advance(oneDay)
	s.team.Project("recent")
	s.Clock.Advance(oneDay + time.Second)
	s.Peer() // An instance prunes as it starts.
	webtest.Eventually(t, "the old events are gone", func() bool { return len(s.events("")) <= 1 })
	s.oneEvent("project.created")
}

func TestNoSecretReachesTheLogsOrTheDatabase(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	pasted := s.alice.Credential
	issued := s.issue(webtest.Args{"name": "was " + pasted, "form": "mcp_config", "idempotency_key": pasted}).OK()
	rotated := s.admin.Call("rotate_credential", plus(credentialOf(s.alice), "name", pasted)).OK()
	mistyped := "pmq_" + core.NewToken()
	written := map[string]string{
		"refusals": string(s.whoami(mistyped).Body) +
			string(s.Client(core.ViaMCP, mistyped).Call("whoami", nil).Body) +
			string(s.issue(webtest.Args{"scopes": []string{pasted}}).Body) +
			string(s.issue(webtest.Args{pasted: 1}).Body) +
			string(s.alice.Do("GET", "/v1/"+pasted+"?token="+pasted, "").Body),
	}
	s.alice.MCP().Call("send", noteToAlice).OK()

	var tables []string
	if err := s.Core.DB.Select(&tables, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`); err != nil {
		t.Fatal(err)
	}
	tx := s.Core.DB.MustBegin()
	tx.MustExec(`SET LOCAL bytea_output = 'escape'`)
	for _, table := range tables {
		var rows []string
		if err := tx.Select(&rows, `SELECT to_json(r)::text FROM `+table+` r`); err != nil {
			t.Fatal(err)
		}
		written[table] = strings.Join(rows, "\n")
	}
	_ = tx.Rollback()
	if !strings.Contains(written["users"], "$argon2id$") || !strings.Contains(written["messages"], "hello") {
		t.Fatalf("the tables were not read: %v", written)
	}
	s.Stop()
	written["the log"] = s.Logs()

	secrets := []string{
		pasted, mistyped, s.team.Admin.Credential, issued.String("plaintext"), rotated.String("plaintext"),
		webtest.OwnerPassword, s.Core.Key.Reveal(),
	}
	for place, text := range written {
		for i, secret := range secrets {
			if strings.Contains(text, strings.TrimPrefix(secret, "pmq_")) {
				t.Errorf("secret %d is in %s", i, place)
			}
		}
	}
}
