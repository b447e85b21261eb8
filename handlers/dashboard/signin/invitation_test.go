package signin_test

import (
	"testing"

	"postmq/core"
	"postmq/core/human"
	"postmq/web/webtest"
)

func (f fixture) invite(w *webtest.Workspace, invited string) string {
	f.t.Helper()
	link, err := core.Do(f.t.Context(), w.Person(core.Person{Role: core.Owner}), f.Human.InviteMember(), human.InviteInput{Email: invited, Role: core.Viewer})
	if err != nil {
		f.t.Fatal(err)
	}
	return link.Token
}

func TestAnInvitationMakesAPersonWithOnlyAMicrosoftAccount(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	token, v := f.invite(f.workspace, "new@example.com"), f.Visitor()
	v.Get("/invite?token=" + token).Shows("Continue with Microsoft")
	f.visit(v, employee, "/invite/entra", "token", token).RedirectsTo("/")
	v.Get("/security").Shows("new@example.com", "You sign in only with Microsoft.").Lacks("/security/entra/unlink")
	v.Get("/step-up").Shows("Continue with Microsoft").Lacks(`type="password"`)
	v.Post("/step-up", "password", "").HasStatus(400)
	f.Visitor().Post("/invite/entra", "token", token).HasStatus(404)
	f.audited(f.workspace, "person.entra_linked", "person.signed_in", "person.step_up_failed")

	second, v := f.Workspace(), f.Visitor()
	token = f.invite(second, "new@example.com")
	f.visit(v, employee, "/invite/entra", "token", token).RedirectsTo("/invite").Follow().Shows("Accept invitation", token)
	v.Post("/invite", "token", token).RedirectsTo("/")
	f.keepsNo(token)
}

func TestAnInvitationLinksNoMicrosoftAccountToSomeoneRegistered(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	f.Workspace().SignedIn("elsewhere@example.com", core.Admin)
	v, claimant := f.Visitor(), employee
	claimant.Email = "elsewhere@example.com"
	f.visit(v, claimant, "/invite/entra", "token", f.invite(f.workspace, claimant.Email)).HasStatus(409).Shows("already has a sign-in")
	f.isSignedIn(v, false)
	f.visit(v, claimant, "/login/entra").HasStatus(403)
	v.Get("/invite").HasStatus(200)
}

func TestANewPasswordCancelsAResetLink(t *testing.T) {
	t.Parallel()
	f := start(t)
	v := f.workspace.SignedIn("viewer@example.com", core.Viewer)
	link, err := core.Do(t.Context(), f.workspace.Person(core.Person{Role: core.Owner}), f.Human.CreateResetLink(), human.MemberRef{UserID: v.UserID})
	if err != nil {
		t.Fatal(err)
	}
	f.Visitor().Get("/reset?token=" + link.Token).HasStatus(200)
	f.StepUp(v)
	v.Post("/security/password", "password", password, "repeated", password).RedirectsTo("/security")
	f.Visitor().Get("/reset?token=" + link.Token).HasStatus(404)
}
