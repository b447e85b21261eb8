//go:build browser

package browsertest_test

import (
	"testing"

	"postmq/core"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestFromTheSetupLinkToACredentialAndASecondMember(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	token, err := s.Human.NewSetupToken(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	b := browsertest.Open(t, s.URL).Go("/setup?token=" + token).Inspect("setup")
	b.Fill("Workspace name", "Acme").Fill("Email", "ada@example.com").Fill("Password", webtest.OwnerPassword).Click("Create workspace")
	if path, from := b.Path(), browsertest.Eval[string](b, "document.referrer"); path != "/connect" || from != s.URL+"/" {
		t.Errorf("setup led to %s with the Referer %q, want /connect and only the origin", path, from)
	}
	b.Click("Create credential").Sees("Waiting for the first call")
	s.Client(core.ViaREST, b.Text("[data-copy-source]")).Call("whoami", nil).OK()

	b.Go("/members").Sees("ada@example.com").Inspect("members-empty")
	link := b.Fill("Email", "grace@example.com").Press("Admin").Click("Create invitation").Inspect("members-link").Text("[data-copy-source]")
	b.Click("Sign out").Go(link).Sees("Join Acme").Inspect("invitation")
	b.Fill("Choose a password", webtest.OwnerPassword).Click("Accept invitation").Go("/members").Sees("ada@example.com", "grace@example.com", "Admin")
}

func TestAnOwnerManagesMembersAndSettings(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	owner := w.Owner()
	s.MarkMFA(w.SignedIn("admin@example.com", core.Admin))
	w.SignedIn("viewer@example.com", core.Viewer)
	owner.Post("/members", "email", "new@example.com", "role", "admin").HasStatus(200)

	b := browsertest.OpenAs(t, owner).Go("/members").Click("viewer@example.com").Inspect("member")
	link := b.Click("Create reset link").Text("[data-copy-source]")
	b.Click("Done").Inspect("members").Go(link).Inspect("reset")
	b.Go("/members").Click("viewer@example.com").Press("Remove member").Inspect("member-remove").Click("Remove member").Sees("Removed viewer@example.com")

	b.Go("/settings").Fill("Workspace name", "Acme").Click("Rename").Sees("The workspace is renamed")
	b.Fill("Project name", "Billing").Fill("Description (optional)", "Invoices and payouts").Click("Create project").Inspect("settings")
	s.StepUp(owner)
	b.Click("Delete workspace").Inspect("settings-delete").Fill("Workspace name", "Acme").Click("Delete workspace").Sees(w.ID.String())
}
