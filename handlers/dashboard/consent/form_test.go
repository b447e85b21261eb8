package consent_test

import (
	"html"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"postmq/web/webtest"
)

var (
	firstForm = regexp.MustCompile(`(?s)<form method="post" action="([^"]*)".*?</form>`)
	control   = regexp.MustCompile(`<input[^>]*>`)
	attribute = regexp.MustCompile(`(\w+)(?:="([^"]*)")?`)
)

// submit posts a page's first form as it was rendered, but for the changes.
func submit(v *webtest.Visitor, p webtest.Page, changes url.Values) webtest.Page {
	form, values := firstForm.FindStringSubmatch(p.Shows("<form").HTML), url.Values{}
	for _, input := range control.FindAllString(form[0], -1) {
		has := map[string]string{}
		for _, pair := range attribute.FindAllStringSubmatch(input, -1) {
			has[pair[1]] = html.UnescapeString(pair[2])
		}
		if _, checked := has["checked"]; checked || has["type"] != "checkbox" {
			values.Add(has["name"], has["value"])
		}
	}
	maps.Copy(values, changes)
	var fields []string
	for name, list := range values {
		for _, value := range list {
			fields = append(fields, name, value)
		}
	}
	return v.Post(form[1], fields...)
}

func address(query url.Values) string { return "/oauth/authorize?" + query.Encode() }

// answer returns what a redirect tells the client.
func answer(t *testing.T, p webtest.Page, client webtest.OAuthClient) url.Values {
	t.Helper()
	location := p.HasStatus(http.StatusSeeOther).Header.Get("Location")
	query, ok := strings.CutPrefix(location, client.RedirectURI+"?")
	values, err := url.ParseQuery(query)
	if !ok || err != nil || values.Get("state") == "" {
		t.Fatalf("sent to %s", location)
	}
	return values
}

func collect(t *testing.T, s *webtest.Server, p webtest.Page, client webtest.OAuthClient) webtest.Connection {
	t.Helper()
	return s.Holding(client, client.Exchange(answer(t, p, client).Get("code")))
}

// grantOf fails the test unless the connection is in this workspace.
func grantOf(w *webtest.Workspace, c webtest.Connection) webtest.Response {
	return w.Admin.REST().Call("get_grant", webtest.Args{"grant_id": c.GrantID}).OK()
}

func letsFormsLeave(t *testing.T, p webtest.Page) webtest.Page {
	t.Helper()
	policy := p.HasStatus(http.StatusOK).Header.Get("Content-Security-Policy")
	if strings.Contains(policy, "form-action") || !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("the policy is %s", policy)
	}
	return p
}

func hasGrants(t *testing.T, s *webtest.Server, want int) {
	t.Helper()
	var got int
	if err := s.Core.DB.Get(&got, `SELECT count(*) FROM oauth_grants`); err != nil || got != want {
		t.Fatalf("%d grants, want %d: %v", got, want, err)
	}
}
