//go:build browser

package browsertest_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// event is what an agent does next: it opens a page for its user, or ends a tool call.
type event struct {
	Open  string `json:"open"`
	Text  string `json:"text"`
	Error string `json:"error"`
}

// agent is an official client that has been told the server's URL and nothing else.
type agent struct {
	// start begins a tool call.
	start func(*mcp.CallToolParams)
	next  func() event
	// age moves the agent's own clock.
	age func(time.Duration)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// node prepares a script that is stopped if it outlasts the test or its patience.
func node(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "node", args...)
	command.Stderr = t.Output()
	return command
}

// follow starts a command, and returns its lines as they come.
func follow(t *testing.T, command *exec.Cmd) *bufio.Scanner {
	t.Helper()
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // The test's end has killed it.
	return bufio.NewScanner(out)
}

func typeScriptAgent(major string) func(*testing.T, string) agent {
	return func(t *testing.T, address string) agent {
		script := node(t, "mcp-client.mjs", major, address)
		in, err := script.StdinPipe()
		must(t, err)
		lines := follow(t, script)
		return agent{
			start: func(call *mcp.CallToolParams) { must(t, json.NewEncoder(in).Encode(call)) },
			next: func() (e event) {
				if !lines.Scan() {
					t.Fatal("the script ended")
				}
				must(t, json.Unmarshal(lines.Bytes(), &e))
				return e
			},
			age: func(time.Duration) {}, // It refreshes when the server refuses its token.
		}
	}
}

func goAgent(t *testing.T, address string) agent {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	events, answers := make(chan event, 2), make(chan url.Values, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("/callback", func(w http.ResponseWriter, r *http.Request) {
		answers <- r.URL.Query()
		_, _ = io.WriteString(w, "Back at the client.")
	})
	listener := httptest.NewServer(mux)
	t.Cleanup(listener.Close)

	var token *oauth2.Token
	signIn, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Example agent", RedirectURIs: []string{listener.URL + "/callback"},
			GrantTypes: []string{"authorization_code", "refresh_token"},
		}},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			events <- event{Open: args.URL}
			select {
			case answer := <-answers:
				if answer.Has("error") {
					return nil, errors.New(answer.Get("error"))
				}
				return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
		// This is the default source. It reads the machine's clock, so the test ages its token instead.
		NewTokenSource: func(ctx context.Context, config *oauth2.Config, first *oauth2.Token) (oauth2.TokenSource, error) {
			token = first
			return config.TokenSource(ctx, first), nil
		},
	})
	must(t, err)

	callTool := func(call *mcp.CallToolParams) event {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "example", Version: "1"}, nil).
			Connect(ctx, &mcp.StreamableClientTransport{Endpoint: address, OAuthHandler: signIn}, nil)
		if err != nil {
			return event{Error: err.Error()}
		}
		defer session.Close()
		result, err := session.CallTool(ctx, call)
		if err != nil {
			return event{Error: err.Error()}
		}
		return event{Text: result.Content[0].(*mcp.TextContent).Text}
	}
	return agent{
		start: func(call *mcp.CallToolParams) { go func() { events <- callTool(call) }() },
		next:  func() event { return <-events },
		age:   func(d time.Duration) { token.Expiry = token.Expiry.Add(-d) },
	}
}
