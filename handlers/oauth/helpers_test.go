package oauth_test

import (
	"maps"
	"net/http"
	"net/url"
	"testing"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/web/webtest"
)

// scene is a server with one workspace, one AI account and one registered client.
type scene struct {
	*webtest.Server
	team   *webtest.Workspace
	admin  webtest.Client
	client webtest.OAuthClient
	// consent is for the account "alice".
	consent oauth.Consent
	t       *testing.T
}

func newScene(t *testing.T, options webtest.Options) scene {
	t.Helper()
	t.Parallel()
	options.TrustLoopback = true
	server := webtest.Start(t, options)
	team := server.Workspace()
	return scene{server, team, team.Admin.REST(), server.Register("Editor"), oauth.Consent{AccountID: team.Account("alice")}, t}
}

func (s scene) connect() webtest.Connection {
	s.t.Helper()
	return s.team.ConnectAs(s.client, s.consent)
}

func (s scene) code() string {
	s.t.Helper()
	return s.team.Approve(s.client.Query(), s.consent).Query().Get("code")
}

func (s scene) owner() *core.Call { return s.team.Person(core.Person{Role: core.Owner}) }

func (s scene) get(path string) webtest.Response {
	s.t.Helper()
	return s.Do(webtest.Request{Method: http.MethodGet, Path: path})
}

func (s scene) grant(c webtest.Connection) webtest.Response {
	s.t.Helper()
	return s.admin.Call("get_grant", webtest.Args{"grant_id": c.GrantID}).OK()
}

func (s scene) works(c webtest.Connection) {
	s.t.Helper()
	c.REST().Call("whoami", nil).OK()
}

// ended checks that neither of a connection's tokens works, and that its grant says why.
func (s scene) ended(c webtest.Connection, reason string) {
	s.t.Helper()
	c.REST().Call("whoami", nil).Refused(core.Unauthenticated)
	c.Client.Refresh(c.RefreshToken).HasStatus(400).Has("error", oauth.InvalidGrant)
	s.grant(c).Has("grant.status", "revoked").Has("grant.revoked_reason", reason)
}

func (s scene) count(table string) (rows int) {
	s.t.Helper()
	must(s.t, s.Core.DB.Get(&rows, `SELECT count(*) FROM `+table))
	return rows
}

func register(e webtest.Endpoint, body string) webtest.Response {
	return e.Do(webtest.Request{Method: http.MethodPost, Path: "/oauth/register", Body: body})
}

// with returns a copy in which a parameter has other values, or none.
func with(params url.Values, name string, values ...string) url.Values {
	changed := maps.Clone(params)
	changed[name] = values
	return changed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
