package web_test

import (
	"slices"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/coretest"
	"postmq/core/postgres"
	"postmq/web/webtest"
)

func TestRevocationHoldsAtOnceOnTheInstanceThatMadeIt(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newSceneWith(t, webtest.Options{NoLoops: true})
		client, sibling := s.alice.Over(via), s.team.Issue(s.alice.AccountID, core.IssueInput{})
		client.Call("whoami", nil).OK()
		s.admin.Call("revoke_credential", credentialOf(s.alice)).OK().Has("credential.status", "revoked")
		client.Call("whoami", nil).HasStatus(401).Refused(core.Unauthenticated)
		sibling.Over(via).Call("whoami", nil).OK()
		s.oneEvent("credential.revoked").Has("subject.id", s.alice.CredentialID).Has("actor.credential_id", s.team.Admin.CredentialID)
	})
}

func TestChangesHoldWithinTheirBoundsWithNoNotification(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]struct {
		sql   string
		bound time.Duration
		want  core.Code
	}{
		"credential revoked":  {`UPDATE credentials SET revoked_at = now()`, 30 * time.Second, core.Unauthenticated},
		"credential narrowed": {`UPDATE credentials SET scopes = '{ack}'`, 30 * time.Second, core.ScopeInsufficient},
		// The credential is left as it is, as though it had survived the cascade.
		"account revoked":   {`UPDATE ai_accounts SET revoked_at = now()`, time.Second, core.Unauthenticated},
		"account frozen":    {`UPDATE ai_accounts SET frozen_at = now()`, time.Second, core.Frozen},
		"workspace frozen":  {`UPDATE workspaces SET frozen_at = now()`, time.Second, core.Frozen},
		"workspace deleted": {`UPDATE workspaces SET deleted_at = now()`, time.Second, core.Unauthenticated},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSceneWith(t, webtest.Options{NoLoops: true})
			clients := []webtest.Client{s.alice.REST(), s.alice.MCP()}
			s.alice.REST().Call("validate", validateNote).OK()
			s.Exec(change.sql)
			for _, client := range clients {
				client.Call("validate", validateNote).OK() // From the cache, which is what the bound is about.
			}
			s.Clock.Advance(change.bound)
			for _, client := range clients {
				client.Call("validate", validateNote).Refused(change.want)
			}
		})
	}
}

func TestRevocationIsPushedToAnotherInstanceAndConfirmed(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.Unlimited()
	peer := s.Peer()
	webtest.Eventually(t, "the instances have met", func() bool { return s.Core.HasPeers() || peer.Core.HasPeers() })
	elsewhere := s.alice.At(peer.Endpoint).REST()
	elsewhere.Call("whoami", nil).OK()

	s.admin.Call("revoke_credential", credentialOf(s.alice)).OK().Has("credential.propagation.instances", 2)
	// The clock stands still, so no cache grows old: only the push can do this.
	webtest.Eventually(t, "both have confirmed", func() bool {
		return s.admin.Call("get_credential", credentialOf(s.alice)).Int("credential.propagation.confirmed") == 2
	})
	elsewhere.Call("whoami", nil).Refused(core.Unauthenticated)
}

func TestRevokingAnAccountCascadesToEachCredential(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	held := []webtest.Agent{s.alice, s.team.Issue(s.alice.AccountID, core.IssueInput{Tier: core.Administrative})}
	bob := s.team.Agent("bob")
	revokedAt := s.admin.Call("revoke_ai_account", accountOf(s.alice)).OK().String("ai_account.revoked_at")

	request := s.oneEvent("ai_account.revoked").String("request_id")
	var audited []string
	for _, event := range s.events("credential.revoked") {
		audited = append(audited, event.Has("request_id", request).String("subject.id"))
	}
	for _, agent := range held {
		agent.REST().Call("whoami", nil).Refused(core.Unauthenticated)
		s.admin.Call("get_credential", credentialOf(agent)).Has("credential.revoked_at", revokedAt)
		if len(audited) != len(held) || !slices.Contains(audited, agent.CredentialID.String()) {
			t.Errorf("audited %v, want one row for each credential", audited)
		}
	}
	bob.REST().Call("whoami", nil).OK()
	s.issue(nil).Refused(core.ResourceConflict)
}

func TestIncludeIssuedRevokesAllThatACredentialIssued(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	leaked := s.team.Issue(s.alice.AccountID, core.IssueInput{Tier: core.Administrative})
	thief := s
	thief.admin = leaked.REST()
	child := thief.issue(webtest.Args{"tier": "administrative", "scopes": []string{"manage_credentials"}}).String("plaintext")
	thief.admin = s.Client(core.ViaREST, child)
	grandchild := thief.issue(nil).String("plaintext")

	s.admin.Call("revoke_credential", plus(credentialOf(leaked), "include_issued", true)).OK()
	for _, plaintext := range []string{leaked.Credential, child, grandchild} {
		s.whoami(plaintext).Refused(core.Unauthenticated)
	}
	s.whoami(s.alice.Credential).OK()
}

func TestFrozenAccountIsRefusedUntilUnfrozenAndBothAreAudited(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client := s.alice.Over(via)
		s.admin.Call("freeze_ai_account", accountOf(s.alice)).OK()
		client.Call("whoami", nil).HasStatus(403).Refused(core.Frozen)
		s.admin.Call("unfreeze_ai_account", accountOf(s.alice)).OK()
		client.Call("whoami", nil).OK()
		s.oneEvent("ai_account.frozen").Has("subject.name", "alice")
		s.oneEvent("ai_account.unfrozen").Has("subject.name", "alice")
	})
}

func TestFrozenWorkspaceIsRefusedUntilUnfrozenAndBothAreAudited(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client, neighbour := s.alice.Over(via), s.Workspace().Admin
		mustRun(t, s.Core.FreezeWorkspace(), s.team.Operator(), core.None{})
		client.Call("whoami", nil).HasStatus(403).Refused(core.Frozen)
		neighbour.Over(via).Call("whoami", nil).OK()
		mustRun(t, s.Core.UnfreezeWorkspace(), s.team.Operator(), core.None{})
		client.Call("whoami", nil).OK()
		s.oneEvent("workspace.frozen").Has("actor.kind", "operator")
		s.oneEvent("workspace.unfrozen").Has("actor.kind", "operator")
	})
}

func TestStaleCacheWithTheDatabaseAwayAnswers503AndCountsNoFailure(t *testing.T) {
	t.Parallel()
	options := postgres.EmbeddedOptions{DataDir: coretest.DataDir(t), Settings: map[string]string{"fsync": "off"}}
	startDatabase := func() *postgres.Embedded {
		database, err := postgres.Attach(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = database.Close() })
		return database
	}
	database := startDatabase()
	s := newSceneWith(t, webtest.Options{DatabaseURL: database.URL()})
	s.whoami(s.alice.Credential).OK()

	if err := database.Close(); err != nil {
		t.Fatal(err)
	}
	s.Clock.Advance(time.Second)
	for range 61 {
		s.whoami(s.alice.Credential).Refused(core.Unavailable).HasHeader("Retry-After", "1")
	}
	s.alice.MCP().Call("whoami", nil).HasStatus(503).Refused(core.Unavailable)

	startDatabase()
	s.whoami(s.alice.Credential).OK()
	s.Stop()
}
