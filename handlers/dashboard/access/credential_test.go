package access_test

import (
	"net/http"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestIssue(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	project, day := s.w.Project("Billing"), s.Core.Now().AddDate(0, 0, 10).Format(time.DateOnly)
	form := s.admin.Get("/connections/new?ai_account_id="+s.alice.AccountID.String()).Shows(`selected>alice`, "Billing", "Send messages", "send_batch")
	post := func(expiry string, scopes ...string) webtest.Page {
		return s.admin.Post("/connections/new", append(scopes, "idempotency_key", s.value(form, "idempotency_key"), "name", "on the laptop",
			"ai_account_id", s.alice.AccountID.String(), "tier", "operational", "preset", "custom", "project_id", project.String(), "expires_at", expiry)...)
	}
	post(day).HasStatus(http.StatusBadRequest).Shows("Choose at least one scope", "on the laptop", day, "selected>Billing")
	post("3/4/27", "scopes", "send").HasStatus(http.StatusBadRequest).Shows("Expiry must be a date", `value="send" checked`)
	post("2001-01-01", "scopes", "send").Shows("Expiry must be in the future")
	post("2999-01-01", "scopes", "send").Shows("lives at most 365 days")

	id, plaintext := s.disclosed(post(day, "scopes", "send"))
	s.whoami(plaintext).OK()
	s.record(id).Has("credential.scopes", []string{"send"}).Has("credential.project_id", project).Has("credential.expires_at", day+"T00:00:00.000Z")
	s.Clock.Advance(time.Minute)
	post(day, "scopes", "send").RedirectsTo(connection(id))
	s.audited("credential.issued")
}

func TestEditKeepsWhatWasNotTouched(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	project, expiry := s.w.Project("Old"), core.At(s.Core.Now().Add(100*time.Hour+123*time.Millisecond))
	agent := s.w.Issue(s.alice.AccountID, core.IssueInput{ProjectID: project, ExpiresAt: expiry})
	s.Exec(`UPDATE projects SET archived_at = now() WHERE project_id = $1`, project)
	path := connection(agent.CredentialID) + "/edit"
	shown := s.value(s.admin.Get(path).Shows("selected>Old", `value="send" checked`).Lacks("manage_credentials"), "shown_expiry")
	post := func(project, day string, scopes ...string) webtest.Page {
		return s.admin.Post(path, append(scopes, "name", "narrow", "project_id", project, "expires_at", day, "shown_expiry", shown)...)
	}

	post("", shown).HasStatus(http.StatusBadRequest).Shows("Choose at least one scope", `value="narrow"`)
	post("", "", "scopes", "ack").HasStatus(http.StatusBadRequest).Shows("Expiry is required")
	post(project.String(), shown, "scopes", "ack").Follow().Shows("Saved", "narrow")
	s.record(agent.CredentialID).Has("credential.expires_at", expiry).Has("credential.project_id", project)
	agent.REST().Call("get_pending", nil).Refused(core.ScopeInsufficient)
	s.audited("credential.edited")

	later := s.Core.Now().AddDate(0, 1, 0).Format(time.DateOnly)
	post("", later, "scopes", "ack").Follow()
	s.record(agent.CredentialID).Has("credential.expires_at", later+"T00:00:00.000Z").Has("credential.project_id", nil)
}

func TestRotate(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	old := connection(s.alice.CredentialID)
	s.admin.Post(old+"/rotate", "overlap_window", "P2D").HasStatus(http.StatusBadRequest).Shows("from PT1S to P1D")
	id, plaintext := s.disclosed(s.admin.Post(old+"/rotate", "overlap_window", "PT30M").
		Shows("in 30 min", "has not been used since the rotation", "claude mcp remove postmq"))
	s.admin.Post(old+"/rotate", "overlap_window", "PT30M").HasStatus(http.StatusConflict).Shows("cannot be rotated", connection(id))
	s.audited("credential.rotated")

	s.Clock.Advance(10 * time.Minute)
	s.whoami(s.alice.Credential).OK()
	s.awaits(old, "It has been used since the rotation")
	s.admin.Get(connection(id)).Shows("in 20 min", "It has been used since the rotation", "The new key has not been used yet")

	s.Clock.Advance(20 * time.Minute)
	s.whoami(s.alice.Credential).Refused(core.Unauthenticated)
	s.whoami(plaintext).OK()
	s.admin.Get(old).Shows("Rotated").Lacks("stops working", "/edit")
}

func TestRevoke(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	planted := s.w.Admin.REST().Call("issue_credential", webtest.Args{"ai_account_id": s.alice.AccountID, "tier": "operational", "scopes": []string{"send"}}).OK()
	path := connection(s.w.Admin.CredentialID)
	s.admin.Get(path).Shows("Also revoke all that it issued")
	s.admin.Post(path+"/revoke").Follow().Shows("Revoked 1 credential.", "confirmed by 1 of 1 server instance", "Revoke all that it issued")
	s.audited("credential.revoked")
	s.whoami(s.w.Admin.Credential).Refused(core.Unauthenticated)
	s.whoami(planted.String("plaintext")).OK()

	s.admin.Post(path+"/revoke", "include_issued", "true").Follow().Shows("Revoked 1 credential.")
	s.whoami(planted.String("plaintext")).Refused(core.Unauthenticated)
	s.whoami(s.alice.Credential).OK()
}

func TestAdministrativeCredentialsNeedMFA(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	path := connection(s.w.Admin.CredentialID)
	forms := []form{
		{"/connections/new", []string{"idempotency_key", s.key(), "ai_account_id", s.alice.AccountID.String(), "tier", "administrative", "preset", "sender"}},
		{path + "/edit", []string{"scopes", "send"}},
		{path + "/rotate", nil},
	}
	before := s.count("audit_events")
	for _, f := range forms {
		refused := s.admin.Post(f.path, f.fields...).HasStatus(http.StatusUnauthorized).Shows("Turn on multi-factor authentication", "Go to Security")
		if got := refused.Header.Get("WWW-Authenticate"); got != "PostMQ-StepUp enroll-first" {
			t.Errorf("%s is challenged with %q", f.path, got)
		}
	}
	s.hasRows(before, "audit_events")
	s.MarkMFA(s.admin)
	for _, f := range forms {
		if p := s.admin.Post(f.path, f.fields...); p.Status >= 400 {
			t.Errorf("%s answers %d with MFA", f.path, p.Status)
		}
	}
}

func TestConnectionsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	bob := s.w.Issue(s.w.Account("bob"), core.IssueInput{Name: "Night Shift", Scopes: core.Presets[1].Scopes, ProjectID: s.w.Project("Billing")})
	s.admin.Post(connection(s.alice.CredentialID) + "/revoke").Follow()
	alices, bobs, admins := connection(s.alice.CredentialID), connection(bob.CredentialID), connection(s.w.Admin.CredentialID)
	s.admin.Get("/connections").Shows(bobs, admins, "Sender", "Billing").Lacks(alices)
	s.admin.Get("/connections?status=ended").Shows(alices).Lacks(bobs)
	s.admin.Get("/connections?status=all").Shows(alices, bobs)
	s.admin.Get("/connections?tier=administrative").Shows(admins).Lacks(bobs)
	for _, query := range []string{"search=+night+S", "search=BOB", "search=" + bob.Credential[len(bob.Credential)-4:], "ai_account_id=" + bob.AccountID.String()} {
		s.admin.Get("/connections?" + query).Shows(bobs).Lacks(admins)
	}
	s.admin.Get("/connections?search=%25").Shows("No connections match")
	s.admin.Get("/connections?status=odd").HasStatus(http.StatusBadRequest).Shows("status must be one of")

	for range 50 {
		s.w.Issue(bob.AccountID, core.IssueInput{})
	}
	next := s.find(s.admin.Get("/connections").Lacks(bobs), `href="([^"]+)" class="btn btn-sm" rel="next"`)
	s.admin.Get(next).Shows(bobs, admins)
	s.admin.Get(account(bob.AccountID)).Shows("All its credentials")
}
