package access_test

import (
	"html"
	"net/http"
	"regexp"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// scene is a workspace with one agent, seen by an admin who has no MFA.
type scene struct {
	*webtest.Server
	t     testing.TB
	w     *webtest.Workspace
	admin *webtest.Visitor
	alice webtest.Agent
}

func newScene(t testing.TB) scene {
	t.Helper()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	return scene{Server: s, t: t, w: w, admin: w.SignedIn("admin@example.com", core.Admin), alice: w.Agent("alice")}
}

// key is what a form that mints would carry if it were shown now.
func (s scene) key() string { return core.NewID(s.Core.Now()).String() }

func (s scene) count(from string, args ...any) (n int) {
	s.t.Helper()
	if err := s.Core.DB.Get(&n, "SELECT count(*) FROM "+from, args...); err != nil {
		s.t.Fatal(err)
	}
	return n
}

func (s scene) hasRows(want int, from string, args ...any) {
	s.t.Helper()
	if got := s.count(from, args...); got != want {
		s.t.Fatalf("%d rows in %s, want %d", got, from, want)
	}
}

func (s scene) audited(event string) {
	s.t.Helper()
	s.hasRows(1, "audit_events WHERE type = $1 AND actor_id = $2", event, s.admin.UserID)
}

func (s scene) record(id core.ID) webtest.Response {
	s.t.Helper()
	return s.w.Admin.REST().Call("get_credential", webtest.Args{"credential_id": id}).OK()
}

func (s scene) whoami(plaintext string) webtest.Response {
	s.t.Helper()
	return s.Client(core.ViaREST, plaintext).Call("whoami", nil)
}

func (s scene) awaits(path, text string) {
	s.t.Helper()
	webtest.Eventually(s.t, path+" shows "+text, func() bool { return regexp.MustCompile(text).MatchString(s.admin.Get(path).HTML) })
}

func (s scene) find(p webtest.Page, pattern string) string {
	s.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.HTML)
	if match == nil {
		s.t.Fatalf("nothing matches %s in a page of status %d", pattern, p.Status)
	}
	return html.UnescapeString(match[1])
}

func (s scene) value(p webtest.Page, field string) string {
	s.t.Helper()
	return s.find(p, `name="`+field+`" value="([^"]*)"`)
}

// disclosed reads a page that shows a secret, and checks that the secret went nowhere else.
func (s scene) disclosed(p webtest.Page) (id core.ID, plaintext string) {
	s.t.Helper()
	plaintext = s.find(p.HasStatus(http.StatusOK), `data-copy-source>(pmq_[\w-]+)<`)
	id, err := core.ParseID(s.find(p, `data-live="/connect/(\w+)"`))
	if err != nil || p.Header.Get("Cache-Control") != "no-store" || p.Header.Get("Set-Cookie") != "" {
		s.t.Fatalf("got %v, with the headers %v", err, p.Header)
	}
	if secret := regexp.QuoteMeta(plaintext); regexp.MustCompile(secret).MatchString(s.Logs()) || regexp.MustCompile(`="[^"<>]*`+secret).MatchString(p.HTML) {
		s.t.Fatal("the secret is in the log or in an attribute")
	}
	s.hasRows(0, "audit_events e WHERE strpos(e::text, $1) > 0", plaintext)
	s.admin.Get("/connect/" + id.String()).HasStatus(http.StatusOK).Lacks(plaintext)
	s.admin.Get(connection(id)).HasStatus(http.StatusOK).Lacks(plaintext)
	return id, plaintext
}

func connection(id core.ID) string { return "/connections/" + id.String() }
func account(id core.ID) string    { return "/accounts/" + id.String() }
