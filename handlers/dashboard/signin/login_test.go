package signin_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestSignInAndOutIsAuditedInEachWorkspace(t *testing.T) {
	t.Parallel()
	f := start(t)
	second, v := f.Workspace(), f.Visitor()
	v.Get("/login?next=/audit").HasStatus(200).Shows(`type="email"`, `type="password"`, ">Sign in</button>", `value="/audit"`).Lacks("Microsoft")
	v.Post("/login", "email", email, "password", "not the password").HasStatus(401)
	f.isSignedIn(v, false)
	v.Post("/login", "email", " Owner@Example.COM\n", "password", password, "next", "/audit?type=x").RedirectsTo("/audit?type=x")
	f.isSignedIn(v, true)
	v.Get("/login").RedirectsTo("/")

	v.Get("/logout").HasStatus(404)
	v.Post("/logout").RedirectsTo("/login").Follow().Shows("You are signed out.")
	f.isSignedIn(v, false)
	if left := f.text(`SELECT count(*) FROM sign_ins`); left != "0" {
		t.Errorf("%s sign-ins outlived signing out", left)
	}
	for _, w := range []*webtest.Workspace{f.workspace, second} {
		f.audited(w, "person.sign_in_failed", "person.signed_in", "person.signed_out")
	}
	f.keepsNo(password, "not the password")
}

func TestAFailureDoesNotSayWhoIsRegistered(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.workspace.SignedIn("entra@example.com", core.Viewer)
	f.Exec(`UPDATE users SET password_hash = NULL WHERE email = 'entra@example.com'`)
	fail := func(typed, password string) string {
		p := f.Visitor().Post("/login", "email", typed, "password", password).HasStatus(401).Shows(`value="` + typed + `"`)
		return strings.ReplaceAll(p.HTML, typed, "")
	}
	want := fail(email, "not the password")
	for _, typed := range []string{"nobody@example.com", "entra@example.com", "not-an-address"} {
		if fail(typed, "not the password") != want || fail(typed, "") != want {
			t.Errorf("%s gets a different page", typed)
		}
	}
	if p := f.Visitor().Post("/login", "email", "\"><b>\x00\xff", "password", "\x00").HasStatus(401); strings.Contains(p.HTML, "<b>") {
		t.Error("the email became markup")
	}
}

func TestAnAddressGetsTenFailuresAMinuteEvenAtOnce(t *testing.T) {
	t.Parallel()
	f := start(t)
	office := f.From("192.0.2.1")
	var judged, signedIn atomic.Int32
	together := func(password string, status int, count *atomic.Int32) {
		var wg sync.WaitGroup
		for range 25 {
			wg.Go(func() {
				if office.Visitor().Post("/login", "email", email, "password", password).Status == status {
					count.Add(1)
				}
			})
		}
		wg.Wait()
	}
	together(password, http.StatusSeeOther, &signedIn)
	together("a guess", http.StatusUnauthorized, &judged)
	if signedIn.Load() != 25 || judged.Load() != 10 {
		t.Fatalf("%d signed in and %d guesses were judged, want 25 and 10", signedIn.Load(), judged.Load())
	}
	if p := login(office.Visitor()).HasStatus(429).Shows("Try again in 1 min", email); p.Header.Get("Retry-After") != "60" {
		t.Errorf("Retry-After is %q", p.Header.Get("Retry-After"))
	}
	login(f.From("192.0.2.2").Visitor()).RedirectsTo("/")
	f.workspace.Admin.At(office).REST().Call("whoami", nil).OK()
	f.Clock.Advance(time.Minute)
	login(office.Visitor()).RedirectsTo("/")
}

func TestTheBearerBlockLocksOutNoPerson(t *testing.T) {
	t.Parallel()
	f := start(t)
	mistyped := f.Client(core.ViaREST, "pmq_mistyped")
	for range 61 {
		mistyped.Call("whoami", nil)
	}
	mistyped.Call("whoami", nil).Refused(core.RateLimited)
	v := f.Visitor()
	login(v).RedirectsTo("/")
	f.isSignedIn(v, true)
}

func TestNextCannotLeaveTheSite(t *testing.T) {
	t.Parallel()
	f := start(t)
	v := f.Visitor()
	for _, next := range []string{"https://example.com", "//example.com", `/\example.com`, "/\t/example.com", "javascript:alert(1)", "/\r\nX: y"} {
		login(v, "next", next).RedirectsTo("/")
	}
	if left := f.text(`SELECT count(*) FROM sign_ins`); left != "1" {
		t.Errorf("one browser holds %s sign-ins", left)
	}
}
