package signin_test

import (
	"strings"
	"testing"

	"postmq/web/webtest"
)

const (
	email    = webtest.OwnerEmail
	password = webtest.OwnerPassword
)

type fixture struct {
	*webtest.Server
	t         *testing.T
	workspace *webtest.Workspace
}

func start(t *testing.T) fixture { return startWith(t, webtest.Options{}) }

func startWith(t *testing.T, options webtest.Options) fixture {
	t.Helper()
	options.TrustLoopback = true
	s := webtest.Start(t, options)
	return fixture{Server: s, t: t, workspace: s.Workspace()}
}

func login(v *webtest.Visitor, fields ...string) webtest.Page {
	return v.Post("/login", append([]string{"email", email, "password", password}, fields...)...)
}

func (f fixture) isSignedIn(v *webtest.Visitor, want bool) {
	f.t.Helper()
	if r := v.Do(webtest.Request{Method: "GET", Path: "/v1/audit-log"}); r.Failed == want {
		f.t.Fatalf("want signed in: %t, but got %d %s", want, r.Status, r.Body)
	}
}

func (f fixture) text(query string, args ...any) (text string) {
	f.t.Helper()
	if err := f.Core.DB.Get(&text, `SELECT coalesce((`+query+`)::text, '')`, args...); err != nil {
		f.t.Fatal(err)
	}
	return text
}

// audited checks the events about people's own sign-ins, in order.
func (f fixture) audited(w *webtest.Workspace, want ...string) {
	f.t.Helper()
	got := f.text(`
		SELECT string_agg(type, ' ' ORDER BY event_id) FROM audit_events
		WHERE workspace_id = $1 AND type LIKE 'person.%'`, w.ID)
	if got != strings.Join(want, " ") {
		f.t.Errorf("audited %q, want %q", got, want)
	}
}

// keepsNo checks that no secret is in the log, the audit trail or the tables of signing in.
func (f fixture) keepsNo(secrets ...string) {
	f.t.Helper()
	kept := f.Logs()
	for _, table := range []string{"audit_events", "users", "sign_ins", "recovery_codes"} {
		kept += f.text(`SELECT string_agg(t::text, '') FROM ` + table + ` t`)
	}
	for _, secret := range secrets {
		if strings.Contains(kept, secret) {
			f.t.Errorf("%q was kept", secret)
		}
	}
}
