package mcp_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"postmq/core"
	"postmq/web/webtest"
)

func TestToolsSuitEveryClient(t *testing.T) {
	t.Parallel()
	s, w, alice := startWithAgent(t)
	// Copilot takes 128 tools from all of its servers together.
	byDefault := post(s.Endpoint, w.Agent("approved", core.DefaultGrantScopes...).Credential, listTools)
	names := byDefault.Strings("result.tools", "name")
	t.Logf("the default scopes list %d tools in %d bytes", len(names), len(byDefault.Body))
	if len(names) < 10 || len(names) > 100 || !slices.IsSorted(names) {
		t.Errorf("want 10 to 100 tools in a stable order, got %v", names)
	}

	// Alice holds every operational scope, and so is shown those tools and more.
	goodName := regexp.MustCompile(`^[a-z_]{1,30}$`)
	tools := post(s.Endpoint, alice.Credential, listTools).Items("result.tools")
	if len(tools) < len(names) {
		t.Fatalf("only %d tools are listed", len(tools))
	}
	for _, tool := range tools {
		name, description := tool.String("name"), tool.String("description")
		if !goodName.MatchString(name) || description == "" || len(description) > 2048 {
			t.Errorf("the tool %q has a description of %d bytes", name, len(description))
		}
		// Clients hold a refusal to the output schema too, and then hide its text.
		if tool.Find("outputSchema") != nil {
			t.Errorf("%s has an output schema", name)
		}
		schema := webtest.Get[*jsonschema.Schema](tool, "inputSchema")
		if _, err := schema.Resolve(nil); err != nil || schema.Type != "object" {
			t.Errorf("%s does not take an object by a valid schema: %v", name, err)
		}
		checkFlat(t, name, schema)
	}
}

func checkFlat(t *testing.T, path string, s *jsonschema.Schema) {
	t.Helper()
	if s == nil || s.Type == "" || s.Ref != "" || s.Default != nil || s.AnyOf != nil || s.OneOf != nil || s.AllOf != nil {
		t.Errorf("%s has not exactly one inline type", path)
		return
	}
	if strings.HasSuffix(path, ".payload") && s.Type != "object" {
		t.Errorf("%s is declared as %s", path, s.Type)
	}
	for _, name := range s.Required {
		if s.Properties[name] == nil {
			t.Errorf("%s requires %s, which it does not declare", path, name)
		}
	}
	for name, property := range s.Properties {
		checkFlat(t, path+"."+name, property)
	}
	if s.Type == "array" {
		checkFlat(t, path+"[]", s.Items)
	}
}

func TestMessagingToolsAreSmall(t *testing.T) {
	t.Parallel()
	s, w, _ := startWithAgent(t)
	agent := w.Agent("messenger", core.ScopeSend, core.ScopeValidate, core.ScopeGetPending, core.ScopeAck, core.ScopeNack,
		core.ScopeListRecipients, core.ScopeListTemplates, core.ScopeGetTemplate)
	forAnyone := post(s.Endpoint, w.Agent("idle", core.ScopeGetPolicies).Credential, listTools).Strings("result.tools", "name")
	size := 0
	for _, tool := range post(s.Endpoint, agent.Credential, listTools).Items("result.tools") {
		if !slices.Contains(forAnyone, tool.String("name")) {
			size += len(tool.Body)
		}
	}
	t.Logf("the messaging tools take %d bytes", size)
	if size == 0 || size > 8000 {
		t.Error("want them under 8000")
	}
}

func TestToolsAreListedByScope(t *testing.T) {
	t.Parallel()
	s, w, _ := startWithAgent(t)
	listed := func(agent webtest.Agent) []string {
		return post(s.Endpoint, agent.Credential, listTools).Strings("result.tools", "name")
	}
	openToAllAnd := func(name string) []string {
		return slices.Sorted(slices.Values([]string{
			name, "whoami", "list_projects", "get_briefing", "list_build_sessions", "get_build_session", "get_usage_summary",
			"list_decision_log", "query_decisions", "get_decision", "list_backlog_items", "get_backlog_item",
			"count_backlog_items_by_status", "query_lessons", "get_lesson", "list_rules", "get_rule", "query_applicable_rules",
			"list_advisories", "mark_advisory_reported",
		}))
	}
	if diff := cmp.Diff(openToAllAnd("nack"), listed(w.Agent("nacker", core.ScopeNack))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(openToAllAnd("browse_audit_log"), listed(w.Admin)); diff != "" {
		t.Error(diff)
	}
}

func TestArgumentsAsClientsSendThem(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	post(s.Endpoint, alice.Credential, toolCall("get_pending", `null`)).Has("result.structuredContent.messages", []string{})

	const payload = `{"n":9007199254740993,"s":"\u0000😀","count":"1"}`
	client := alice.MCP()
	for _, given := range []any{json.RawMessage(payload), payload} {
		client.Call("send", webtest.Args{
			"to": "alice", "payload": given, "wait_for_previous": true,
			"delay_seconds": "0", "ttl_seconds": "", "subject": nil, "in_reply_to": "", "priority": "",
		}).OK()
	}
	first := post(s.Endpoint, alice.Credential, toolCall("get_pending", `{"max_messages":"2","lease_seconds":60.0,"ack":""}`))
	messages := first.Items("result.structuredContent.messages")
	if len(messages) != 2 {
		t.Fatalf("want two messages, got %s", first.Body)
	}
	messages[1].Has("payload", core.JSON(payload))
	m := messages[0].Has("payload", core.JSON(payload))
	client.Call("ack_batch", webtest.Args{"ack": `[{"message_id":"` + m.String("message_id") + `","lease_id":"` + m.String("lease_id") + `"}]`}).
		OK().Has("acked", []string{m.String("message_id")})
}
