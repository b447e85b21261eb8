package team_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func useResetLink(v *webtest.Visitor, token string) webtest.Page {
	return v.Post("/reset", "token", token, "password", newPassword)
}

func TestAResetLinkEndsSignInsAndKeepsMFA(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	f.MarkMFA(f.viewer)
	f.Exec(`UPDATE users SET entra_tenant = 't', entra_object = 'o' WHERE user_id = $1`, f.viewer.UserID)
	replaced, token := f.resetLink(f.admin, f.viewer), f.resetLink(f.admin, f.viewer)
	f.viewer.Get("/members").Shows("Password reset").Lacks(token)

	v := f.Visitor()
	useResetLink(v, replaced).HasStatus(404)
	accept(v, token).HasStatus(404)
	v.Get("/reset?token=" + token).Shows("viewer@example.com")
	v.Post("/reset", "token", token, "password", "short").HasStatus(400).Shows("must be 12")
	useResetLink(v, token).RedirectsTo("/login")
	useResetLink(v, token).HasStatus(404)

	f.viewer.Get("/members").RedirectsTo("/login?next=%2Fmembers")
	signIn(v, "viewer@example.com", webtest.OwnerPassword).HasStatus(401)
	signIn(v, "viewer@example.com", newPassword).RedirectsTo("/login/code")
	v.Get("/members").RedirectsTo("/login?next=%2Fmembers")
	if query[bool](t, f.Server, `SELECT entra_object IS NOT NULL FROM users WHERE user_id = $1`, f.viewer.UserID) {
		t.Error("a Microsoft identity is still a way in")
	}
	f.audited("admin@example.com reset_link.created viewer@example.com", "viewer@example.com person.password_reset viewer@example.com")
	keptSecret(t, f.Server, token, newPassword)
}

func TestAResetLinkIsCheckedAgainWhenUsed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		since  func(*team)
		status int
	}{
		"expired":       {func(f *team) { f.Clock.Advance(24 * time.Hour) }, 404},
		"promoted":      {func(f *team) { f.owner.Post(pathOf(f.viewer), "role", "admin").RedirectsTo("/members") }, 404},
		"removed":       {func(f *team) { f.owner.Post(pathOf(f.viewer) + "/remove").RedirectsTo("/members") }, 404},
		"maker demoted": {func(f *team) { f.owner.Post(pathOf(f.admin), "role", "viewer").RedirectsTo("/members") }, 404},
		"joined another workspace": {func(f *team) {
			f.Workspace().SignedIn("viewer@example.com", core.Owner)
			f.owner.Post(pathOf(f.viewer) + "/reset-link").HasStatus(409)
		}, 409},
		"belongs to a deleted workspace": {func(f *team) {
			other := f.Workspace()
			other.SignedIn("viewer@example.com", core.Owner)
			f.Exec(`UPDATE workspaces SET deleted_at = $2 WHERE workspace_id = $1`, other.ID, f.Core.Now())
		}, 409},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newTeam(t)
			token := f.resetLink(f.admin, f.viewer)
			tc.since(f)
			useResetLink(f.Visitor(), token).HasStatus(tc.status)
			signIn(f.Visitor(), "viewer@example.com", webtest.OwnerPassword).RedirectsTo("/")
		})
	}
}
