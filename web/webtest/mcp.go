package webtest

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// MCPClient is the official Go client. It makes one call at a time.
type MCPClient struct {
	endpoint   Endpoint
	credential string
	calling    sync.Mutex
	session    *mcp.ClientSession

	mu sync.Mutex
	// last is the latest HTTP response, which the client does not show.
	last Response
}

// MCP returns a client that connects on its first call.
func (e Endpoint) MCP(credential string) *MCPClient {
	client := &MCPClient{endpoint: e, credential: credential}
	e.t.Cleanup(client.disconnect)
	return client
}

// Session connects if need be, for a test that wants more than tool calls.
func (c *MCPClient) Session() *mcp.ClientSession {
	c.endpoint.t.Helper()
	check(c.endpoint.t, c.connect())
	return c.session
}

// Call returns a tool's first text block as the body, under the HTTP status and
// headers that carried it. A refusal by HTTP or by JSON-RPC is returned whole.
func (c *MCPClient) Call(operation string, args Args) Response {
	t := c.endpoint.t
	t.Helper()
	c.calling.Lock()
	defer c.calling.Unlock()
	c.swapLast(Response{})

	var result *mcp.CallToolResult
	err := c.connect()
	if err == nil {
		result, err = c.session.CallTool(t.Context(), &mcp.CallToolParams{Name: operation, Arguments: c.endpoint.encode(args)})
	}
	response := c.swapLast(Response{})
	if err != nil {
		c.disconnect() // The client may have given the session up.
		if response.Status == 0 {
			t.Fatalf("call %s: %v", operation, err)
		}
		response.Failed = true
		return response
	}
	if len(result.Content) == 0 {
		t.Fatalf("%s returned no content", operation)
	}
	text, isText := result.Content[0].(*mcp.TextContent)
	if !isText {
		t.Fatalf("%s returned %T first, not text", operation, result.Content[0])
	}
	response.setBody([]byte(text.Text))
	response.Failed = result.IsError
	return response
}

func (c *MCPClient) connect() (err error) {
	if c.session == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "webtest", Version: "1"}, nil)
		c.session, err = client.Connect(c.endpoint.t.Context(), &mcp.StreamableClientTransport{
			Endpoint:             c.endpoint.URL + "/mcp",
			HTTPClient:           &http.Client{Transport: c, Timeout: c.endpoint.HTTP.Timeout},
			DisableStandaloneSSE: true,
			MaxRetries:           -1,
		}, nil)
	}
	return err
}

func (c *MCPClient) disconnect() {
	if c.session != nil {
		_ = c.session.Close() // It repeats an error that a call has returned.
		c.session = nil
	}
}

// RoundTrip presents the credential, and keeps the response.
func (c *MCPClient) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	c.endpoint.identify(request.Header, c.credential)
	response, err := c.endpoint.HTTP.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	c.swapLast(newResponse(c.endpoint.t, response, body))
	replay := *response
	replay.Body = io.NopCloser(bytes.NewReader(body))
	return &replay, nil
}

func (c *MCPClient) swapLast(next Response) (previous Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, c.last = c.last, next
	return previous
}
