package signin_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/human"
	"postmq/web/webtest"
)

var sensitive = []string{
	"/security/password", "/security/email", "/security/mfa", "/security/mfa/off", "/security/recovery-codes",
	"/security/entra/link", "/security/entra/unlink",
}

func TestAStepUpIsAskedForFirstAndLastsFiveMinutesInOneBrowser(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	v, elsewhere := f.workspace.SignedIn("viewer@example.com", core.Viewer), f.workspace.SignedIn("viewer@example.com", core.Viewer)
	asked := func(v *webtest.Visitor) {
		t.Helper()
		for _, path := range sensitive {
			v.Get(path).RedirectsTo("/step-up?next=" + url.QueryEscape(path))
			v.Post(path).RedirectsTo("/step-up")
		}
	}
	asked(v)
	v.Post("/step-up", "password", "wrong", "next", "/security/email").HasStatus(400).Shows("Password is wrong", `value="/security/email"`)
	v.Post("/step-up", "password", password, "next", "//example.com").RedirectsTo("/")
	f.Clock.Advance(core.StepUpLifetime - time.Second)
	for _, path := range sensitive {
		v.Get(path).HasStatus(200)
	}
	asked(elsewhere)
	f.Clock.Advance(time.Second)
	asked(v)

	for range 5 {
		v.Post("/step-up", "password", "wrong").HasStatus(400)
	}
	elsewhere.Post("/step-up", "password", password).HasStatus(429)
}

func TestAnotherSiteCanPostNothing(t *testing.T) {
	t.Parallel()
	f := startWithEntra(t)
	v := f.workspace.Owner()
	f.StepUp(v)
	for _, path := range append([]string{"/login", "/login/code", "/login/entra", "/logout", "/step-up", "/step-up/entra", "/security/sign-ins/end"}, sensitive...) {
		v.Do(webtest.Request{Method: "POST", Path: path, Header: http.Header{"Sec-Fetch-Site": {"cross-site"}}}).HasStatus(403)
	}
	f.audited(f.workspace)
}

func TestChangingThePasswordEndsOtherSignIns(t *testing.T) {
	t.Parallel()
	const fresh = "  a new caf\u00e9 password "
	f := start(t)
	v, elsewhere := f.workspace.Owner(), f.workspace.Owner()
	f.StepUp(v)
	v.Post("/security/password", "password", "short", "repeated", "short").HasStatus(400).Shows("New password must be 12")
	v.Post("/security/password", "password", fresh, "repeated", "another password").HasStatus(400).Shows("differ").Lacks(fresh)
	v.Post("/security/password", "password", fresh, "repeated", fresh).Follow().Shows("Your password is set")
	f.isSignedIn(elsewhere, false)
	login(elsewhere).HasStatus(401)
	elsewhere.Post("/login", "email", email, "password", "  a new cafe\u0301 password ").RedirectsTo("/")
	f.audited(f.workspace, "person.password_changed", "person.sign_in_failed", "person.signed_in")
	f.keepsNo(fresh)
}

func TestChangingTheEmail(t *testing.T) {
	t.Parallel()
	f := start(t)
	v := f.workspace.SignedIn("viewer@example.com", core.Viewer)
	f.StepUp(v)
	v.Post("/security/email", "email", "nonsense").HasStatus(400).Shows(`value="nonsense"`)
	v.Post("/security/email", "email", " New@Example.com").Follow().Shows("new@example.com")
	f.Visitor().Post("/login", "email", "new@example.com", "password", password).RedirectsTo("/")
	f.audited(f.workspace, "person.email_changed", "person.signed_in")
	for range 10 {
		v.Post("/security/email", "email", email).HasStatus(409)
	}
	v.Post("/security/email", "email", email).HasStatus(429)
}

func TestOnlyOwnSignInsAreListedAndRevoked(t *testing.T) {
	t.Parallel()
	f := start(t)
	phone := f.From("192.0.2.7").Visitor()
	phone.Do(webtest.Request{
		Method: "POST", Path: "/login", Body: url.Values{"email": {email}, "password": {password}}.Encode(),
		Header: http.Header{
			"Content-Type": {"application/x-www-form-urlencoded"},
			"User-Agent":   {"Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"},
		},
	})
	var id core.ID
	if err := f.Core.DB.Get(&id, `SELECT session_id FROM sign_ins`); err != nil {
		t.Fatal(err)
	}
	end := "/security/sign-ins/" + id.String() + "/end"
	v, laptop, colleague := f.workspace.Owner(), f.workspace.Owner(), f.workspace.SignedIn("other@example.com", core.Owner)

	colleague.Get("/security").Lacks("192.0.2.7")
	colleague.Post(end).HasStatus(404)
	v.Get("/security").Shows("Chrome on Android", "192.0.2.7", end)
	v.Post(end).Follow().Lacks("192.0.2.7")
	f.isSignedIn(phone, false)
	f.isSignedIn(laptop, true)
	v.Post("/security/sign-ins/end").Follow().Shows("This browser").Lacks("Revoke")
	f.isSignedIn(laptop, false)
	f.isSignedIn(colleague, true)
}

func TestSignInsEndAndArePruned(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	f := startWith(t, webtest.Options{NoLoops: true})
	busy, idle := f.workspace.Owner(), f.workspace.Owner()
	remain := func(want string) {
		t.Helper()
		for _, loop := range f.Human.Loops() {
			if err := loop.Step(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if got := f.text(`SELECT count(*) FROM sign_ins`); got != want {
			t.Fatalf("%s sign-ins remain, want %s", got, want)
		}
	}
	for range human.SessionLifetime/day - 1 {
		f.Clock.Advance(day)
		f.isSignedIn(busy, true)
	}
	f.isSignedIn(idle, false)
	remain("1")
	f.Clock.Advance(day)
	f.isSignedIn(busy, false)
	remain("0")
}
