package journal_test

import (
	"net/http"
	"regexp"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// desk is a workspace with an agent and an admin, beside another workspace.
type desk struct {
	*webtest.Server
	t                       *testing.T
	team                    *webtest.Workspace
	agent                   webtest.Client
	admin, viewer, stranger *webtest.Visitor
}

func open(t *testing.T) desk {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{NoLoops: true})
	w := s.Workspace().Unlimited()
	return desk{
		s, t, w, w.Agent("builder").REST(),
		w.SignedIn("admin@example.com", core.Admin), w.SignedIn("viewer@example.com", core.Viewer), s.Workspace().Owner(),
	}
}

// add calls an operation that makes a record of a kind, and returns the record's id.
func (d desk) add(operation, kind string, args webtest.Args) string {
	d.t.Helper()
	return d.agent.Call(operation, args).OK().String(kind + "." + kind + "_id")
}

// submit posts as the admin, once the same form has been refused to everyone else.
func (d desk) submit(path string, fields ...string) webtest.Page {
	d.t.Helper()
	d.viewer.Post(path, fields...).HasStatus(http.StatusForbidden)
	d.stranger.Post(path, fields...).HasStatus(http.StatusNotFound)
	crossSite := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"cross-site"}}
	d.admin.Do(webtest.Request{Method: http.MethodPost, Path: path, Header: crossSite}).HasStatus(http.StatusForbidden)
	return d.admin.Post(path, fields...).Follow()
}

func (d desk) audited(event string, want int) {
	d.t.Helper()
	var got int
	err := d.Core.DB.Get(&got, `SELECT count(*) FROM audit_events WHERE type = $1`, event)
	if err != nil || got != want {
		d.t.Fatalf("%d audit rows of %s, want %d: %v", got, event, want, err)
	}
}

func (d desk) find(p webtest.Page, pattern string) string {
	d.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.HTML)
	if match == nil {
		d.t.Fatalf("the page has no match for %s:\n%s", pattern, p.HTML)
	}
	return match[len(match)-1]
}
