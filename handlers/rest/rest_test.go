package rest_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web"
	"postmq/web/webtest"
)

func startWithAgent(t testing.TB) (*webtest.Server, *webtest.Workspace, webtest.Agent) {
	t.Helper()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	return s, w, w.Agent("alice")
}

func operation[Out any](name string, run func() (Out, error)) core.Operation {
	return core.Declare(core.Op[core.None, Out]{
		Spec: core.Spec{Name: name, Summary: name, Route: "GET /v1/" + name, Access: core.Access{AnyCredential: true}},
		Run:  func(context.Context, *core.Call, core.None) (Out, error) { return run() },
	})
}

// site serves the given operations beside the real ones.
func site(t *testing.T, s *webtest.Server, operations ...core.Operation) webtest.Endpoint {
	t.Helper()
	handler, err := web.NewFor(s.Catalog, append(s.Operations(), operations...), web.Config{PublicURL: &url.URL{Scheme: "http", Host: "localhost"}})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return webtest.At(t, server.URL)
}

// rawHead writes a request byte for byte, and returns the response's head.
func rawHead(t *testing.T, s *webtest.Server, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = io.WriteString(conn, request)
	var head strings.Builder
	for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != ""; {
		head.WriteString(lines.Text() + "\n")
	}
	return head.String()
}

func hasRateHeaders(t *testing.T, r webtest.Response) {
	t.Helper()
	for _, name := range []string{"Limit-Credential", "Remaining-Credential", "Limit-Workspace", "Remaining-Workspace", "Reset"} {
		if r.Header.Get("X-RateLimit-"+name) == "" {
			t.Errorf("a %d lacks X-RateLimit-%s", r.Status, name)
		}
	}
}

func TestHeadersAreSpeltAsSpecified(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	head := rawHead(t, s, "GET /v1/whoami HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "+alice.Credential+"\r\n\r\n") +
		rawHead(t, s, "GET /v1/whoami HTTP/1.1\r\nHost: localhost\r\n\r\n")
	for _, line := range []string{
		`X-RateLimit-Limit-Credential: 300`, `X-RateLimit-Remaining-Credential: 599`,
		`X-RateLimit-Limit-Workspace: 1000`, `X-RateLimit-Remaining-Workspace: 1999`,
		`X-RateLimit-Reset: \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.200Z`, `Cache-Control: no-store`, `WWW-Authenticate: Bearer`,
	} {
		if !regexp.MustCompile(`(?m)^` + line + `$`).MatchString(head) {
			t.Errorf("no line %s in:\n%s", line, head)
		}
	}
}

func TestRefusalsBeforeAnyOperationCarryRateHeaders(t *testing.T) {
	t.Parallel()
	_, w, alice := startWithAgent(t)
	hasRateHeaders(t, alice.Do("GET", "/v1/nothing", "").Refused(core.NotFound))
	hasRateHeaders(t, alice.Do("GET", "/v1", "").Refused(core.NotFound))
	hasRateHeaders(t, alice.Do("DELETE", "/v1/messages", "").Refused(core.MethodNotAllowed).HasHeader("Allow", "GET, HEAD, POST"))
	hasRateHeaders(t, alice.Do("GET", "/v1/messages/batch", "").Refused(core.MethodNotAllowed).HasHeader("Allow", "POST"))
	w.Admin.REST().Call("freeze_ai_account", webtest.Args{"ai_account_id": alice.AccountID}).OK()
	hasRateHeaders(t, alice.Do("GET", "/v1/whoami", "").Refused(core.Frozen).HasHeader("X-RateLimit-Remaining-Workspace", "1999"))
}

type unprintable struct{}

func (unprintable) MarshalJSON() ([]byte, error) { panic("hidden cause") }

func TestAFailureHidesItsCauseAndCarriesRateHeaders(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	alice = alice.At(site(t, s,
		operation("error", func() (core.None, error) { return core.None{}, errors.New("hidden cause") }),
		operation("in-run", func() (core.None, error) { panic("hidden cause") }),
		operation("after-run", func() (unprintable, error) { return unprintable{}, nil }),
	))
	for _, path := range []string{"/v1/error", "/v1/in-run", "/v1/after-run"} {
		failed := alice.Do("GET", path, "").Refused(core.Internal)
		hasRateHeaders(t, failed.HasHeader("X-Request-Id", failed.String("request_id")))
		logged := regexp.MustCompile(failed.String("request_id") + `.*hidden cause`)
		if strings.Contains(string(failed.Body), "hidden cause") || !logged.MatchString(s.Logs()) {
			t.Errorf("%s must log its cause and not show it: %s", path, failed.Body)
		}
	}
}

func TestEnrollFirstChallenge(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	e := site(t, s, operation("mint", func() (core.None, error) {
		return core.None{}, &core.Error{Code: core.StepUpRequired, Details: &core.Details{Reason: core.ReasonEnrollMFA}}
	}))
	alice.At(e).Do("GET", "/v1/mint", "").Refused(core.StepUpRequired).HasHeader("WWW-Authenticate", "PostMQ-StepUp enroll-first")
}

func TestNoPathRedirects(t *testing.T) {
	t.Parallel()
	_, _, alice := startWithAgent(t)
	for _, path := range []string{"/v1/whoami/", "//v1/whoami", "/v1//whoami//", "/v1/./whoami", "/v1/x/../whoami"} {
		alice.Do("GET", path, "").HasStatus(200).Has("ai_account.friendly_name", "alice")
	}
	for _, path := range []string{"/v1/", "/v1/x/..", "/v1/messages/..%2Fwhoami", "/v1/messages/%2e%2e/whoami", "/v1/messages/%ff/"} {
		alice.Do("GET", path, "").Refused(core.NotFound)
	}
}

func TestBearerAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	for form, status := range map[string]int{"bearer %s": 200, "BEARER   %s ": 200, "Bearer\t%s": 200, "%s": 401, "Basic %s": 401, "Bearer%s": 401} {
		header := http.Header{"Authorization": {fmt.Sprintf(form, alice.Credential)}}
		s.Do(webtest.Request{Method: "GET", Path: "/v1/whoami", Header: header}).HasStatus(status)
	}
}

func TestFieldsComeFromHeadersAndTheQuery(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	// The type is what curl -d sends.
	header := http.Header{"Idempotency-Key": {"one"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	send := webtest.Request{Method: "POST", Path: "/v1/messages", Credential: alice.Credential, Header: header, Body: `{"to":"alice","payload":{}}`}
	s.Do(send).HasStatus(201).Has("replayed", false)
	s.Do(send).HasStatus(200).Has("replayed", true)
	s.Do(webtest.Request{Method: "GET", Path: "/v1/whoami", Credential: alice.Credential, Header: header}).HasStatus(200)

	alice.Do("POST", "/v1/messages/get-pending?max_messages=1", "").JSON("messages.0")
	for query, field := range map[string]string{"limt=1": "limt", "limit=x": "limit", "limit=1&limit=2": "limit", "limit=%zz": "query"} {
		alice.Do("GET", "/v1/messages?"+query, "").Refused(core.MalformedRequest).Has("error.details.field", field)
	}
}

func TestABodyIsNotAwaitedFromACallerWhoWillBeRefused(t *testing.T) {
	t.Parallel()
	s, w, alice := startWithAgent(t)
	for _, c := range []struct {
		agent          webtest.Agent
		length, status int
	}{{alice, core.MaxRequestBytes + 1, 413}, {w.Admin, core.MaxRequestBytes, 403}, {alice, 2, 100}} {
		head := rawHead(t, s, fmt.Sprintf("POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
			"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", c.agent.Credential, c.length))
		if !strings.HasPrefix(head, fmt.Sprint("HTTP/1.1 ", c.status)) {
			t.Errorf("want %d, got %s", c.status, head)
		}
	}
}

func TestAChunkedBodyIsBounded(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	for size, status := range map[int]int{core.MaxRequestBytes: 200, core.MaxRequestBytes + 1: 413} {
		head := rawHead(t, s, fmt.Sprintf("POST /v1/messages/get-pending HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
			"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", alice.Credential, size, strings.Repeat(" ", size)))
		if !strings.HasPrefix(head, fmt.Sprint("HTTP/1.1 ", status)) {
			t.Errorf("want %d for %d bytes, got %s", status, size, head)
		}
	}
}
