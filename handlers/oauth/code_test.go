package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/web/webtest"
)

func (s scene) tryApproving(call *core.Call, query url.Values, consent oauth.Consent) error {
	_, err := core.Do(s.t.Context(), call, s.OAuth.Approve(), oauth.ApproveInput{Request: query.Encode(), Consent: consent})
	return err
}

// together sends the same request several times at once, and returns the answers that succeeded.
func together(n int, send func() webtest.Response) (succeeded []webtest.Response) {
	answers := make([]webtest.Response, n)
	var sending sync.WaitGroup
	for i := range answers {
		sending.Go(func() { answers[i] = send() })
	}
	sending.Wait()
	for _, answer := range answers {
		if answer.Failed {
			answer.Has("error", oauth.InvalidGrant)
		} else {
			succeeded = append(succeeded, answer)
		}
	}
	return succeeded
}

func TestACodeWorksOnceForItsOwnClientAndVerifier(t *testing.T) {
	s := newScene(t, webtest.Options{})
	form := s.client.CodeForm(s.code())
	wrongVerifier := with(form, "code_verifier", strings.Repeat("x", 43))
	for _, bad := range []url.Values{
		wrongVerifier, with(form, "code_verifier"), with(form, "code_verifier", s.client.Query().Get("code_challenge")),
		with(form, "code", "guess"), with(form, "client_id", s.Register("other").ID), with(form, "redirect_uri", "http://127.0.0.1:9/callback"),
	} {
		s.client.Post("/oauth/token", bad).HasStatus(400).Has("error", oauth.InvalidGrant)
	}
	s.client.Post("/oauth/token", with(form, "resource", "https://other.example/mcp")).HasStatus(400).Has("error", oauth.InvalidTarget)
	s.client.Post("/oauth/token", with(form, "grant_type", "client_credentials")).Has("error", oauth.UnsupportedGrantType)
	s.client.Post("/oauth/token", with(form, "code", "guess", form.Get("code"))).Has("error", oauth.InvalidRequest)
	s.client.Post("/oauth/token?"+form.Encode(), nil).Has("error", oauth.InvalidRequest)

	c := s.Holding(s.client, s.client.Post("/oauth/token", form))
	s.client.Post("/oauth/token", wrongVerifier).Has("error", oauth.InvalidGrant)
	s.works(c)
	s.client.Post("/oauth/token", form).Has("error", oauth.InvalidGrant)
	s.ended(c, oauth.ReasonCodeReused)

	raced, late := s.code(), s.code()
	same(t, "winners", len(together(5, func() webtest.Response { return s.client.Exchange(raced) })), 1)
	s.Clock.Advance(5 * time.Minute)
	s.client.Exchange(late).Has("error", oauth.InvalidGrant)
}

func TestFaultyAuthorizationsGiveNoCode(t *testing.T) {
	s := newScene(t, webtest.Options{})
	s.client = s.RegisterAs(`{"redirect_uris": ["https://app.example/cb?tenant=1", "http://localhost/callback"]}`)
	s.consent.Scopes = core.Scopes{core.ScopeSend}
	query := s.client.Query()
	for _, uri := range []string{
		"https://other.example/cb?tenant=1", "https://app.example/cb", "https://app.example:8443/cb?tenant=1", "https://app.example/cb?tenant=1&x",
		"http://localhost:1/callback/x", "http://localhost:1/callback?x", "http://localhost:1/callback#x", "http://localhost:1@other.example/callback",
		"https://localhost/callback", "http://127.0.0.1/callback", "", "\x00\xff",
	} {
		same(t, "refused "+uri, s.tryApproving(s.owner(), with(query, "redirect_uri", uri), s.consent) != nil, true)
	}
	for _, c := range []struct {
		query url.Values
		want  oauth.Code
	}{
		{with(query, "code_challenge"), oauth.InvalidRequest},
		{with(query, "code_challenge_method"), oauth.InvalidRequest},
		{with(query, "code_challenge_method", "plain"), oauth.InvalidRequest},
		{with(query, "scope", "send", "ack"), oauth.InvalidRequest},
		{with(query, "response_type", "token"), oauth.UnsupportedResponseType},
		{with(query, "resource", "https://other.example/mcp"), oauth.InvalidTarget},
		{with(query, "resource", s.URL, s.URL+"/other"), oauth.InvalidTarget},
		{with(query, "resource", "http://127.0.0.1:1/mcp"), oauth.InvalidTarget},
	} {
		back := s.team.Approve(c.query, s.consent).Query()
		back.Del("error_description")
		same(t, "the answer", back.Encode(), url.Values{"error": {string(c.want)}, "state": {"the state"}, "iss": {s.URL}, "tenant": {"1"}}.Encode())
	}
	same(t, "a viewer is refused", s.tryApproving(s.team.Person(core.Person{Role: core.Viewer}), query, s.consent) != nil, true)
	elsewhere := s.Workspace()
	for _, consent := range []oauth.Consent{
		{AccountID: s.consent.AccountID, Scopes: core.Scopes{core.ScopeSend, core.ScopeManageCredentials}},
		{AccountID: elsewhere.Admin.AccountID, Scopes: s.consent.Scopes},
		{AccountID: s.consent.AccountID, Scopes: s.consent.Scopes, ProjectID: elsewhere.Project("theirs")},
	} {
		same(t, "the terms are refused", s.tryApproving(s.owner(), query, consent) != nil, true)
	}
	same(t, "grants", s.count("oauth_grants"), 0)
}

func TestScopesAndResourcesAreReadLeniently(t *testing.T) {
	s := newScene(t, webtest.Options{})
	for asked, granted := range map[string]string{
		"openid ack manage_credentials  SEND send manage_dlq": "send ack",
		"view_audit_log":     "view_audit_log",
		"manage_ai_accounts": core.DefaultGrantScopes.String(),
	} {
		code := s.team.Approve(with(s.client.Query(), "scope", asked), s.consent).Query().Get("code")
		c := s.Holding(s.client, s.client.Post("/oauth/token", with(s.client.CodeForm(code), "scope", "manage_credentials")).Has("scope", granted))
		c.REST().Call("list_credentials", nil).Refused(core.TierInsufficient)
	}
	for _, ours := range [][]string{nil, {""}, {s.URL}, {s.URL + "/"}, {s.URL + "/mcp/"}, {s.URL + "/mcp", s.URL + "/mcp"}} {
		code := s.team.Approve(with(s.client.Query(), "resource", ours...), s.consent).Query().Get("code")
		s.client.Post("/oauth/token", with(s.client.CodeForm(code), "resource", ours...)).OK()
	}
}

func TestBadInputIsNeverAServerError(t *testing.T) {
	s := newScene(t, webtest.Options{})
	s.consent.Scopes = core.Scopes{core.ScopeSend}
	for _, bad := range []string{"\x00", "\xff\xfe", "%", strings.Repeat("é", 3000), strings.Repeat("x", 40_000)} {
		for _, grant := range oauth.GrantTypes {
			form := url.Values{
				"grant_type": {grant}, "client_id": {s.client.ID}, "client_secret": {""}, "code": {"x"}, "code_verifier": {webtest.Verifier},
				"redirect_uri": {"x"}, "refresh_token": {"x"}, "device_code": {"x"}, "resource": {""},
			}
			for name := range form {
				r := s.PostForm("/oauth/token", with(form, name, bad))
				same(t, name+" gets a refusal", r.Status/100 == 4 && r.String("error_description") != "", true)
			}
		}
		for _, name := range []string{"client_id", "token", "scope", "resource"} {
			s.Clock.Advance(12 * time.Second)
			for _, path := range []string{"/oauth/revoke", "/oauth/device_authorization"} {
				same(t, path+" fails", s.client.Post(path, url.Values{name: {bad}}).Status >= 429, false)
			}
		}
		for name := range with(s.client.Query(), "scope") {
			if err := s.tryApproving(s.owner(), with(s.client.Query(), name, bad), s.consent); err != nil {
				same(t, name+" fails", s.Core.Refusal(t.Context(), core.ID{}, err).Code, core.MalformedRequest)
			}
		}
	}
	s.Do(webtest.Request{Method: http.MethodPost, Path: "/oauth/token", Body: `{"grant_type": "refresh_token"}`}).Has("error", oauth.InvalidRequest)
}
