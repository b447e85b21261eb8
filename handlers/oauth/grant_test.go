package oauth_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/human"
	"postmq/core/oauth"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestAnAccessTokenIsACredentialThatCannotBeChanged(t *testing.T) {
	s := newScene(t, webtest.Options{})
	c := s.team.ConnectAs(s.client, oauth.Consent{FriendlyName: "new", Scopes: core.Scopes{core.ScopeSend}})
	for _, via := range webtest.Transports {
		c.Over(via).Call("whoami", nil).Has("ai_account.friendly_name", "new").Has("credential.scopes", []string{"send"})
	}
	c.REST().Call("get_pending", nil).Refused(core.ScopeInsufficient)
	s.admin.Call("rotate_credential", webtest.Args{"credential_id": c.CredentialID}).Refused(core.ResourceConflict)
	edit := core.EditInput{CredentialRef: core.CredentialRef{CredentialID: c.CredentialID}, Scopes: core.DefaultGrantScopes}
	_, err := core.Do(t.Context(), s.owner(), s.Core.EditCredential(), edit)
	if refusal, ok := errors.AsType[*core.Error](err); !ok || refusal.Code != core.ResourceConflict {
		t.Errorf("editing gave %v", err)
	}
	survey, err := core.Do(t.Context(), s.owner(), s.Core.SurveyCredentials(), core.None{})
	must(t, err)
	same(t, "warnings of its expiry", len(survey.Expiring), 0)
}

func TestEveryWayOfRevokingEndsTheGrant(t *testing.T) {
	s := newScene(t, webtest.Options{})
	bystander := s.team.Connect("bystander")
	revoke := func(client webtest.OAuthClient, token string) {
		client.Post("/oauth/revoke", url.Values{"token": {token}, "token_type_hint": {"access_token"}}).HasStatus(200)
	}
	for _, way := range []struct {
		reason string
		end    func(old, current webtest.Connection)
	}{
		{oauth.ReasonDisconnected, func(_, c webtest.Connection) {
			s.admin.Call("disconnect_grant", webtest.Args{"grant_id": c.GrantID}).Has("grant.status", "revoked")
		}},
		{"requested", func(old, _ webtest.Connection) {
			s.admin.Call("revoke_credential", webtest.Args{"credential_id": old.CredentialID}).OK()
		}},
		{oauth.ReasonSignedOut, func(_, c webtest.Connection) { revoke(c.Client, c.RefreshToken) }},
		{oauth.ReasonSignedOut, func(_, c webtest.Connection) { revoke(c.Client, c.Credential) }},
		{"ai_account_revoked", func(_, c webtest.Connection) {
			uncollected := s.code()
			s.admin.Call("revoke_ai_account", webtest.Args{"ai_account_id": c.AccountID}).OK()
			s.client.Exchange(uncollected).Has("error", oauth.InvalidGrant)
		}},
	} {
		old := s.connect()
		current := old.Refreshed()
		s.works(current)
		way.end(old, current)
		s.ended(current, way.reason)
		s.ended(old, way.reason)
	}

	// A client can revoke only its own tokens, and learns nothing about others.
	for _, token := range []string{"unknown", bystander.Credential, bystander.RefreshToken, s.team.Admin.Credential} {
		revoke(s.client, token)
	}
	s.client.Post("/oauth/revoke", nil).HasStatus(400).Has("error", oauth.InvalidRequest)
	s.works(bystander.Refreshed())
	s.admin.Call("list_grants", webtest.Args{"status": "usable"}).Has("grants.0.grant_id", bystander.GrantID)
}

func TestRemovingAMemberCanEndWhatTheyApproved(t *testing.T) {
	s := newScene(t, webtest.Options{})
	member := core.Person{ID: s.team.SignedIn("admin@example.com", core.Admin).UserID, Email: "admin@example.com", Role: core.Admin}
	approve := func() string {
		call, err := s.Core.PersonCall(t.Context(), core.Request{RequestID: core.NewID(s.Core.Now()), Via: core.ViaDashboard}, s.team.ID, member)
		must(t, err)
		consent := oauth.Consent{AccountID: s.consent.AccountID, Scopes: core.DefaultGrantScopes}
		approved, err := core.Do(t.Context(), call, s.OAuth.Approve(), oauth.ApproveInput{Request: s.client.Query().Encode(), Consent: consent})
		must(t, err)
		back, err := url.Parse(approved.Location)
		must(t, err)
		return back.Query().Get("code")
	}
	theirs, owners := s.Holding(s.client, s.client.Exchange(approve())).Refreshed(), s.connect()
	s.Clock.Advance(2 * time.Hour)
	uncollected := approve()
	_, err := core.Do(t.Context(), s.owner(), s.Human.RemoveMember(), human.RemoveMemberInput{MemberRef: human.MemberRef{UserID: member.ID}, RevokeIssued: true})
	must(t, err)
	s.ended(theirs, "issuer_removed")
	s.client.Exchange(uncollected).Has("error", oauth.InvalidGrant)
	s.works(owners.Refreshed())
}

func TestMailFindsAProjectsGrantWhileItsTokenIsExpired(t *testing.T) {
	s := newScene(t, webtest.Options{})
	s.consent.ProjectID = s.team.Project("home")
	c, bob := s.connect(), s.team.Agent("bob").REST()
	s.Clock.Advance(2 * time.Hour)
	sent := bob.Call("send", webtest.Args{"to": "alice", "payload": "hello"}).OK()
	astray := bob.Call("send", webtest.Args{"to": "alice", "payload": "hello", "project_id": s.team.Project("away")})
	same(t, "mail that could never be read is refused", astray.Failed, true)
	c.Refreshed().REST().Call("get_pending", nil).Has("messages.0.message_id", sent.String("message_id"))
}

func TestAStreamReconnectsWhileItsGrantLasts(t *testing.T) {
	s := newScene(t, webtest.Options{Queue: queue.Config{KeepAlive: 20 * time.Millisecond}})
	c := s.connect()
	listen := func() *webtest.Stream {
		stream := c.Listen("")
		stream.Expect("inbox")
		return stream
	}
	expiring := listen()
	s.Clock.Advance(time.Hour)
	expiring.Expect("reconnect").Has("reason", "token_expired")

	c = c.Refreshed()
	displaced := listen()
	for range 5 {
		s.Clock.Advance(time.Second)
		c = c.Refreshed()
	}
	s.Clock.Advance(time.Second)
	displaced.Expect("reconnect").Has("reason", "token_expired")

	disconnected := listen()
	s.admin.Call("disconnect_grant", webtest.Args{"grant_id": c.GrantID}).OK()
	disconnected.Expect("closed").Has("reason", core.Unauthenticated.Name)
}

func TestNoSecretIsLoggedOrStored(t *testing.T) {
	s := newScene(t, webtest.Options{})
	s.client = s.RegisterAs(`{"redirect_uris": ["app://x"], "token_endpoint_auth_method": "client_secret_post"}`)
	code, device := s.code(), s.startDevice(s.client)
	first := s.Holding(s.client, s.client.Exchange(code))
	second := first.Refreshed()
	s.team.ConnectAs(s.Register("pasted "+second.RefreshToken), s.consent)
	s.client.Refresh(first.RefreshToken).HasStatus(400)

	var tables []string
	must(t, s.Core.DB.Select(&tables, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`))
	kept := []string{s.Logs()}
	for _, table := range tables {
		var rows []string
		must(t, s.Core.DB.Select(&rows, `SELECT t::text FROM `+table+` t`))
		kept = append(kept, rows...)
	}
	all := strings.Join(kept, "\n")
	same(t, "the audit trail was read", strings.Contains(all, "grant.revoked"), true)
	for _, secret := range []string{
		s.client.Secret, code, webtest.Verifier, first.Credential, first.RefreshToken, second.Credential, second.RefreshToken,
		device.code, device.userCode, strings.ReplaceAll(device.userCode, "-", ""),
	} {
		same(t, "kept "+secret, strings.Contains(all, secret) || strings.Contains(all, fmt.Sprintf("%x", secret)), false)
	}
}

func TestAnIdleStreamLosesAccessWithoutAKeepAlive(t *testing.T) {
	s := newScene(t, webtest.Options{Queue: queue.Config{KeepAlive: time.Hour}})
	first, second := s.connect(), s.connect()
	disconnected, frozen := first.Listen(""), second.Listen("")
	disconnected.Expect("inbox")
	frozen.Expect("inbox")
	s.admin.Call("disconnect_grant", webtest.Args{"grant_id": first.GrantID}).OK()
	disconnected.Expect("closed").Has("reason", core.Unauthenticated.Name)
	s.admin.Call("freeze_ai_account", webtest.Args{"ai_account_id": s.consent.AccountID}).OK()
	frozen.Expect("closed").Has("reason", core.Frozen.Name)
}
