//go:build browser

package browsertest_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

// applicable lists the scenarios that a server with its own tools can pass.
// docs/mcp.md says why each of the others cannot.
var applicable = map[string][]string{
	"2025-11-25": {"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"},
	"2026-07-28": {
		"server-stateless", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection", "caching",
		"sep-2164-resource-not-found", "http-header-validation", "server-sse-multiple-streams",
	},
}

// needFixtures lists the checks in those scenarios that call a tool of the suite's own example server.
var needFixtures = []string{
	"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400",
	"sep-2575-http-server-no-independent-requests-on-stream", "sep-2575-server-no-log-without-loglevel",
}

type verdict struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Message string `json:"errorMessage"`
}

func conformance(t *testing.T, results, revision string, args ...string) *exec.Cmd {
	return node(t, slices.Concat([]string{"--import", "./node20.mjs", "node_modules/@modelcontextprotocol/conformance/dist/index.js"},
		args, []string{"--spec-version", revision, "--output-dir", results})...)
}

// passed reads the suite's reports, since its exit status overlooks warnings and skips.
func passed(t *testing.T, results string, scenarios ...string) {
	t.Helper()
	reports, err := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	must(t, err)
	for _, scenario := range scenarios {
		named := regexp.MustCompile(`^(server-|authorization-server-)?` + scenario + `-\d{4}-`)
		i := slices.IndexFunc(reports, func(path string) bool { return named.MatchString(filepath.Base(filepath.Dir(path))) })
		if i < 0 {
			t.Fatalf("%s has no report among %v", scenario, reports)
		}
		report, err := os.ReadFile(reports[i])
		must(t, err)
		var checks []verdict
		must(t, json.Unmarshal(report, &checks))
		successes := 0
		for _, check := range checks {
			switch check.Status {
			case "SUCCESS":
				successes++
			case "FAILURE", "WARNING":
				if !slices.Contains(needFixtures, check.ID) {
					t.Errorf("%s: %+v", scenario, check)
				}
			default:
				t.Logf("%s: %+v", scenario, check)
			}
		}
		t.Logf("%s: %d of %d checks passed", scenario, successes, len(checks))
		if successes == 0 {
			t.Errorf("%s checked nothing", scenario)
		}
	}
}

func TestConformanceOfTheServer(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	credential := s.Workspace().Unlimited().Agent("subject", core.DefaultGrantScopes...).Credential
	target, err := url.Parse(s.URL)
	must(t, err)
	// The suite cannot send a credential, so a proxy adds one and changes nothing else.
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+credential)
	}})
	t.Cleanup(proxy.Close)

	for revision, scenarios := range applicable {
		t.Run(revision, func(t *testing.T) {
			// One run of every scenario is quicker than a start of Node.js for each that applies.
			results := t.TempDir()
			suite := conformance(t, results, revision, "server", "--url", proxy.URL+"/mcp", "--suite", "all")
			// It exits with 1, for the scenarios that need fixtures.
			if out, err := suite.Output(); !strings.Contains(string(out), "SUMMARY") {
				t.Fatalf("the suite ended early (%v), after:\n%s", err, out)
			}
			passed(t, results, scenarios...)
		})
	}
}

func TestConformanceOfTheAuthorizationServer(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	b := browsertest.OpenAs(t, s.Workspace().Owner())
	client := s.Do(webtest.Request{
		Method: http.MethodPost, Path: "/oauth/register",
		Body: `{"client_name":"Conformance","redirect_uris":["http://127.0.0.1/callback"],"token_endpoint_auth_method":"none"}`,
	}).HasStatus(http.StatusCreated).String("client_id")

	for revision := range applicable {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		_, port, _ := strings.Cut(free.Addr().String(), ":")
		must(t, free.Close())

		results := t.TempDir()
		lines := follow(t, conformance(t, results, revision, "authorization", "--url", s.URL, "--client-id", client, "--port", port))
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), s.URL+"/oauth/authorize?") {
				b.Go(lines.Text()).Click("Approve")
			}
		}
		passed(t, results, "authorization-server-metadata-endpoint", "authorization-code-grant")
	}
}
