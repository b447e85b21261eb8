package team_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

var allRoles = []core.Role{core.Viewer, core.Admin, core.Owner}

func TestEachRoleManagesWhatItMayAndNoMore(t *testing.T) {
	t.Parallel()
	for actor, may := range map[core.Role]struct{ manage, reset, change []core.Role }{
		core.Viewer: {},
		core.Admin:  {manage: allRoles[:1], reset: allRoles[:1]},
		core.Owner:  {manage: allRoles, reset: allRoles[:2], change: allRoles},
	} {
		t.Run(string(actor), func(t *testing.T) {
			t.Parallel()
			f := newTeam(t)
			v := f.workspace.SignedIn("actor@example.com", actor)
			f.StepUp(v)
			f.StepUp(f.owner)
			for _, role := range allRoles {
				expect := func(allowed []core.Role, success int, p webtest.Page) {
					t.Helper()
					if !slices.Contains(allowed, role) {
						success = http.StatusForbidden
					}
					p.HasStatus(success)
				}
				email := func(use string) string { return fmt.Sprintf("%s-%s@example.com", use, role) }
				expect(may.manage, 200, v.Post("/members", "email", email("invited"), "role", string(role)))
				f.invite(f.owner, email("cancelled"), string(role))
				expect(may.manage, 303, v.Post(f.cancelPath(email("cancelled"))))

				member := f.workspace.SignedIn(email("member"), role)
				v.Get(pathOf(member)).HasStatus(200)
				expect(may.reset, 200, v.Post(pathOf(member)+"/reset-link"))
				expect(may.manage, 303, v.Post(pathOf(member)+"/remove"))
				if removed := f.roleOf(email("member")) == ""; removed != slices.Contains(may.manage, role) {
					t.Errorf("the %s was removed: %t", role, removed)
				}
				expect(may.change, 303, v.Post(pathOf(f.viewer), "role", string(role)))
			}
		})
	}
}

func TestChangingOwnersNeedsAStepUp(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	second := f.workspace.SignedIn("second@example.com", core.Owner)
	f.StepUp(f.owner)
	f.Clock.Advance(core.StepUpLifetime)
	f.owner.Post("/members", "email", "new@example.com", "role", "owner").
		RedirectsTo("/step-up?next=%2Fmembers%3Femail%3Dnew%2540example.com%26role%3Downer")
	f.owner.Get("/members?email=new%40example.com&role=owner").Shows(`value="new@example.com"`, `value="owner" checked`)
	f.owner.Post(pathOf(f.admin), "role", "owner").RedirectsTo("/step-up")
	f.owner.Post(pathOf(second), "role", "admin").RedirectsTo("/step-up")
	f.owner.Post(pathOf(second) + "/remove").RedirectsTo("/step-up")
	f.owner.Post("/members/leave").RedirectsTo("/step-up")
	f.hasRole("admin@example.com", core.Admin)
	f.hasRole("second@example.com", core.Owner)

	f.StepUp(f.owner)
	f.owner.Post(pathOf(second), "role", "viewer").RedirectsTo("/members")
	second.Post("/settings/name", "name", "Mine").HasStatus(403)
	f.audited("owner@example.com member.role_changed second@example.com")
}

func TestTheLastOwnerStays(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	f.StepUp(f.owner)
	f.owner.Post(pathOf(f.owner), "role", "admin").HasStatus(409).Shows("its last")
	f.owner.Post(pathOf(f.owner) + "/remove").HasStatus(409)
	f.owner.Post("/members/leave").HasStatus(409)

	for _, act := range []func(self, other *webtest.Visitor) webtest.Page{
		func(self, _ *webtest.Visitor) webtest.Page { return self.Post("/members/leave") },
		func(self, _ *webtest.Visitor) webtest.Page { return self.Post(pathOf(self), "role", "viewer") },
		func(self, other *webtest.Visitor) webtest.Page { return self.Post(pathOf(other) + "/remove") },
		func(self, other *webtest.Visitor) webtest.Page { return self.Post(pathOf(other), "role", "admin") },
	} {
		for range 3 {
			w := f.Workspace()
			a, b := w.Owner(), w.SignedIn(w.ID.String()+"@example.com", core.Owner)
			f.StepUp(a)
			f.StepUp(b)
			race("", func() webtest.Page { return act(a, b) }, func() webtest.Page { return act(b, a) })
			if owners := query[int](t, f.Server, `SELECT count(*) FROM memberships WHERE workspace_id = $1 AND role = 'owner'`, w.ID); owners != 1 {
				t.Fatalf("two owners raced, and %d are left", owners)
			}
		}
	}
}

func TestRemovalCanRevokeWhatTheMemberIssued(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	issuedBy := func(v *webtest.Visitor, name string) webtest.Client {
		issued := v.Client(core.ViaREST, "").Call("issue_credential", webtest.Args{"ai_account_id": f.workspace.Account(name), "tier": "operational", "scopes": []string{"send"}})
		client := f.Client(core.ViaREST, issued.OK().String("plaintext"))
		client.Call("whoami", nil).OK()
		return client
	}
	trusted := f.workspace.SignedIn("trusted@example.com", core.Admin)
	revoked, kept := issuedBy(f.admin, "one"), issuedBy(trusted, "two")

	f.owner.Get(pathOf(f.admin)).Shows("Also revoke the credentials")
	f.owner.Post(pathOf(f.admin)+"/remove", "revoke_issued", "true").Follow().Shows("revoked 1 credential")
	f.owner.Post(pathOf(trusted) + "/remove").RedirectsTo("/members")
	revoked.Call("whoami", nil).Refused(core.Unauthenticated)
	kept.Call("whoami", nil).OK()
	f.admin.Get("/members").RedirectsTo("/security")

	f.viewer.Post("/members/leave").RedirectsTo("/security")
	f.audited("owner@example.com member.removed admin@example.com", "viewer@example.com member.left viewer@example.com")
}

func TestACallBegunBeforeARemovalChangesNothing(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	call, err := f.Core.PersonCall(t.Context(), core.Request{}, f.workspace.ID, core.Person{ID: f.admin.UserID, Role: core.Admin})
	if err != nil {
		t.Fatal(err)
	}
	f.owner.Post(pathOf(f.admin)+"/remove", "revoke_issued", "true").RedirectsTo("/members")
	in := core.IssueInput{AccountRef: core.AccountRef{AccountID: f.workspace.Admin.AccountID}, Tier: core.Operational, Scopes: core.Scopes{core.ScopeSend}}
	_, err = core.Do(t.Context(), call, f.Core.IssueCredential(), in)
	if refusal, ok := errors.AsType[*core.Error](err); !ok || refusal.Code != core.Forbidden {
		t.Errorf("issuing a credential gave %v, want it forbidden", err)
	}
}

func TestAnotherWorkspacesIDsAreNotFound(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	f.invite(f.admin, "new@example.com", "viewer")
	outsider := f.Workspace().SignedIn("outsider@example.com", core.Owner)
	outsider.Get("/members").Lacks("viewer@example.com", "new@example.com")
	outsider.Get(pathOf(f.viewer)).HasStatus(404)
	for _, path := range []string{pathOf(f.viewer), pathOf(f.viewer) + "/remove", pathOf(f.viewer) + "/reset-link", f.cancelPath("new@example.com"), "/workspace"} {
		outsider.Post(path, "role", "admin", "workspace_id", f.workspace.ID.String()).HasStatus(404)
	}
}

func TestCrossSitePostsAreRefused(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	for _, path := range []string{
		"/setup", "/invite", "/invite/sign-in", "/reset", "/workspace", "/members", "/members/leave", pathOf(f.viewer),
		pathOf(f.viewer) + "/remove", pathOf(f.viewer) + "/reset-link", "/settings/name", "/settings/projects", "/settings/delete",
	} {
		f.owner.Do(webtest.Request{Method: http.MethodPost, Path: path, Header: http.Header{"Sec-Fetch-Site": {"cross-site"}}}).HasStatus(403)
	}
}
