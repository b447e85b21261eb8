package access_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func TestConnectMakesAWorkingAgentOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Workspace().Owner().Get("/connect").Shows("Connect your first agent")
	form := s.admin.Get("/connect").Shows("Connect an agent", `value="agent"`, "extend_lease")
	fields := []string{"idempotency_key", s.value(form, "idempotency_key"), "friendly_name", " Agent ", "preset", "consumer"}
	shown := s.admin.Post("/connect", fields...).Shows("Waiting for the first call")
	id, plaintext := s.disclosed(shown)
	shown.Shows(
		"claude mcp add --transport http postmq '"+s.URL+"/mcp' --header 'Authorization: Bearer "+plaintext+"'",
		"[mcp_servers.postmq]\nurl = \""+s.URL+"/mcp\"\nhttp_headers = { Authorization = \"Bearer "+plaintext+"\" }",
		"export POSTMQ_API_URL='"+s.URL+"'\nexport POSTMQ_MCP_URL='"+s.URL+"/mcp'\nexport POSTMQ_CREDENTIAL='"+plaintext+"'",
		"curl -sS '"+s.URL+"/v1/whoami' -H 'Authorization: Bearer "+plaintext+"'")
	for _, root := range []string{"mcpServers", "servers"} {
		var config map[string]map[string]struct {
			URL     string
			Headers map[string]string
		}
		err := json.Unmarshal([]byte(s.find(shown, `>(\{\s+&#34;`+root+`[^<]+)<`)), &config)
		if server := config[root]["postmq"]; err != nil || server.URL != s.URL+"/mcp" || server.Headers["Authorization"] != "Bearer "+plaintext {
			t.Errorf("under %s: %+v, %v", root, config, err)
		}
	}

	agent := s.Client(core.ViaMCP, plaintext)
	agent.Call("get_pending", nil).OK()
	s.Client(core.ViaREST, plaintext).Call("send", webtest.Args{"to": "alice", "payload": 1}).Refused(core.ScopeInsufficient)
	s.awaits("/connect/"+id.String(), "agent is connected")

	s.admin.Post("/connect", fields...).RedirectsTo(connection(id)).Follow().Shows("shown only once").Lacks(plaintext)
	s.audited("ai_account.created")
	s.audited("credential.issued")
	s.admin.Get("/connect").Shows(`value="agent-2"`)
}

func TestARefusedConnectMakesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	key := s.key()
	post := func(name, preset string) webtest.Page {
		return s.admin.Post("/connect", "idempotency_key", key, "friendly_name", name, "preset", preset)
	}
	post("Alice", "sender").HasStatus(http.StatusConflict).Shows("already named", `value="Alice"`, `value="sender" checked`, key)
	post("two words", "sender").HasStatus(http.StatusBadRequest).Shows("Name may hold only")
	post("bob", "").HasStatus(http.StatusBadRequest).Shows("Choose what the credential may do")
	// The account is made before its credential is refused.
	s.admin.Post("/connect", "idempotency_key", key, "friendly_name", "bob", "preset", "custom", "scopes", "manage_credentials").
		HasStatus(http.StatusBadRequest).Shows("only an administrative credential")
	s.hasRows(0, "ai_accounts WHERE friendly_name = 'bob'")
	s.hasRows(0, "audit_events WHERE actor_id = $1 AND type LIKE 'ai_account.%'", s.admin.UserID)

	s.disclosed(post("bob", "sender"))
	again := post("carol", "sender").HasStatus(http.StatusConflict).Shows("has already made a credential", `value="carol"`)
	s.hasRows(0, "ai_accounts WHERE friendly_name = 'carol'")
	key = s.value(again, "idempotency_key")
	s.disclosed(post("carol", "sender"))
}

func TestAFormTooOldToBeRememberedMintsNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, key := range []string{"", core.NewID(s.Core.Now().Add(-2 * core.IdempotencyLifetime)).String()} {
		s.admin.Post("/connect", "idempotency_key", key, "friendly_name", "bob", "preset", "sender").HasStatus(http.StatusConflict).Shows("This form is old")
	}
	s.hasRows(0, "ai_accounts WHERE friendly_name = 'bob'")
}
