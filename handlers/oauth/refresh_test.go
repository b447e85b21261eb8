package oauth_test

import (
	"strconv"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/web/webtest"
)

func TestOnlyAReplayOfTheLastSpentTokenRevokes(t *testing.T) {
	s := newScene(t, webtest.Options{})
	first := s.connect()
	second := first.Refreshed()
	third := second.Refreshed()
	s.client.Refresh(first.RefreshToken).HasStatus(400).Has("error", oauth.InvalidGrant)
	for _, c := range []webtest.Connection{first, second, third} {
		s.works(c)
	}
	s.client.Refresh(second.RefreshToken).HasStatus(400).Has("error", oauth.InvalidGrant)
	for _, c := range []webtest.Connection{first, second, third} {
		s.ended(c, oauth.ReasonRefreshReplayed)
	}
	same(t, "events", len(s.admin.Call("browse_audit_log", webtest.Args{"type": "grant.revoked"}).Items("events")), 1)

	raced := s.connect()
	won := together(5, func() webtest.Response { return s.client.Refresh(raced.RefreshToken) })
	same(t, "winners", len(won), 1)
	s.ended(s.Holding(s.client, won[0]), oauth.ReasonRefreshReplayed)
}

func TestInsideTheGracePeriodAReplayGetsTheSameTokens(t *testing.T) {
	s := newScene(t, webtest.Options{OAuth: oauth.Config{RefreshGrace: 10 * time.Minute}})
	first := s.connect()
	won := together(5, func() webtest.Response { return s.client.Refresh(first.RefreshToken) })
	same(t, "winners", len(won), 5)
	second := s.Holding(s.client, won[0])
	s.Clock.Advance(8 * time.Minute)
	late := s.Peer().PostForm("/oauth/token", map[string][]string{
		"grant_type": {"refresh_token"}, "client_id": {s.client.ID}, "refresh_token": {first.RefreshToken},
	}).Has("expires_in", 52*60)
	for _, answer := range append(won, late) {
		answer.Has("access_token", second.Credential).Has("refresh_token", second.RefreshToken)
	}
	s.works(second)
	s.Clock.Advance(2 * time.Minute)
	s.client.Refresh(first.RefreshToken).Has("error", oauth.InvalidGrant)
	s.ended(second, oauth.ReasonRefreshReplayed)
}

func TestAFailedRefreshSpendsNothing(t *testing.T) {
	s := newScene(t, webtest.Options{})
	c := s.connect()
	form := map[string][]string{"grant_type": {"refresh_token"}, "refresh_token": {c.RefreshToken}}
	s.client.Post("/oauth/token", with(form, "resource", "https://other.example")).Has("error", oauth.InvalidTarget)
	s.Register("other").Refresh(c.RefreshToken).Has("error", oauth.InvalidGrant)
	s.client.Refresh(c.Credential).Has("error", oauth.InvalidGrant)
	s.Exec(`ALTER TABLE oauth_grants ADD CONSTRAINT broken CHECK (spent_refresh_hash IS NULL)`)
	s.client.Refresh(c.RefreshToken).HasStatus(500).Has("error", oauth.ServerError)
	s.Exec(`ALTER TABLE oauth_grants DROP CONSTRAINT broken`)
	c = c.Refreshed()
	s.works(c)

	// Some clients erase their tokens at any refusal, so neither of these is one.
	s.admin.Call("freeze_ai_account", webtest.Args{"ai_account_id": c.AccountID}).OK()
	c = c.Refreshed()
	c.REST().Call("whoami", nil).Refused(core.Frozen)
	for range 61 {
		s.Client(core.ViaREST, c.RefreshToken).Call("whoami", nil).Refused(core.Unauthenticated)
	}
	c.REST().Call("whoami", nil).Refused(core.RateLimited)
	c.Refreshed()
}

func TestARefreshKeepsLeasesClaimsAndBucketsAndTokensDoNotPileUp(t *testing.T) {
	s := newScene(t, webtest.Options{})
	c := s.connect()
	note := webtest.Args{"to": "alice", "payload": "hello"}
	c.REST().Call("send", note).HasHeader("X-RateLimit-Remaining-Credential", "199")
	leased := c.MCP().Call("get_pending", nil).OK()
	claim := webtest.Args{"claim_id": c.REST().Call("claim", webtest.Args{"resource_name": "staging"}).OK().String("claim.claim_id")}
	for i := range 12 {
		c = c.Refreshed()
		c.REST().Call("send", note).HasHeader("X-RateLimit-Remaining-Credential", strconv.Itoa(198-i))
	}
	c.REST().Call("ack", webtest.Args{"message_id": leased.String("messages.0.message_id"), "lease_id": leased.String("messages.0.lease_id")}).OK()
	c.REST().Call("renew_claim", claim).OK()
	tokens := func() int {
		return len(s.admin.Call("list_credentials", webtest.Args{"ai_account_id": c.AccountID}).Items("credentials"))
	}
	same(t, "tokens", tokens(), 5)

	s.Clock.Advance(time.Hour - time.Second)
	s.works(c)
	s.Clock.Advance(time.Second)
	c.REST().Call("whoami", nil).Refused(core.Unauthenticated)
	c = c.Refreshed()
	same(t, "tokens", tokens(), 1)
	grants := s.admin.Call("list_grants", nil).Has("grants.0.credential_id", c.CredentialID).Has("grants.0.status", "active")
	same(t, "grants", len(grants.Items("grants")), 1)

	s.Clock.Advance(core.GrantIdleLifetime)
	s.client.Refresh(c.RefreshToken).Has("error", oauth.InvalidGrant)
}
