package web_test

import (
	"slices"
	"testing"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestEachScopeGatesTheCallsThatItNames(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		// A lease belongs to the credential that took it, so one credential is narrowed in turn.
		hold := func(scopes ...core.Scope) {
			mustRun(t, s.Core.EditCredential(), s.team.Person(core.Person{Role: core.Admin}),
				core.EditInput{CredentialRef: core.CredentialRef{CredentialID: s.alice.CredentialID}, Scopes: scopes})
		}
		client := s.alice.Over(via)
		for _, gate := range []struct {
			scope     core.Scope
			operation string
			args      webtest.Args
		}{
			{"ack", "ack", s.leaseOne()},
			{"ack", "extend_lease", plus(s.leaseOne(), "lease_seconds", 600)},
			{"nack", "nack", s.leaseOne()},
			{"send", "send", noteToAlice},
			{"validate", "validate", validateNote},
			{"get_pending", "get_pending", nil},
			{"list_recipients", "list_recipients", nil},
			{"list_templates", "list_templates", nil},
			{"get_template", "get_template", webtest.Args{"name": "task"}},
			{"manage_projects", "create_project", webtest.Args{"name": "site"}},
			{"view_audit_log", "browse_audit_log", nil},
		} {
			hold(slices.DeleteFunc(webtest.ScopesOf(core.Operational), func(held core.Scope) bool { return held == gate.scope })...)
			client.Call(gate.operation, gate.args).Refused(core.ScopeInsufficient)
			hold(gate.scope)
			client.Call(gate.operation, gate.args).OK()
		}
	})
}

func TestGetPendingScopeOpensTheWakeStream(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.Agent("sender", core.ScopeSend).Listen("").Refused(core.ScopeInsufficient)
	s.team.Agent("listener", core.ScopeGetPending).Listen("").Expect("inbox")
}

func TestAdministrativeScopesDoNotStandInForEachOther(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	holder := func(scope core.Scope) webtest.Client {
		return s.team.Issue(s.team.Admin.AccountID, core.IssueInput{Tier: core.Administrative, Scopes: core.Scopes{scope}}).REST()
	}
	accounts, credentials := holder(core.ScopeManageAIAccounts), holder(core.ScopeManageCredentials)
	for _, gate := range []struct {
		with, without webtest.Client
		operation     string
		args          webtest.Args
	}{
		{credentials, accounts, "issue_credential", plus(plus(accountOf(s.alice), "tier", "operational"), "scopes", []string{"send"})},
		{credentials, accounts, "rotate_credential", credentialOf(s.alice)},
		{credentials, accounts, "revoke_credential", credentialOf(s.alice)},
		{accounts, credentials, "create_ai_account", webtest.Args{"friendly_name": "bob"}},
		{accounts, credentials, "rename_ai_account", plus(accountOf(s.alice), "friendly_name", "alicia")},
		{accounts, credentials, "revoke_ai_account", accountOf(s.alice)},
	} {
		gate.without.Call(gate.operation, gate.args).Refused(core.ScopeInsufficient)
		gate.with.Call(gate.operation, gate.args).OK()
	}
}

func TestAckScopeCannotExtendALeaseThatItDoesNotHold(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		sibling := s.team.Issue(s.alice.AccountID, core.IssueInput{})
		sibling.Over(via).Call("extend_lease", plus(s.leaseOne(), "lease_seconds", 600)).Refused(queue.LeaseNotHeld)
	})
}

func TestRefusalForTierOrScopeDoesNotSayWhatExists(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	nothing := core.NewID(s.Clock.Now())
	sender, lease := s.team.Agent("sender", core.ScopeSend).REST(), s.leaseOne()
	existing := sender.Call("get_credential", credentialOf(s.alice)).Refused(core.TierInsufficient)
	sender.Call("get_credential", webtest.Args{"credential_id": nothing}).Has("error", existing.JSON("error"))
	existing = sender.Call("ack", lease).Refused(core.ScopeInsufficient)
	sender.Call("ack", plus(lease, "message_id", nothing)).Has("error", existing.JSON("error"))
}

func TestNoCallOverTheAPIChangesScopes(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	narrow := s.team.Agent("narrow", core.ScopeSend)
	wider := plus(credentialOf(narrow), "scopes", []string{"send", "ack"})
	s.admin.Call("edit_credential", wider).Refused(core.Forbidden)
	s.admin.Call("rotate_credential", wider).Refused(core.MalformedRequest)
	narrow.REST().Call("whoami", nil).Has("credential.scopes", []string{"send"})
}

func TestRetiredScopesStayValidButAreNeverMinted(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, retired := range []string{"manage_policies", "manage_dsr", "manage_dlq"} {
		s.issue(webtest.Args{"tier": "administrative", "scopes": []string{retired}}).Refused(core.ScopeNotIssuable)

		old := s.team.Issue(s.alice.AccountID, core.IssueInput{Tier: core.Administrative, Scopes: core.Scopes{core.ScopeSend}})
		s.Exec(`UPDATE credentials SET scopes = scopes || $2::text WHERE credential_id = $1`, old.CredentialID, retired)
		old.REST().Call("send", noteToAlice).OK()
		s.admin.Call("rotate_credential", credentialOf(old)).Refused(core.ScopeNotIssuable)
		s.admin.Call("get_credential", credentialOf(old)).Has("credential.status", "active").Has("credential.scopes.1", retired)
	}
}

func TestReadsWithNoScopeAreOpenToAnyCredential(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		s.team.Project("site")
		s.team.Agent("narrow", core.ScopeNack).Over(via).Call("list_projects", nil).OK().
			Has("projects.0.name", "site").Has("projects.0.is_default", false).
			Has("projects.1.name", "default").Has("projects.1.is_default", true)
	})
}

func TestProjectBoundCredentialReachesOnlyItsProject(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		site, other := s.team.Project("site"), s.team.Project("other")
		bound := s.team.Issue(s.alice.AccountID, core.IssueInput{ProjectID: site}).Over(via)
		outside := s.alice.REST().Call("send", plus(noteToAlice, "project_id", other)).OK().String("message_id")
		inside := s.alice.REST().Call("send", plus(noteToAlice, "project_id", site)).OK().String("message_id")

		if got := bound.Call("get_pending", webtest.Args{"max_messages": 10}).Strings("messages", "message_id"); !slices.Equal(got, []string{inside}) {
			t.Errorf("leased %v, want only %s", got, inside)
		}
		if got := bound.Call("list_projects", nil).Strings("projects", "name"); !slices.Equal(got, []string{"site"}) {
			t.Errorf("listed %v, want only site", got)
		}
		bound.Call("get_message", webtest.Args{"message_id": outside}).Refused(core.NotFound)
		bound.Call("send", plus(noteToAlice, "project_id", other)).Refused(core.Forbidden)
		bound.Call("create_project", webtest.Args{"name": "third"}).Refused(core.Forbidden)
	})
}

func TestProjectIsCreatedOnceUnderANameThatIgnoresCase(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client, request := s.alice.Over(via), webtest.Args{"name": " Straße Ω ", "idempotency_key": "one"}
		id := client.Call("create_project", request).OK().Has("project.name", "Straße Ω").String("project.project_id")
		client.Call("create_project", request).HasStatus(200).Has("replayed", true).Has("project.project_id", id)
		client.Call("create_project", webtest.Args{"name": "STRASSE ω"}).Refused(core.ResourceConflict).Has("error.details.field", "name")
		s.oneEvent("project.created").Has("subject.id", id).Has("actor.name", "alice")

		first := client.Call("list_projects", webtest.Args{"limit": 1}).Has("projects.0.project_id", id)
		client.Call("list_projects", webtest.Args{"limit": 1, "cursor": first.String("next_cursor")}).
			Has("projects.0.name", "default").Has("next_cursor", nil)
	})
}
