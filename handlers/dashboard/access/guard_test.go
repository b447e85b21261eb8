package access_test

import (
	"net/http"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

type form struct {
	path   string
	fields []string
}

// formsOn lists every form about an agent's records, in an order in which all succeed.
func (s scene) formsOn(a webtest.Agent) []form {
	return []form{
		{"/connections/new", []string{"idempotency_key", s.key(), "ai_account_id", a.AccountID.String(), "tier", "operational", "preset", "sender"}},
		{connection(a.CredentialID) + "/edit", []string{"scopes", "send"}},
		{connection(a.CredentialID) + "/rotate", nil},
		{connection(a.CredentialID) + "/revoke", nil},
		{account(a.AccountID), []string{"description", "Changed"}},
		{account(a.AccountID) + "/freeze", nil},
		{account(a.AccountID) + "/unfreeze", nil},
		{account(a.AccountID) + "/revoke", nil},
	}
}

func pagesOn(a webtest.Agent) []string {
	return []string{connection(a.CredentialID), "/connect/" + a.CredentialID.String(), account(a.AccountID), "/connections?ai_account_id=" + a.AccountID.String()}
}

func TestOnlyAdminsAndOwnersChangeAnything(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	viewer := s.w.SignedIn("viewer@example.com", core.Viewer)
	for _, path := range append(pagesOn(s.alice), "/connections", "/accounts") {
		viewer.Get(path).HasStatus(http.StatusOK).Lacks(`method="post" action="/connections`, `method="post" action="/accounts`, "/edit", "/new", `"/connect"`)
		s.Visitor().Get(path).HasStatus(http.StatusSeeOther)
	}
	for _, path := range []string{"/connect", "/connections/new", connection(s.alice.CredentialID) + "/edit"} {
		viewer.Get(path).HasStatus(http.StatusForbidden)
	}
	viewer.Get("/accounts/new").RedirectsTo("/accounts")

	crossSite := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"cross-site"}}
	for name, person := range map[string]*webtest.Visitor{"admins": s.admin, "owners": s.w.Owner()} {
		for _, f := range append(s.formsOn(s.w.Agent(name)),
			form{"/connect", []string{"idempotency_key", s.key(), "friendly_name", name + "-1", "preset", "sender"}},
			form{"/accounts/new", []string{"friendly_name", name + "-2"}},
		) {
			before := s.count("audit_events")
			viewer.Post(f.path, f.fields...).HasStatus(http.StatusForbidden)
			s.Visitor().Post(f.path, f.fields...).RedirectsTo("/login")
			person.Do(webtest.Request{Method: http.MethodPost, Path: f.path, Header: crossSite}).HasStatus(http.StatusForbidden)
			s.hasRows(before, "audit_events")
			if p := person.Post(f.path, f.fields...); p.Status >= 400 || s.count("audit_events") == before {
				t.Errorf("%s, for %s: status %d, or no audit event", f.path, name, p.Status)
			}
		}
	}
}

func TestAnotherWorkspaceIsNotFound(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	other := s.Workspace()
	stranger, project := other.Agent("stranger"), other.Project("Theirs")
	before := s.count("audit_events")
	for _, path := range append(pagesOn(stranger), connection(stranger.CredentialID)+"/edit", "/accounts/nonsense", "/connections/nonsense") {
		s.admin.Get(path).HasStatus(http.StatusNotFound)
	}
	for _, f := range append(s.formsOn(stranger), form{connection(s.alice.CredentialID) + "/edit", []string{"scopes", "send", "project_id", project.String()}}) {
		s.admin.Post(f.path, f.fields...).HasStatus(http.StatusNotFound)
	}
	s.hasRows(before, "audit_events")
	for _, path := range []string{"/accounts", "/connections", "/connections/new"} {
		s.admin.Get(path).Shows("alice").Lacks("stranger", "Theirs")
	}
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"></textarea><img src=x>`
	s := newScene(t)
	agent := s.w.Issue(s.alice.AccountID, core.IssueInput{Name: markup, ProjectID: s.w.Project(markup)})
	s.admin.Post(account(agent.AccountID), "description", markup).Follow()
	for _, p := range []webtest.Page{
		s.admin.Get("/connections"), s.admin.Get("/connections/new"), s.admin.Get("/accounts"), s.admin.Get(account(agent.AccountID)),
		s.admin.Get(connection(agent.CredentialID)), s.admin.Get(connection(agent.CredentialID) + "/edit"),
		s.admin.Post("/connect", "friendly_name", markup), s.admin.Post("/accounts/new", "description", markup),
	} {
		if strings.Contains(p.Shows(markup).HTML, "<img src=x") {
			t.Errorf("markup reached a page: %s", p.HTML)
		}
	}
}

func TestConnectIsUnderConnectionsInTheSidebar(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, path := range []string{"/connect", "/connect/" + s.alice.CredentialID.String()} {
		s.admin.Get(path).Shows(`href="/connections" class="nav-link" aria-current="page"`)
	}
}
