package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/web/webtest"
)

const (
	resourceDocument = "/.well-known/oauth-protected-resource"
	serverDocument   = "/.well-known/oauth-authorization-server"
	issAdvertised    = "authorization_response_iss_parameter_supported"
)

func TestTheChallengeLeadsToEveryEndpoint(t *testing.T) {
	s := newScene(t, webtest.Options{})
	scopes := strings.Fields("send validate get_pending ack nack list_recipients list_templates get_template " +
		"get_policies acknowledge_policies write_session_state discover_resources claim")
	s.get("/mcp").HasStatus(401).HasHeader("WWW-Authenticate",
		`Bearer resource_metadata="`+s.URL+resourceDocument+`", scope="`+strings.Join(scopes, " ")+`"`)
	for _, path := range []string{resourceDocument, resourceDocument + "/mcp"} {
		s.get(path).Has("resource", s.URL+"/mcp").Has("authorization_servers", []string{s.URL}).Has("scopes_supported", scopes)
	}
	server := s.get(serverDocument).Has("issuer", s.URL).Has("scopes_supported", scopes).Has(issAdvertised, true).
		Has("code_challenge_methods_supported", []string{"S256"}).Has("client_id_metadata_document_supported", true).
		Has("token_endpoint_auth_methods_supported", []string{"none", "client_secret_post", "client_secret_basic"})
	for name, path := range map[string]string{
		"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke", "device_authorization": "device_authorization",
	} {
		server.Has(name+"_endpoint", s.URL+"/oauth/"+path)
	}
	for _, path := range []string{"/.well-known/openid-configuration", resourceDocument + "/other", serverDocument + "/other"} {
		s.get(path).HasStatus(404).HasHeader("Content-Type", "text/plain; charset=utf-8")
	}
	s.get("/oauth/token").HasStatus(405).HasHeader("Allow", "POST").Has("error", oauth.InvalidRequest)

	// A client compares the resource with the URL that its user typed.
	local := strings.Replace(s.URL, "127.0.0.1", "localhost", 1)
	s.Do(webtest.Request{Method: http.MethodGet, Path: resourceDocument, Header: http.Header{"Host": {strings.TrimPrefix(local, "http://")}}}).
		Has("resource", local+"/mcp")
}

func TestBrowserClientsPassCORS(t *testing.T) {
	s := newScene(t, webtest.Options{})
	call := func(method, path, origin string) webtest.Response {
		return s.Do(webtest.Request{Method: method, Path: path, Header: http.Header{"Origin": {origin}}})
	}
	const inspector = "http://localhost:6274"
	for path, allowed := range map[string]string{
		resourceDocument: "*", serverDocument: "*", "/oauth/register": "*", "/oauth/token": "*", "/oauth/revoke": "*", "/mcp": inspector,
	} {
		preflight := call(http.MethodOptions, path, inspector).HasStatus(204).
			HasHeader("Access-Control-Allow-Origin", allowed).HasHeader("Access-Control-Allow-Credentials", "")
		for _, name := range []string{"Authorization", "Content-Type", "MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"} {
			same(t, path+" allows "+name, strings.Contains(preflight.Header.Get("Access-Control-Allow-Headers"), name), true)
		}
		refusal := call(http.MethodPost, path, inspector).HasHeader("Access-Control-Allow-Origin", allowed)
		same(t, path+" exposes the challenge", strings.Contains(refusal.Header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate"), true)
	}
	for _, hosted := range []string{"https://claude.ai", "https://claude.com", "https://chatgpt.com", s.URL} {
		call(http.MethodPost, "/mcp", hosted).HasStatus(401).HasHeader("Access-Control-Allow-Origin", hosted).HasHeader("Vary", "Origin")
	}
	call(http.MethodOptions, "/mcp", "https://other.example").Refused(core.Forbidden).HasHeader("Access-Control-Allow-Origin", "")
}

func TestBehindAProxyOnlyThePublicURLIsNamed(t *testing.T) {
	const public = "https://mq.example.com"
	s := newScene(t, webtest.Options{PublicURL: &url.URL{Scheme: "https", Host: "mq.example.com"}})
	for _, host := range []string{"mq.example.com", "127.0.0.1:8080", "other.example"} {
		header := http.Header{"Host": {host}, "X-Forwarded-Host": {"other.example"}, "X-Forwarded-Proto": {"http"}}
		s.Do(webtest.Request{Method: http.MethodGet, Path: resourceDocument, Header: header}).Has("resource", public+"/mcp")
		s.Do(webtest.Request{Method: http.MethodGet, Path: serverDocument, Header: header}).Has("token_endpoint", public+"/oauth/token")
	}
	challenge := s.Do(webtest.Request{Method: http.MethodPost, Path: "/mcp", Header: http.Header{"Host": {"mq.example.com"}, "Origin": {public}}})
	same(t, "the challenge is public", strings.Contains(challenge.HasStatus(401).Header.Get("WWW-Authenticate"), public+resourceDocument), true)

	answer := s.team.Approve(with(s.client.Query(), "resource", "HTTPS://MQ.example.com:443/mcp/"), s.consent).Query()
	same(t, "iss", answer.Get("iss"), public)
	form := s.client.CodeForm(answer.Get("code"))
	s.client.Post("/oauth/token", with(form, "resource", s.URL+"/mcp")).Has("error", oauth.InvalidTarget)
	s.works(s.Holding(s.client, s.client.Post("/oauth/token", with(form, "resource", public))))
}

func TestOneSwitchStopsBothSendingAndAdvertisingIss(t *testing.T) {
	s := newScene(t, webtest.Options{OAuth: oauth.Config{OmitIssuer: true}})
	same(t, "advertised", s.get(serverDocument).OK().Find(issAdvertised) != nil, false)
	for _, query := range []url.Values{s.client.Query(), with(s.client.Query(), "code_challenge")} {
		same(t, "sent", s.team.Approve(query, s.consent).Query().Has("iss"), false)
	}
}
