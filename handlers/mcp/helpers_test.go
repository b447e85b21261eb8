package mcp_test

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"postmq/core"
	"postmq/web"
	"postmq/web/webtest"
)

// post sends one raw JSON-RPC body with the headers that a correct client
// sends, changed by any that are given.
func post(e webtest.Endpoint, credential, body string, changed ...http.Header) webtest.Response {
	return e.Do(rpc(credential, body, changed...))
}

func rpc(credential, body string, changed ...http.Header) webtest.Request {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	for _, h := range changed {
		maps.Copy(header, h)
	}
	return webtest.Request{Method: http.MethodPost, Path: "/mcp", Credential: credential, Body: body, Header: header}
}

func toolCall(name, arguments string) string {
	return `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
}

const (
	listTools  = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"postmq-usage-reporter","version":"1.5.0"}}}`
)

func startWithAgent(t *testing.T) (*webtest.Server, *webtest.Workspace, webtest.Agent) {
	t.Helper()
	s := webtest.Start(t, webtest.Options{TrustLoopback: true})
	w := s.Workspace()
	return s, w, w.Agent("alice")
}

func tool[Out any](name string, run func(context.Context) Out) core.Operation {
	return core.Declare(core.Op[core.None, Out]{
		Spec: core.Spec{Name: name, Summary: name, Route: "POST /v1/" + name, Access: core.Access{AnyCredential: true}},
		Run:  func(ctx context.Context, _ *core.Call, _ core.None) (Out, error) { return run(ctx), nil },
	})
}

// site serves the server's operations and some more, under a public name.
func site(t *testing.T, s *webtest.Server, more ...core.Operation) webtest.Endpoint {
	t.Helper()
	handler, err := web.NewFor(s.Catalog, append(s.Operations(), more...), web.Config{
		PublicURL: &url.URL{Scheme: "https", Host: "mq.example.com"}, MCPOrigins: []string{"https://agents.example.com"},
	})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return webtest.At(t, server.URL)
}
