//go:build browser

package browsertest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"postmq/core"
	"postmq/core/human"
	"postmq/core/human/entra"
	"postmq/core/human/entra/entratest"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestMFAFromEnrolmentToRecoveryAndStepUp(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	s.Workspace().Owner()
	b := browsertest.Open(t, s.URL)
	signIn := func() { b.Fill("Email", webtest.OwnerEmail).Fill("Password", webtest.OwnerPassword).Click("Sign in") }

	b.Go("/security").Fill("Email", webtest.OwnerEmail).Fill("Password", "a guess").Click("Sign in").Sees("is wrong").Inspect("signin-wrong")
	signIn()
	b.Sees("This browser", "Chrome on").Inspect("security").Click("Turn on").Fill("Password", webtest.OwnerPassword).Click("Confirm")
	secret := b.Inspect("security-enrol").Text("[data-copy-source]")
	nextCode := func() string {
		s.Clock.Advance(30 * time.Second)
		code, err := totp.GenerateCode(secret, s.Core.Now())
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	recovery := strings.Fields(b.Fill("Code", nextCode()).Click("Turn on").Inspect("security-codes").Text("[data-copy-source]"))

	b.Click("I have saved them")
	signIn()
	b.Inspect("signin-code").Fill("Code", nextCode()).Click("Verify").Click("Sign out").Sees("You are signed out.").Go("/security")
	signIn()
	b.Fill("Code", recovery[0]).Click("Verify").Sees("9 left").Inspect("security-mfa")

	b.Click("Change password").Inspect("step-up").Fill("Code", nextCode()).Click("Confirm").Inspect("security-password")
	b.Fill("New password", "a whole new password").Fill("New password again", "a whole new password").Click("Set password").Sees("Your password is set")
	b.Click("Change email").Inspect("security-email").Click("Cancel")
	b.Click("Turn off").Inspect("security-mfa-off").Click("Turn off").Sees("Multi-factor authentication is off.")
}

func TestMicrosoftFromInvitationToRelinking(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{EntraTenants: []entra.GUID{entratest.Tenant}})
	owner := s.Workspace().Person(core.Person{Role: core.Owner})
	link, err := core.Do(t.Context(), owner, s.Human.InviteMember(), human.InviteInput{Email: "new@example.com", Role: core.Admin})
	if err != nil {
		t.Fatal(err)
	}
	s.Microsoft.User.Store(&entratest.User{Tenant: entratest.Tenant, Object: "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa", Email: "new@example.org"})
	const microsoft = "Continue with Microsoft"

	b := browsertest.Open(t, s.URL)
	b.Go("/login").Inspect("signin-microsoft").Click(microsoft).Sees("not linked to anyone")
	b.Go("/invite?token=" + link.Token).Inspect("invite-microsoft").Click(microsoft).Sees("You have joined").Click("Sign out")
	b.Go("/security").Click(microsoft).Sees("new@example.org").Inspect("security-microsoft")
	b.Click("Set a password").Click(microsoft).Fill("New password", webtest.OwnerPassword).Fill("New password again", webtest.OwnerPassword).Click("Set password")
	b.Click("Unlink").Click("Unlink").Sees("is unlinked").Click("Link account").Click(microsoft).Sees("is linked")
}
