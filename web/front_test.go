package web_test

import (
	"net/http"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func fetch(e webtest.Endpoint, path string) webtest.Response {
	return e.Do(webtest.Request{Method: http.MethodGet, Path: path})
}

func TestHealthAndReadiness(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	fetch(s.Endpoint, "/readyz").HasStatus(200).Has("status", "ready")
	s.Core.Drain()
	fetch(s.Endpoint, "/readyz").Refused(core.Unavailable).HasHeader("Retry-After", "1")
	fetch(s.Endpoint, "/healthz").HasStatus(200).Has("status", "ok")
	s.Do(webtest.Request{Method: http.MethodPost, Path: "/healthz"}).Refused(core.MethodNotAllowed)
}

func TestEveryResponseHasItsOwnIDAndSecurityHeaders(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	seen := map[core.ID]bool{}
	for _, path := range []string{"/healthz", "/openapi.json", "/v1/whoami", "/mcp", "/v1/nothing", "/.well-known/nothing"} {
		response := s.Do(webtest.Request{Method: http.MethodGet, Path: path, Header: http.Header{"X-Request-Id": {"mine"}}}).
			HasHeader("X-Content-Type-Options", "nosniff").HasHeader("Referrer-Policy", "same-origin").
			HasHeader("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'").HasHeader("Strict-Transport-Security", "")
		id, err := core.ParseID(response.Header.Get("X-Request-Id"))
		if err != nil || seen[id] {
			t.Errorf("%s has the id %q", path, response.Header.Get("X-Request-Id"))
		}
		seen[id] = true
	}
}

func TestUnknownWellKnownPathsAreAPlain404(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	for _, path := range []string{"/.well-known", "/.well-known/", "/.well-known/openid-configuration"} {
		fetch(s.Endpoint, path).HasStatus(404).HasHeader("Content-Type", "text/plain; charset=utf-8")
	}
}

func TestClientAddress(t *testing.T) {
	t.Parallel()
	const warning = "ignoring forwarding headers"
	addressOf := func(s *webtest.Server, forwardedFor, want string) {
		t.Helper()
		id := fetch(s.From(forwardedFor), "/healthz").Header.Get("X-Request-Id")
		if line := requestLine(t, s, id); !strings.Contains(line, " address="+want+" ") {
			t.Errorf("forwarded for %q, want %s in: %s", forwardedFor, want, line)
		}
	}

	behindProxy := webtest.Start(t, webtest.Options{TrustLoopback: true})
	for forwardedFor, want := range map[string]string{
		"": "127.0.0.1", "nonsense": "127.0.0.1", "192.0.2.1": "192.0.2.1", "::ffff:192.0.2.1": "192.0.2.1",
		"198.51.100.9, 192.0.2.1, 127.0.0.1": "192.0.2.1", "[2001:db8::1]:443": "2001:db8::1",
	} {
		addressOf(behindProxy, forwardedFor, want)
	}
	direct := webtest.Start(t, webtest.Options{})
	addressOf(direct, "192.0.2.1", "127.0.0.1")
	addressOf(direct, "192.0.2.2", "127.0.0.1")
	if strings.Count(direct.Logs(), warning) != 1 || strings.Contains(behindProxy.Logs(), warning) {
		t.Error("want one warning, and only from the server that trusts no proxy")
	}
}

func TestTheRequestLogShowsNoSecret(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	admin := s.Workspace().Admin
	response := admin.Do("GET", "/v1/credentials/"+admin.Credential+"?token="+admin.Credential, admin.Credential)
	line := requestLine(t, s, response.Header.Get("X-Request-Id"))
	if !strings.Contains(line, "route=/v1/credentials/{credential_id} status=400") {
		t.Errorf("the log has: %s", line)
	}
	if secret := strings.TrimPrefix(admin.Credential, "pmq_"); strings.Contains(s.Logs()+string(response.Body), secret) {
		t.Error("the log or the refusal shows the credential")
	}
}

// requestLine waits for a request's line, which is logged after its answer.
func requestLine(t *testing.T, s *webtest.Server, id string) (line string) {
	t.Helper()
	webtest.Eventually(t, "the request is logged", func() (found bool) {
		_, line, found = strings.Cut(s.Logs(), "msg=request request_id="+id)
		return found
	})
	line, _, _ = strings.Cut(line, "\n")
	return line
}
