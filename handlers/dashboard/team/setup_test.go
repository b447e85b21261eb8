package team_test

import (
	"fmt"
	"testing"

	"postmq/core/human"
	"postmq/web/webtest"
)

func setupToken(t *testing.T, s *webtest.Server) string {
	t.Helper()
	token, err := s.Human.NewSetupToken(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func setUp(v *webtest.Visitor, token, email string) webtest.Page {
	return v.Post("/setup", "token", token, "name", "Acme", "email", email, "password", newPassword)
}

func TestTheSetupLinkMakesTheOwnerOnAnyInstance(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	token, v := setupToken(t, s), s.Peer().Visitor()
	v.Get("/setup").HasStatus(404)
	setUp(v, "", "ada@example.com").HasStatus(404)
	if policy := v.Get("/setup?token=" + token).HasStatus(200).Header.Get("Referrer-Policy"); policy != "strict-origin" {
		t.Errorf("the token would be sent on as a Referer under %q", policy)
	}
	v.Post("/setup", "token", token, "name", "Acme", "email", "ada@example.com", "password", "too short").
		HasStatus(400).Shows("Password must be 12", `value="Acme"`, "ada@example.com", token).Lacks("too short")
	v.Post("/setup", "token", token, "name", " ", "email", "ada@example.com", "password", newPassword).HasStatus(400).Shows("Workspace name must be")

	setUp(v, token, " Ada@Example.com ").RedirectsTo("/connect")
	v.Get("/members").Shows("Acme", "ada@example.com", "Invite someone")
	setUp(s.Visitor(), token, "eve@example.com").HasStatus(404)
	if setupToken(t, s) != "" {
		t.Error("a setup link was made with someone registered")
	}
	keptSecret(t, s, token, newPassword)
}

func TestASetupLinkDiesWithTimeOrAnyRegistration(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	old := setupToken(t, s)
	s.Clock.Advance(human.SetupLifetime)
	fresh := setupToken(t, s)
	setUp(s.Visitor(), old, "ada@example.com").HasStatus(404)
	s.Visitor().Get("/setup?token=" + fresh).HasStatus(200)
	s.Workspace()
	setUp(s.Visitor(), fresh, "ada@example.com").HasStatus(404)
}

func TestOnlyOneOfRacingSetupsWins(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	var posts []func() webtest.Page
	for i := range 6 {
		token := setupToken(t, s)
		posts = append(posts, func() webtest.Page { return setUp(s.Visitor(), token, fmt.Sprintf("p%d@example.com", i)) })
	}
	if won, made := race("/connect", posts...), query[int](t, s, `SELECT count(*) FROM workspaces`); won != 1 || made != 1 {
		t.Errorf("%d setups won and made %d workspaces", won, made)
	}
}
