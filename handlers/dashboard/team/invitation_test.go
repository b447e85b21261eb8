package team_test

import (
	"errors"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/catalog"
	"postmq/web/webtest"
)

func accept(v *webtest.Visitor, token string) webtest.Page {
	return v.Post("/invite", "token", token, "password", newPassword)
}

func signIn(v *webtest.Visitor, email, password string) webtest.Page {
	return v.Post("/login", "email", email, "password", password)
}

func TestAnInvitationAdmitsOneNewcomer(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	f.owner.Post("/members", "email", "not an address", "role", "admin").HasStatus(400).Shows(`value="not an address"`, `value="admin" checked`)
	f.owner.Post("/members", "email", "VIEWER@example.com", "role", "admin").HasStatus(409).Shows("already a member")
	token := f.invite(f.owner, " New@Example.com", "admin")
	f.owner.Post("/members", "email", "new@example.com", "role", "viewer").HasStatus(409).Shows("already has an invitation")
	f.viewer.Get("/members").Shows("new@example.com", "Invitation as admin").Lacks(token, "Cancel", "Invite someone")

	v := f.Visitor()
	v.Get("/invite?token="+token).Shows("Join Test", "new@example.com")
	v.Get("/reset?token=" + token).HasStatus(404)
	v.Post("/invite", "token", token, "password", "short").HasStatus(400).Shows("must be 12", token)
	post := func() webtest.Page { return accept(f.Visitor(), token) }
	if joined := race("/", post, post, post); joined != 1 {
		t.Errorf("%d people joined with one link", joined)
	}
	f.hasRole("new@example.com", core.Admin)
	v.Get("/invite?token=" + token).HasStatus(404)
	signIn(v, "new@example.com", newPassword).RedirectsTo("/")
	f.audited("owner@example.com invitation.created new@example.com", "new@example.com member.added new@example.com")
	keptSecret(t, f.Server, token, newPassword)
}

func TestSomeoneRegisteredMustUseTheirSignIn(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	other := f.Workspace()
	other.SignedIn("known@example.com", core.Owner)
	token := f.invite(f.admin, "known@example.com", "viewer")

	v := f.Visitor()
	accept(v, token).HasStatus(409).Shows("already has a sign-in")
	signIn(v, "known@example.com", newPassword).HasStatus(401)
	stranger := other.SignedIn("stranger@example.com", core.Viewer)
	stranger.Get("/invite?token=" + token).Shows("You are signed in as stranger@example.com").Lacks("Accept invitation")
	accept(stranger, token).HasStatus(403)

	v.Post("/invite/sign-in", "token", token).RedirectsTo("/login?next=%2Finvite")
	v.Post("/login", "email", "known@example.com", "password", webtest.OwnerPassword, "next", "/invite").Follow().Shows("Accept invitation", token)
	accept(v, token).RedirectsTo("/")
	v.Get("/settings").Shows(f.workspace.ID.String()).Lacks("Rename")
	f.hasRole("known@example.com", core.Viewer)
}

func TestAnInvitationDiesWithItsTimeOrItsMaker(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*team){
		"expired": func(f *team) { f.Clock.Advance(7 * 24 * time.Hour) },
		"cancelled": func(f *team) {
			f.admin.Post(f.cancelPath("new@example.com")).RedirectsTo("/members")
			f.audited("admin@example.com invitation.cancelled new@example.com")
		},
		"maker removed": func(f *team) {
			f.owner.Post(pathOf(f.admin) + "/remove").RedirectsTo("/members")
			f.audited("owner@example.com invitation.cancelled new@example.com")
		},
		"maker left": func(f *team) { f.admin.Post("/members/leave").RedirectsTo("/security") },
		"maker demoted, then promoted": func(f *team) {
			f.owner.Post(pathOf(f.admin), "role", "viewer").RedirectsTo("/members")
			f.owner.Post(pathOf(f.admin), "role", "admin").RedirectsTo("/members")
		},
		"workspace deleted": (*team).deleteWorkspace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newTeam(t)
			token := f.invite(f.admin, "new@example.com", "viewer")
			end(f)
			accept(f.Visitor(), token).HasStatus(404)
			f.hasRole("new@example.com", "")
		})
	}
}

func TestAClaimedEmailIsNotHandedAWorkspace(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	accept(f.Visitor(), f.invite(f.admin, "chief@example.com", "viewer")).RedirectsTo("/")
	useResetLink(f.Visitor(), f.resetLink(f.admin, f.viewer)).RedirectsTo("/login")

	for _, email := range []string{"chief@example.com", "viewer@example.com"} {
		_, err := f.CreateWorkspace(t.Context(), catalog.NewWorkspace{Name: "Board", OwnerEmail: email, Password: "what the operator chose"})
		if refusal, ok := errors.AsType[*core.Error](err); !ok || refusal.Code != core.ResourceConflict {
			t.Errorf("making a workspace for %s gave %v, want a conflict", email, err)
		}
	}
	if _, err := f.CreateWorkspace(t.Context(), catalog.NewWorkspace{Name: "Board", OwnerEmail: "chief@example.com", Password: newPassword}); err != nil {
		t.Errorf("with the sign-in's own password: %v", err)
	}
}

func TestGuessesAtLinksAreThrottledByAddress(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	token := f.invite(f.admin, "new@example.com", "viewer")
	guesser := f.From("192.0.2.1").Visitor()
	for i := range 11 {
		guesser.Get([]string{"/invite", "/reset", "/setup"}[i%3] + "?token=" + core.NewToken()).HasStatus(404)
	}
	guesser.Get("/invite?token=" + token).HasStatus(429)
	accept(guesser, token).HasStatus(429)
	f.From("192.0.2.2").Visitor().Get("/invite?token=" + token).HasStatus(200)
	f.Clock.Advance(time.Minute)
	accept(guesser, token).RedirectsTo("/")
}
