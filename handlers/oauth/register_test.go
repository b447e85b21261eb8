package oauth_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/web/webtest"
)

// realClients follow what each client is known to send: its redirect URIs and its oddities.
var realClients = []struct {
	body      string
	returnsTo []string
	scope     string
}{
	{`{"client_name": "Claude Code", "redirect_uris": ["http://localhost:51000/callback"], "grant_types": ["authorization_code", "refresh_token"],
	   "response_types": ["code"], "token_endpoint_auth_method": "none"}`,
		[]string{"http://localhost:51000/callback", "http://localhost:58135/callback"}, core.DefaultGrantScopes.String()},
	{`{"client_name": "Claude", "redirect_uris": ["https://claude.ai/api/mcp/auth_callback", "https://claude.com/api/mcp/auth_callback"],
	   "token_endpoint_auth_method": "client_secret_post", "scope": "claudeai"}`,
		[]string{"https://claude.ai/api/mcp/auth_callback", "https://claude.com/api/mcp/auth_callback"}, "claudeai"},
	{`{"client_name": "Cursor", "token_endpoint_auth_method": "none", "redirect_uris": ["cursor://anysphere.cursor-mcp/oauth/callback",
	   "https://www.cursor.com/agents/mcp/oauth/callback", "http://localhost:8787/callback"]}`,
		[]string{"cursor://anysphere.cursor-mcp/oauth/callback", "https://www.cursor.com/agents/mcp/oauth/callback", "http://localhost:8787/callback"}, ""},
	{`{"client_name": "Visual Studio Code", "application_type": "native", "token_endpoint_auth_method": "none",
	   "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
	   "redirect_uris": ["https://insiders.vscode.dev/redirect", "https://vscode.dev/redirect", "http://127.0.0.1/", "http://127.0.0.1:33418/"]}`,
		[]string{"https://vscode.dev/redirect", "http://127.0.0.1:33418/", "http://127.0.0.1:59656/", "http://127.0.0.1:33418"}, ""},
	{`{"client_name": "Codex", "redirect_uris": ["http://127.0.0.1:41000/callback/Zm9v"], "scope": null, "grant_types": null, "token_endpoint_auth_method": null}`,
		[]string{"http://127.0.0.1:41001/callback/Zm9v"}, core.DefaultGrantScopes.String() + " offline_access"},
	{`{"client_name": "ChatGPT", "token_endpoint_auth_method": "private_key_jwt",
	   "redirect_uris": ["https://chatgpt.com/connector_platform_oauth_redirect", "https://chatgpt.com/connector/oauth/abc"]}`,
		[]string{"https://chatgpt.com/connector_platform_oauth_redirect", "https://chatgpt.com/connector/oauth/abc"}, ""},
	{`{"client_name": "Gemini CLI MCP Client", "redirect_uris": ["http://localhost:7777/oauth/callback"], "scope": "", "code_challenge_method": ["S256"]}`,
		[]string{"http://localhost:40000/oauth/callback"}, ""},
	{`{"client_name": "MCP CLI Proxy", "redirect_uris": ["http://[::1]:3334/oauth/callback"], "software_id": "2e6dc280", "scope": "openid email profile"}`,
		[]string{"http://[::1]:3335/oauth/callback"}, "openid email profile"},
	{`{"client_name": "MCP Inspector", "redirect_uris": ["http://localhost:6274/oauth/callback", "http://localhost:6274/oauth/callback/debug"], "scope": "send"}`,
		[]string{"http://localhost:6274/oauth/callback", "http://localhost:6274/oauth/callback/debug"}, ""},
}

func TestRealClientsCompleteTheFlow(t *testing.T) {
	s := newScene(t, webtest.Options{})
	for _, known := range realClients {
		client := s.RegisterAs(known.body)
		for _, client.RedirectURI = range known.returnsTo {
			query := client.Query()
			query["scope"], query["ui_locales"], query["resource"] = []string{known.scope}, []string{"en-GB"}, []string{s.URL + "/mcp"}
			back := s.team.Approve(query, s.consent)
			same(t, "returns to "+client.RedirectURI, strings.HasPrefix(back.String(), client.RedirectURI+"?code="), true)
			same(t, "state", back.Query().Get("state"), "the state")
			same(t, "iss", back.Query().Get("iss"), s.URL)
			tokens := client.Exchange(back.Query().Get("code")).Has("token_type", "Bearer").Has("expires_in", 3600).
				Has("scope", core.DefaultGrantScopes.String()).HasHeader("Cache-Control", "no-store").HasHeader("Content-Type", "application/json")
			refresh := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {tokens.String("refresh_token")}, "scope": {known.scope}}
			s.works(s.Holding(client, client.Post("/oauth/token", refresh)))
		}
	}
}

func TestRegistrationAnswersWithDefaultsAndNoNulls(t *testing.T) {
	s := newScene(t, webtest.Options{})
	r := register(s.Endpoint, "\uFEFF"+`{"client_id": "mine", "client_name": null, "redirect_uris": ["app://x"], "grant_types": ["implicit", "authorization_code"]}`).
		HasStatus(201).Has("client_name", "Unnamed client").Has("grant_types", []string{"authorization_code", "refresh_token"}).
		Has("response_types", []string{"code"}).Has("token_endpoint_auth_method", "none")
	same(t, "an id that is safe on a command line", regexp.MustCompile(`^[A-Z2-7]{26}$`).MatchString(r.String("client_id")), true)
	same(t, "a null or a secret", regexp.MustCompile(`null|client_secret`).Match(r.Body), false)
	register(s.Endpoint, `{"grant_types": ["`+oauth.GrantDevice+`"], "client_name": " a\u0000\u202e\nb "}`).
		Has("redirect_uris", []string{}).Has("client_name", "a b")
	register(s.Endpoint, `{"redirect_uris": ["app://x"], "token_endpoint_auth_method": "client_secret_basic"}`).Has("client_secret_expires_at", 0)
}

func TestAClientWithASecretNeedsItAndPKCE(t *testing.T) {
	s := newScene(t, webtest.Options{})
	s.client = s.RegisterAs(`{"redirect_uris": ["https://app.example/cb"], "token_endpoint_auth_method": "client_secret_post"}`)
	form := s.client.CodeForm(s.code())
	for _, secret := range []string{"", "wrong"} {
		s.client.Post("/oauth/token", with(form, "client_secret", secret)).HasStatus(401).Has("error", oauth.InvalidClient)
	}
	s.client.Post("/oauth/token", with(form, "code_verifier")).Has("error", oauth.InvalidGrant)
	s.works(s.Holding(s.client, s.Do(webtest.Request{Method: http.MethodPost, Path: "/oauth/token", Body: form.Encode(), Header: http.Header{
		"Content-Type":  {"application/x-www-form-urlencoded; charset=UTF-8"},
		"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(s.client.ID+":"+s.client.Secret))},
	}})))
}

func TestBadRegistrationsAreRefused(t *testing.T) {
	s := newScene(t, webtest.Options{})
	refused := func(body string, code oauth.Code) {
		s.Clock.Advance(12 * time.Second)
		register(s.Endpoint, body).HasStatus(400).Has("error", code).String("error_description")
	}
	for _, uri := range []string{
		"javascript://x/%0Aalert(1)", "JavaScript:alert(1)", "data:text/html,x", "file:///x", "https://a.example/#x", "http://a.example/cb",
		"http://localhost.a.example/", "http://localhost@a.example/", `https://a.example\\@b.example/`, "https:///cb", "/cb", "",
		`https://a.example/\u0000`, "https://а.example/", "https://%D0%B0.example/", "app://%FF/", "https://a.example/" + strings.Repeat("x", 2000),
	} {
		refused(`{"redirect_uris": ["https://a.example/cb", "`+uri+`"]}`, oauth.InvalidRedirectURI)
	}
	for _, body := range []string{`{}`, `null`, `{"redirect_uris": [` + strings.Repeat(`"app://x",`, 20) + `"app://x"]}`} {
		refused(body, oauth.InvalidRedirectURI)
	}
	for _, body := range []string{
		``, `[]`, `{"redirect_uris": "app://x"}`, `{"grant_types": ["password"]}`, "{\"client_name\": \"\xff\"}",
		`{"redirect_uris": ["app://x"], "client_name": "` + strings.Repeat("x", oauth.MaxMetadataBytes) + `"}`,
	} {
		refused(body, oauth.InvalidClientMetadata)
	}
	same(t, "clients", s.count("oauth_clients"), 1)
}

func TestRegistrationIsLimitedToFiveAMinuteWithABurstOfTen(t *testing.T) {
	s := newScene(t, webtest.Options{})
	const body = `{"redirect_uris": ["app://x"]}`
	looping := s.From("192.0.2.1")
	for range 10 {
		register(looping, body).HasStatus(201)
	}
	refusal := register(looping, body).HasStatus(429).HasHeader("Retry-After", "12")
	same(t, "the body", strings.TrimSpace(string(refusal.Body)), `{"error":"temporarily_unavailable"}`)
	register(s.From("192.0.2.2"), body).HasStatus(201)
	s.Clock.Advance(12 * time.Second)
	must(t, s.OAuth.Prune(t.Context()))
	register(looping, body).HasStatus(201)
	register(looping, body).HasStatus(429)
}

func TestOnlyClientsThatWereNeverApprovedArePruned(t *testing.T) {
	s := newScene(t, webtest.Options{NoLoops: true})
	idle := s.Register("idle")
	s.code()
	s.Clock.Advance(31 * 24 * time.Hour)
	must(t, s.OAuth.Prune(t.Context()))
	same(t, "grants that were never collected", s.count("oauth_grants"), 0)
	idle.Refresh("x").HasStatus(401).Has("error", oauth.InvalidClient)
	s.works(s.connect())
}
