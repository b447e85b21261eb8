package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"postmq/core"
	"postmq/handlers/mcp"
	"postmq/web/webtest"
)

func TestEveryRevision(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			transport := &sdk.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: s.MCP(alice.Credential)}}
			session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
				Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			hello := session.InitializeResult()
			if hello.ProtocolVersion != revision || hello.Instructions == "" || len(hello.Instructions) > 2048 {
				t.Errorf("agreed on %s, with %d bytes of instructions", hello.ProtocolVersion, len(hello.Instructions))
			}
			if offered, _ := json.Marshal(hello.Capabilities); string(offered) != `{"prompts":{},"resources":{},"tools":{}}` {
				t.Errorf("capabilities are %s", offered)
			}
			list, err := session.ListTools(t.Context(), nil)
			if err != nil || len(list.Tools) == 0 || list.CacheScope != "private" {
				t.Fatalf("tools/list gave %+v, %v", list, err)
			}
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "whoami"})
			if err != nil || result.IsError || !strings.Contains(result.Content[0].(*sdk.TextContent).Text, `"alice"`) {
				t.Fatalf("whoami gave %+v, %v", result, err)
			}
		})
	}
}

func TestUsageReportersExchange(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	// Its first version never sends the header.
	for _, later := range []http.Header{{"Mcp-Protocol-Version": {"2025-06-18"}}, nil} {
		post(s.Endpoint, alice.Credential, initialize).HasStatus(200).Has("id", 1).Has("result.protocolVersion", "2025-06-18").
			HasHeader("Mcp-Session-Id", "").HasHeader("Content-Type", "application/json")
		post(s.Endpoint, alice.Credential, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, later).HasStatus(202)
		reply := post(s.Endpoint, alice.Credential, toolCall("whoami", `{}`), later).HasStatus(200).Has("id", 2).
			HasHeader("Cache-Control", "no-store").HasHeader("X-RateLimit-Limit-Credential", "")
		if reply.Find("error") != nil || reply.Find("result.structuredContent.error") != nil || reply.Find("result.isError") != nil {
			t.Errorf("a success has an error key: %s", reply.Body)
		}
		if reply.String("result.content.0.text") != string(reply.JSON("result.structuredContent")) {
			t.Errorf("the text and the structured content differ: %s", reply.Body)
		}

		refused := post(s.Endpoint, alice.Credential, toolCall("whoami", `{"kit_version":"1"}`), later).HasStatus(200).Has("result.isError", true)
		if at := strings.Index(refused.String("result.content.0.text"), core.MalformedRequest.Name); at < 0 || at > 150 || refused.Find("result.structuredContent") != nil {
			t.Errorf("the refusal is %s", refused.Body)
		}
	}
}

func TestListeningEndsAtOnce(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	post(s.Endpoint, alice.Credential, `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},"_meta":{
		"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},
		"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}}}}`,
		http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"subscriptions/listen"}}).HasStatus(200)
}

func TestEachToolCallInABatchIsMeteredAndNothingElse(t *testing.T) {
	t.Parallel()
	s, w, alice := startWithAgent(t)
	w.SetLimits(core.Limits{Protocol: new(1)})
	post(s.Endpoint, alice.Credential, initialize).HasStatus(200)
	post(s.Endpoint, alice.Credential, listTools).HasStatus(200)

	var calls []string
	for _, id := range []string{"1", "2", "3"} {
		calls = append(calls, strings.Replace(toolCall("whoami", `{}`), `"id":2`, `"id":`+id, 1))
	}
	body := string(post(s.Endpoint, alice.Credential, "["+strings.Join(calls, ",")+"]").HasStatus(200).HasHeader("Retry-After", "").Body)
	if strings.Count(body, "structuredContent") != 2 || strings.Count(body, core.RateLimited.Name) != 1 {
		t.Errorf("want two results and one refusal, got %s", body)
	}
	post(s.Endpoint, alice.Credential, listTools).JSON("result.tools.0")
}

type unprintable struct{}

func (unprintable) MarshalJSON() ([]byte, error) { panic("hidden cause") }

func TestAPanicFailsOneCall(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	client := site(t, s,
		tool("in_run", func(context.Context) core.None { panic("hidden cause") }),
		tool("after_run", func(context.Context) unprintable { return unprintable{} }),
	).MCP(alice.Credential)
	for _, name := range []string{"in_run", "after_run"} {
		failed := client.Call(name, nil)
		if body := string(failed.Body); !failed.Failed || !strings.Contains(body, core.Internal.Name) || strings.Contains(body, "hidden cause") {
			t.Errorf("%s gave %s", name, body)
		}
		client.Call("whoami", nil).OK()
	}
	if n := strings.Count(s.Logs(), "hidden cause"); n != 2 {
		t.Errorf("the log has %d causes, want 2", n)
	}
}

func TestAnAbandonedRequestCancelsItsCall(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan struct{})
	e := site(t, s, tool("wait", func(ctx context.Context) core.None {
		hangUp()
		<-ctx.Done()
		close(ended)
		return core.None{}
	}))
	if _, err := e.Try(ctx, rpc(alice.Credential, toolCall("wait", `{}`))); err == nil {
		t.Error("an abandoned call was answered")
	}
	webtest.Eventually(t, "the call ends", func() bool {
		select {
		case <-ended:
			return true
		default:
			return false
		}
	})
}

func TestTheServerNeedsNoHTTP(t *testing.T) {
	t.Parallel()
	s, _, alice := startWithAgent(t)
	server, err := mcp.NewServer(s.Core, s.Operations(), func(ctx context.Context) (*core.Call, error) {
		return s.Core.Authenticate(ctx, core.Request{Via: core.ViaMCP}, alice.Credential)
	})
	if err != nil {
		t.Fatal(err)
	}
	near, far := sdk.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "whoami"}); err != nil || result.IsError {
		t.Fatalf("whoami gave %+v, %v", result, err)
	}
}
