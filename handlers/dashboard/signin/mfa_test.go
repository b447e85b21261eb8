package signin_test

import (
	"encoding/base32"
	"encoding/hex"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postmq/core/human"
	"postmq/web/webtest"
)

const step = 30 * time.Second

// enrolled turns the owner's MFA on, and waits out the code that did it.
func (f fixture) enrolled() webtest.Authenticator {
	f.t.Helper()
	app := f.workspace.Owner().EnrolMFA(f.Core.Now())
	f.Clock.Advance(step)
	return app
}

func (f fixture) offerCode(code string) (*webtest.Visitor, webtest.Page) {
	f.t.Helper()
	v := f.Visitor()
	login(v).RedirectsTo("/login/code")
	return v, v.Post("/login/code", "code", code)
}

func (f fixture) signInWith(code string) *webtest.Visitor {
	f.t.Helper()
	v, answer := f.offerCode(code)
	answer.RedirectsTo("/")
	return v
}

func TestEnrolmentShowsCodesAndEndsEverySignIn(t *testing.T) {
	t.Parallel()
	f := start(t)
	v, elsewhere := f.workspace.Owner(), f.workspace.Owner()
	v.Get("/security/mfa").RedirectsTo("/step-up?next=%2Fsecurity%2Fmfa")
	v.Post("/step-up", "password", password)
	secret := v.Get("/security/mfa").Shows("QR code").Copyable()
	if again := v.Post("/security/mfa", "code", "12345").HasStatus(400).Shows("does not match").Copyable(); again != secret {
		t.Error("a wrong code changed the secret that was scanned")
	}
	elsewhere.Post("/step-up", "password", password)
	if elsewhere.Get("/security/mfa").Copyable() == secret {
		t.Error("another sign-in can read the secret")
	}

	app := v.EnrolMFA(f.Core.Now())
	if len(app.RecoveryCodes) != 10 {
		t.Fatalf("got the codes %q", app.RecoveryCodes)
	}
	f.isSignedIn(v, false)
	f.isSignedIn(elsewhere, false)
	_, answer := f.offerCode(app.Code(f.Core.Now()))
	answer.HasStatus(400).Shows("used already")

	raw, _ := base32.StdEncoding.DecodeString(secret)
	f.keepsNo(secret, hex.EncodeToString(raw), app.RecoveryCodes[0], strings.ReplaceAll(app.RecoveryCodes[0], "-", ""))
	f.audited(f.workspace, "person.stepped_up", "person.stepped_up", "person.stepped_up", "person.mfa_enabled", "person.sign_in_failed")
}

func TestAwaitingACodeIsNoSignIn(t *testing.T) {
	t.Parallel()
	f := start(t)
	app, v := f.enrolled(), f.Visitor()
	v.Get("/login/code").RedirectsTo("/login")
	login(v, "next", "/audit").RedirectsTo("/login/code?next=%2Faudit").Follow().Shows(`value="/audit"`)
	f.isSignedIn(v, false)
	v.Get("/security").RedirectsTo("/login?next=%2Fsecurity")

	f.Clock.Advance(human.CodeWait)
	v.Post("/login/code", "code", app.Code(f.Core.Now()), "next", "/audit").RedirectsTo("/login?next=%2Faudit")
	login(v)
	code := app.Code(f.Core.Now())
	v.Post("/login/code", "code", " "+code[:3]+" "+code[3:], "next", "/audit").RedirectsTo("/audit")
	v.Get("/security").Shows("Password and code", "10 left")
}

func TestNoCodeIsAcceptedTwice(t *testing.T) {
	t.Parallel()
	f := start(t)
	app := f.enrolled()
	f.Clock.Advance(10 * step)
	now := f.Core.Now()
	for _, code := range []string{app.Code(now.Add(-2 * step)), app.Code(now.Add(2 * step)), ""} {
		_, answer := f.offerCode(code)
		answer.HasStatus(400)
	}
	f.signInWith(app.Code(now.Add(-step)))

	misread := strings.NewReplacer("-", " ", "O", "0", "I", "1").Replace(app.RecoveryCodes[0])
	for _, code := range []string{app.Code(now.Add(step)), strings.ToLower(misread)} {
		f.Exec(`UPDATE users SET attempts = 0`)
		if accepted := f.race(4, code, http.StatusSeeOther); accepted != 1 {
			t.Errorf("%q was accepted %d times", code, accepted)
		}
	}
	f.Exec(`UPDATE users SET attempts = 0`)
	_, answer := f.offerCode(app.Code(now))
	answer.HasStatus(400)
	_, answer = f.offerCode(app.RecoveryCodes[0])
	answer.HasStatus(400).Lacks(app.RecoveryCodes[0])
	f.signInWith(app.RecoveryCodes[1]).Get("/security").Shows("8 left")
}

// race offers a code from several browsers at once, and counts the answers of one status.
func (f fixture) race(browsers int, code string, status int) int32 {
	var count atomic.Int32
	var wg sync.WaitGroup
	for range browsers {
		wg.Go(func() {
			if _, answer := f.offerCode(code); answer.Status == status {
				count.Add(1)
			}
		})
	}
	wg.Wait()
	return count.Load()
}

func TestCodesAreThrottledPerPersonOnEveryInstance(t *testing.T) {
	t.Parallel()
	f := start(t)
	app, peer := f.enrolled(), f
	peer.Server = f.Peer()
	if judged := f.race(12, "wrong", http.StatusBadRequest); judged != 5 {
		t.Fatalf("%d guesses were judged, want 5", judged)
	}
	_, answer := peer.offerCode(app.Code(f.Core.Now()))
	answer.HasStatus(429).Shows("Try again in 1 min")

	f.Clock.Advance(time.Minute)
	v, answer := f.offerCode("wrong")
	answer.HasStatus(400)
	v.Post("/login/code", "code", app.RecoveryCodes[0]).HasStatus(429).Shows("Try again in 2 min")
	f.Clock.Advance(2 * time.Minute)
	v.Post("/login/code", "code", app.RecoveryCodes[0]).RedirectsTo("/")
	f.signInWith(app.Code(f.Core.Now()))
}

func TestReplacingCodesAndTurningMFAOff(t *testing.T) {
	t.Parallel()
	f := start(t)
	app := f.enrolled()
	code := app.Code(f.Core.Now())
	v, elsewhere := f.signInWith(code), f.signInWith(app.RecoveryCodes[0])
	v.Get("/step-up").Shows("recovery codes").Lacks(`type="password"`)
	v.Post("/step-up", "password", password).HasStatus(400)
	v.Post("/step-up", "code", code).HasStatus(400)
	v.Post("/step-up", "code", app.RecoveryCodes[1], "next", "/security/mfa").Follow().RedirectsTo("/security")
	v.Post("/security/mfa", "code", code).HasStatus(409).Lacks("setup key")

	fresh := strings.Fields(v.Post("/security/recovery-codes").HasStatus(200).Copyable())
	v.Post("/step-up", "code", app.RecoveryCodes[2]).HasStatus(400)
	v.Post("/step-up", "code", fresh[0]).RedirectsTo("/")

	v.Post("/security/mfa/off").Follow().Shows("Multi-factor authentication is off.")
	v.Post("/security/recovery-codes").HasStatus(409)
	f.isSignedIn(elsewhere, false)
	login(f.Visitor()).RedirectsTo("/")
	if left := f.text(`SELECT (SELECT count(*) FROM recovery_codes) + count(totp_secret) FROM users`); left != "0" {
		t.Errorf("%s secrets outlived MFA", left)
	}
	f.audited(f.workspace, "person.stepped_up person.mfa_enabled person.signed_in person.recovery_code_used person.signed_in",
		"person.step_up_failed person.step_up_failed person.recovery_code_used person.stepped_up person.recovery_codes_replaced",
		"person.step_up_failed person.recovery_code_used person.stepped_up person.mfa_disabled person.signed_in")
}
