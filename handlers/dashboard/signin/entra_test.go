package signin_test

import (
	"net/url"
	"strings"
	"testing"

	"postmq/core"
	"postmq/core/human/entra"
	"postmq/core/human/entra/entratest"
	"postmq/web/webtest"
)

const otherObject entra.GUID = "bbbbbbbb-bbbb-4bbb-8bbb-bbbbbbbbbbbb"

var employee = entratest.User{Tenant: entratest.Tenant, Object: "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa", Email: "<b>@example.com"}

func startWithEntra(t *testing.T) fixture {
	t.Helper()
	return startWith(t, webtest.Options{EntraTenants: []entra.GUID{entratest.Tenant, entratest.SecondTenant}})
}

// leave goes to Microsoft as a user, and returns the address that it sends the browser back to.
func (f fixture) leave(v *webtest.Visitor, user entratest.User, path string, fields ...string) string {
	f.t.Helper()
	f.Microsoft.User.Store(&user)
	to := v.Post(path, fields...).HasStatus(303).Header.Get("Location")
	back := webtest.At(f.t, f.Microsoft.URL).Do(webtest.Request{Method: "GET", Path: strings.TrimPrefix(to, f.Microsoft.URL)})
	return strings.TrimPrefix(back.Header.Get("Location"), f.URL)
}

func (f fixture) visit(v *webtest.Visitor, user entratest.User, path string, fields ...string) webtest.Page {
	f.t.Helper()
	return v.Get(f.leave(v, user, path, fields...))
}

// linked returns the owner, signed in with their password and not stepped up, having linked the employee.
func (f fixture) linked() *webtest.Visitor {
	f.t.Helper()
	v := f.workspace.Owner()
	f.StepUp(v)
	if p := f.visit(v, employee, "/security/entra/link").Follow().Shows("is linked", employee.Email); strings.Contains(p.HTML, "<b>") {
		f.t.Error("the account's name became markup")
	}
	f.Clock.Advance(core.StepUpLifetime)
	return v
}

func TestEntraSignsInByTenantAndObjectAlone(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	f.linked()
	v := f.Visitor()
	for _, stranger := range []entratest.User{
		{Tenant: employee.Tenant, Object: otherObject, Email: email},
		{Tenant: employee.Tenant, Object: otherObject, Email: employee.Email},
		{Tenant: entratest.SecondTenant, Object: employee.Object, Email: email},
	} {
		f.visit(v, stranger, "/login/entra").HasStatus(403).Shows("not linked to anyone")
	}
	f.isSignedIn(v, false)
	f.visit(v, entratest.User{Tenant: employee.Tenant, Object: employee.Object}, "/login/entra", "next", "/security").
		RedirectsTo("/security").Follow().Shows("<td>Microsoft</td>")
	f.visit(v, employee, "/login/entra", "next", "//example.com").RedirectsTo("/")
	f.audited(f.workspace, "person.entra_linked", "person.signed_in", "person.signed_in", "person.signed_out")
}

func TestFaultyTokensAreRefused(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	f.linked()
	v, forger := f.Visitor(), employee
	for cause, alter := range map[string]func(*entratest.Claims){
		"nonce":              func(c *entratest.Claims) { c.Nonce = "another" },
		"audience":           func(c *entratest.Claims) { c.Audience = "another" },
		"expired":            func(c *entratest.Claims) { c.Expiry = c.IssuedAt - 1 },
		"no oid":             func(c *entratest.Claims) { c.Object = "" },
		"different provider": func(c *entratest.Claims) { c.Issuer = f.Microsoft.URL + "/" + string(entratest.SecondTenant) + "/v2.0" },
	} {
		user := employee
		user.Alter = alter
		f.visit(v, user, "/login/entra").HasStatus(403).Shows("could not be completed")
		if !strings.Contains(f.Logs(), cause) {
			t.Errorf("the log does not say %q", cause)
		}
	}
	forger.Forged = true
	f.visit(v, forger, "/login/entra").HasStatus(403)
	f.visit(v, entratest.User{Tenant: otherObject, Object: employee.Object}, "/login/entra").HasStatus(403).Shows("does not accept")
	f.isSignedIn(v, false)
	f.keepsNo(entratest.ClientSecret, "eyJ")
}

func TestAnAnswerIsGoodOnceAndOnlyInTheBrowserThatAsked(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	f.linked()
	v, other := f.Visitor(), f.Visitor()
	stateOf := func(back string) string {
		parsed, _ := url.Parse(back)
		return parsed.Query().Get("state")
	}
	back := f.leave(v, employee, "/login/entra")
	other.Get(back).HasStatus(403).Shows("another browser")
	own := f.leave(other, employee, "/login/entra")
	other.Get(back).HasStatus(403).Shows("another browser")
	other.Get("/login/entra/callback?error=access_denied&state=" + stateOf(own)).HasStatus(403).Shows("cancelled")
	v.Get(back).RedirectsTo("/")
	v.Get(back).HasStatus(403)

	back, own = f.leave(v, employee, "/login/entra"), f.leave(other, employee, "/login/entra")
	other.Get(strings.Replace(back, stateOf(back), stateOf(own), 1)).HasStatus(403)
	f.isSignedIn(other, false)
	if !strings.Contains(f.Logs(), "invalid_grant") {
		t.Error("PKCE did not stop another browser's code")
	}
}

func TestEntraDoesNotStandInForTOTP(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	f.linked()
	app, v := f.enrolled(), f.Visitor()
	f.visit(v, employee, "/login/entra").RedirectsTo("/login/code")
	f.isSignedIn(v, false)
	v.Post("/login/code", "code", app.Code(f.Core.Now())).RedirectsTo("/")
	v.Get("/security").Shows("Microsoft and code")
	f.visit(v, employee, "/step-up/entra").HasStatus(403).Shows("confirm with a code")
}

func TestAStepUpNeedsAFreshSignInByTheLinkedAccount(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	v, remembered, silent := f.linked(), employee, employee
	remembered.Alter = func(c *entratest.Claims) { c.AuthTime -= 121 }
	silent.Alter = func(c *entratest.Claims) { c.AuthTime = 0 }
	v.Get("/step-up").Shows("Continue with Microsoft")
	f.visit(v, remembered, "/step-up/entra").HasStatus(403).Shows("did not ask you to sign in again")
	f.visit(v, silent, "/step-up/entra").HasStatus(403)
	f.visit(v, entratest.User{Tenant: employee.Tenant, Object: otherObject}, "/step-up/entra").HasStatus(403).Shows("not the Microsoft account")

	back := f.leave(v, employee, "/step-up/entra")
	login(v)
	v.Get(back).HasStatus(403)
	v.Get("/security/email").HasStatus(303)
	f.visit(v, employee, "/step-up/entra", "next", "/security/email").RedirectsTo("/security/email").Follow().HasStatus(200)
}

func TestLinkingAndUnlinkingLeaveAWayIn(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	v, colleague, elsewhere := f.linked(), f.workspace.SignedIn("viewer@example.com", core.Viewer), f.Visitor()
	f.StepUp(colleague)
	f.visit(colleague, employee, "/security/entra/link").HasStatus(409).Shows("already linked")
	late := f.leave(colleague, entratest.User{Tenant: employee.Tenant, Object: otherObject}, "/security/entra/link")
	f.Clock.Advance(core.StepUpLifetime)
	colleague.Get(late).HasStatus(401).Shows(`href="/security/entra/link"`)

	f.Exec(`UPDATE users SET password_hash = NULL WHERE email = $1`, email)
	f.visit(v, employee, "/step-up/entra").RedirectsTo("/")
	v.Post("/security/entra/unlink").HasStatus(409).Shows("Set a password first")
	v.Post("/security/password", "password", password, "repeated", password).RedirectsTo("/security")
	f.visit(elsewhere, employee, "/login/entra").RedirectsTo("/")
	v.Post("/security/entra/unlink").Follow().Shows("is unlinked", "Link account")
	f.isSignedIn(elsewhere, false)
	f.visit(elsewhere, employee, "/login/entra").HasStatus(403)
	f.audited(f.workspace, "person.entra_linked", "person.stepped_up", "person.password_changed", "person.signed_in", "person.entra_unlinked")
}

func TestEntraReturnsToALongConsent(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	f.linked()
	query := f.Register("editor").Query()
	query.Set("state", strings.Repeat("s", 1300))
	consent := "/oauth/authorize?" + query.Encode()
	f.visit(f.Visitor(), employee, "/login/entra", "next", consent).RedirectsTo(consent).Follow().Shows(">Approve<")
}
