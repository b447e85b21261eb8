package journal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

const stamp = `, "kit_version": "1.15.0", "install_id": "0a1b2c3d-0000-0000-0000-0123456789ab", "components": "usage-reporter:1.5.0,wake:1.0.0",
	"install_route": "plugin", "origin_hash": "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
	"partial": false, "project_hint": "caf\u00e9"`

// report is the reporter's body. windowEnd is JSON, and more is further members.
func report(session, idField, windowEnd string, output int, more string) string {
	return fmt.Sprintf(`{"build_session_id": %q, %q: "sess_0b0e7c1e", "input_tokens": 5000000000,
		"cache_write_5m_tokens": 1, "cache_write_1h_tokens": 2, "cache_read_tokens": 3, "output_tokens": %d,
		"turns": 0, "sidechain_turns": 0, "models": [], "agent": "claude-code", "reporter_version": "1.5.0",
		"window_start": null, "window_end": %s%s}`, session, idField, output, windowEnd, more)
}

func TestTheReportersMCPExchange(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	for _, reporter := range []struct{ version, idField, stamp string }{{"1.0.0", "claude_session_id", ""}, {"1.5.0", "client_session_id", stamp}} {
		header := http.Header{"Accept": {"application/json, text/event-stream"}, "User-Agent": {"Python-urllib/3.11"}}
		post := func(body string) webtest.Response {
			return d.server.Do(webtest.Request{Method: "POST", Path: "/mcp", Credential: d.agent.Credential, Header: header.Clone(), Body: body}).OK()
		}
		hello := post(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18",
			"capabilities": {}, "clientInfo": {"name": "postmq-usage-reporter", "version": "` + reporter.version + `"}}}`)
		if session := hello.Header.Get("Mcp-Session-Id"); session != "" {
			header.Set("Mcp-Session-Id", session)
		}
		if reporter.version != "1.0.0" {
			header.Set("MCP-Protocol-Version", hello.String("result.protocolVersion"))
		}
		post(`{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
		call := func(arguments string) webtest.Response {
			return post(`{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "record_build_session_usage", "arguments": ` + arguments + `}}`)
		}
		session := d.start(reporter.version)
		reply := call(report(session, reporter.idField, "null", 4, reporter.stamp)).Has("id", 2).
			Has("result.structuredContent.created", true).Has("result.structuredContent.applied", true)
		if body := string(reply.Body); strings.Contains(body, `"error"`) || strings.Contains(body, `"isError":true`) {
			t.Errorf("reporter %s would read a failure in %s", reporter.version, body)
		}
		refusal := call(report(session, reporter.idField, "null", 4, `, "partial": "no"`)).Has("result.isError", true).String("result.content.0.text")
		if !strings.Contains(refusal[:min(200, len(refusal))], core.MalformedRequest.Name) {
			t.Errorf("reporter %s would not see the code in %s", reporter.version, refusal)
		}
	}
}

func TestUsageReplacesUnlessOutOfOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	session := d.start("main")
	d.Call("end_build_session", args{"build_session_id": session}).OK()
	machine := d.workspace.Agent("machine", core.ScopeWriteSessionState)
	stored := 0
	for i, step := range []struct {
		idField, windowEnd string
		applied            bool
	}{
		{"client_session_id", `"2026-05-01T10:00:00.5Z"`, true},
		{"claude_session_id", `"2026-05-01T10:00:00Z"`, false},
		{"client_session_id", `"2026-05-01T12:00:00.500000+02:00"`, true},
		{"client_session_id", `null`, true},
		{"claude_session_id", `"2026-04-01T00:00:00Z"`, true},
	} {
		machine.Do("POST", "/v1/usage", report(session, step.idField, step.windowEnd, i+1, stamp)).OK().Has("created", i == 0).Has("applied", step.applied)
		if step.applied {
			stored = i + 1
		}
		d.Call("get_usage_summary", nil).Has("total.output_tokens", stored).Has("total.input_tokens", 5_000_000_000)
	}
	d.malformed("record_build_session_usage", args{"build_session_id": session}, "client_session_id")
	d.malformed("record_build_session_usage", args{"build_session_id": session, "client_session_id": "a", "claude_session_id": "b"}, "claude_session_id")
	d.malformed("record_build_session_usage", args{"build_session_id": session, "client_session_id": "a", "turns": -1}, "turns")

	other := d.add("start_build_session", "build_session", args{"computer": "desk", "branch": "main", "project_id": d.workspace.Project("other")})
	d.Call("record_build_session_usage", args{
		"build_session_id": other, "client_session_id": "sess_0b0e7c1e", "output_tokens": 10,
		"agent": "codex", "models": []string{"b", "a"}, "window_end": "2026-04-02T23:59:59Z",
	}).Has("created", true)
	for by, want := range map[string]string{"day": "2026-04-02", "agent": "codex", "model": "a + b", "project": "other"} {
		d.Call("get_usage_summary", args{"group_by": by}).Has("total.output_tokens", 15).
			Has("groups.0.output_tokens", 5).Has("groups.1.key", want).Has("groups.1.output_tokens", 10)
	}
	d.Call("get_usage_summary", args{"group_by": "ai_account"}).Has("groups.0.key", "alice").Has("groups.0.output_tokens", 15)
	d.Call("get_usage_summary", args{"since": "2026-04-02T00:00:00Z"}).Has("total.output_tokens", 10)
	d.Call("get_usage_summary", args{"until": "2026-04-01T00:00:00Z"}).Has("total.output_tokens", 0).Has("groups", []string{})
}
