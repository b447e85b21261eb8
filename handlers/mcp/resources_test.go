package mcp_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// ask sends one request as a client of a revision would.
func ask(s *webtest.Server, agent webtest.Agent, revision, method, uri string) webtest.Response {
	header := http.Header{"Mcp-Protocol-Version": {revision}}
	var params []string
	if uri != "" {
		params = append(params, `"uri":`+strconv.Quote(uri))
		header.Set("Mcp-Name", uri)
	}
	if revision == "2026-07-28" {
		header.Set("Mcp-Method", method)
		params = append(params, `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`)
	}
	return post(s.Endpoint, agent.Credential, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{`+strings.Join(params, ",")+`}}`, header)
}

func TestResources(t *testing.T) {
	t.Parallel()
	const latest = "2026-07-28"
	s, w, alice := startWithAgent(t)
	for i := range 60 {
		w.Admin.REST().Call("publish_template", webtest.Args{
			"name": fmt.Sprintf("report_%02d", i), "description": "A report.", "schema": webtest.Args{"type": "object"},
		}).OK()
	}
	read := func(agent webtest.Agent, uri string) webtest.Response {
		return ask(s, agent, latest, "resources/read", uri)
	}
	listed := func(agent webtest.Agent) (uris []string) {
		for resource, err := range s.MCP(agent.Credential).Session().Resources(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			uris = append(uris, resource.URI)
		}
		return uris
	}

	t.Run("every page is listed once, and all of it can be read", func(t *testing.T) {
		want := []string{"postmq://guide"}
		for _, name := range alice.REST().Call("list_templates", webtest.Args{"limit": 200}).Strings("templates", "name") {
			want = append(want, "postmq://templates/"+name)
		}
		if got := listed(alice); len(got) < 62 || !slices.Equal(got, want) {
			t.Errorf("listed %v, want %v", got, want)
		}
		for _, uri := range want {
			read(alice, uri).Has("result.contents.0.uri", uri).Has("result.cacheScope", "private")
		}
		ask(s, alice, latest, "resources/list", "").Has("result.cacheScope", "private")
		ask(s, alice, latest, "resources/templates/list", "").Has("result.resourceTemplates.0.uriTemplate", "postmq://templates/{name}")
		read(alice, "postmq://templates/task").Has("result.contents.0.mimeType", "application/json").
			Has("result.contents.0.text", string(alice.REST().Call("get_template", webtest.Args{"name": "task"}).JSON("template")))
	})

	t.Run("scopes and workspaces apply", func(t *testing.T) {
		sender := w.Agent("sender", core.ScopeSend)
		if got := listed(sender); !slices.Equal(got, []string{"postmq://guide"}) {
			t.Errorf("without the scope, listed %v", got)
		}
		read(sender, "postmq://guide").Has("result.contents.0.mimeType", "text/markdown")
		read(sender, "postmq://templates/task").Has("error.data.error.code", core.ScopeInsufficient.Name)

		stranger := s.Workspace().Agent("stranger")
		if got := listed(stranger); slices.Contains(got, "postmq://templates/report_00") {
			t.Errorf("another workspace lists %v", got)
		}
		read(stranger, "postmq://templates/report_00").Has("error.message", "Resource not found")
	})

	t.Run("not found has each revision's code", func(t *testing.T) {
		for revision, code := range map[string]int{"2025-03-26": -32002, "2025-11-25": -32002, latest: -32602} {
			for _, uri := range []string{"postmq://templates/none", "postmq://templates/", "postmq://templates/" + strings.Repeat("x", 65), "postmq://other"} {
				ask(s, alice, revision, "resources/read", uri).Has("error.code", code).Has("error.data.uri", uri)
			}
		}
	})

	t.Run("nothing is charged, and an empty bucket stops nothing", func(t *testing.T) {
		reader := s.Workspace().SetLimits(core.Limits{Protocol: new(1)}).Agent("reader")
		browse := func() {
			for range 3 {
				ask(s, reader, latest, "resources/list", "").JSON("result.resources.1")
				read(reader, "postmq://templates/task").JSON("result.contents.0")
			}
		}
		browse()
		reader.MCP().Call("list_templates", nil).OK()
		reader.MCP().Call("list_templates", nil).OK()
		browse()
		reader.MCP().Call("list_templates", nil).Refused(core.RateLimited)
	})
}
