package team_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

const (
	newPassword = "a password of my own"
	markup      = `<img src=x onerror=alert(1)>`
)

// team is a workspace with one person of each role signed in.
type team struct {
	*webtest.Server
	t                    *testing.T
	workspace            *webtest.Workspace
	owner, admin, viewer *webtest.Visitor
}

func newTeam(t *testing.T) *team {
	t.Helper()
	s := webtest.Start(t, webtest.Options{TrustLoopback: true, Queue: queue.Config{KeepAlive: 50 * time.Millisecond}})
	w := s.Workspace()
	return &team{s, t, w, w.Owner(), w.SignedIn("admin@example.com", core.Admin), w.SignedIn("viewer@example.com", core.Viewer)}
}

func pathOf(v *webtest.Visitor) string { return "/members/" + v.UserID.String() }

var tokenInLink = regexp.MustCompile(`\?token=([\w-]{43})`)

// tokenOn returns the token of the link that a page shows once.
func (f *team) tokenOn(p webtest.Page) string {
	f.t.Helper()
	found := tokenInLink.FindStringSubmatch(p.HasStatus(http.StatusOK).HTML)
	if found == nil || p.Header.Get("Cache-Control") != "no-store" {
		f.t.Fatalf("want a link on a page that is not stored, got %v:\n%s", p.Header, p.HTML)
	}
	return found[1]
}

func (f *team) invite(by *webtest.Visitor, email, role string) string {
	f.t.Helper()
	return f.tokenOn(by.Post("/members", "email", email, "role", role))
}

func (f *team) resetLink(by, member *webtest.Visitor) string {
	f.t.Helper()
	return f.tokenOn(by.Post(pathOf(member) + "/reset-link"))
}

func (f *team) cancelPath(email string) string {
	f.t.Helper()
	return "/members/links/" + query[core.ID](f.t, f.Server, `SELECT link_id FROM member_links WHERE email = $1`, email).String() + "/cancel"
}

func (f *team) roleOf(email string) core.Role {
	f.t.Helper()
	return query[core.Role](f.t, f.Server, `
		SELECT coalesce((SELECT role FROM memberships JOIN users USING (user_id) WHERE workspace_id = $1 AND email = $2), '')`, f.workspace.ID, email)
}

func (f *team) hasRole(email string, want core.Role) {
	f.t.Helper()
	if got := f.roleOf(email); got != want {
		f.t.Fatalf("%s has the role %q, want %q", email, got, want)
	}
}

// audited fails the test unless the workspace's trail has each event, given as "actor type subject".
func (f *team) audited(events ...string) {
	f.t.Helper()
	var trail []string
	err := f.Core.DB.Select(&trail, `SELECT concat_ws(' ', actor_name, type, subject_name) FROM audit_events WHERE workspace_id = $1`, f.workspace.ID)
	for _, event := range events {
		if !slices.Contains(trail, event) {
			f.t.Fatalf("no %q in the trail (%v):\n%s", event, err, strings.Join(trail, "\n"))
		}
	}
}

// keptSecret fails the test if a secret is in the log or in any table that concerns links.
func keptSecret(t *testing.T, s *webtest.Server, secrets ...string) {
	t.Helper()
	kept := s.Logs() + query[string](t, s, `
		SELECT concat((SELECT json_agg(a) FROM audit_events a), (SELECT json_agg(l) FROM member_links l), (SELECT json_agg(s) FROM setup_links s))`)
	for _, secret := range secrets {
		if strings.Contains(kept, secret) {
			t.Errorf("%q was logged or stored", secret)
		}
	}
}

func query[T any](t *testing.T, s *webtest.Server, sql string, args ...any) (value T) {
	t.Helper()
	if err := s.Core.DB.Get(&value, sql, args...); err != nil {
		t.Fatal(err)
	}
	return value
}

// race posts at once, and returns how many were answered with a redirect to the address.
func race(to string, posts ...func() webtest.Page) (succeeded int) {
	pages := make([]webtest.Page, len(posts))
	var racing sync.WaitGroup
	for i, post := range posts {
		racing.Go(func() { pages[i] = post() })
	}
	racing.Wait()
	for _, p := range pages {
		if p.Header.Get("Location") == to {
			succeeded++
		}
	}
	return succeeded
}
