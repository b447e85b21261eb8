package webtest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"postmq/core"
)

// Endpoint is the address of a running server, as its clients see it.
type Endpoint struct {
	URL string
	// HTTP follows no redirect.
	HTTP *http.Client

	t            testing.TB
	forwardedFor string
}

// At returns the endpoint of a server that the test started by other means.
func At(t testing.TB, url string) Endpoint {
	client := &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       2 * patience,
	}
	t.Cleanup(client.CloseIdleConnections)
	return Endpoint{URL: url, HTTP: client, t: t}
}

// From returns the endpoint with X-Forwarded-For set on every request.
func (e Endpoint) From(address string) Endpoint {
	e.forwardedFor = address
	return e
}

// Args are an operation's input fields. Use json.RawMessage to send exact JSON.
type Args map[string]any

// Client calls operations by name, over one transport.
type Client interface {
	Call(operation string, args Args) Response
}

// Transports lists the ways in that a Client can use.
var Transports = []core.Via{core.ViaREST, core.ViaMCP}

// EachTransport runs test once for each transport, as parallel subtests.
func EachTransport(t *testing.T, test func(t *testing.T, via core.Via)) {
	for _, via := range Transports {
		t.Run(string(via), func(t *testing.T) {
			t.Parallel()
			test(t, via)
		})
	}
}

// Client returns a client that presents the credential, or none if it is "".
func (e Endpoint) Client(via core.Via, credential string) Client {
	if via == core.ViaMCP {
		return e.MCP(credential)
	}
	return restClient{e, credential}
}

// Request is an HTTP request, sent as it is written.
type Request struct {
	Method, Path string
	// Credential is sent as a bearer, unless it is "".
	Credential string
	// Body is sent as application/json, unless Header says otherwise.
	Body   string
	Header http.Header
}

// Do sends a raw request.
func (e Endpoint) Do(request Request) Response {
	e.t.Helper()
	response, err := e.Try(e.t.Context(), request)
	check(e.t, err)
	return response
}

// Try is Do for a request that may get no answer.
func (e Endpoint) Try(ctx context.Context, request Request) (Response, error) {
	response, err := e.send(ctx, request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return newResponse(e.t, response, body), err
}

func (e Endpoint) send(ctx context.Context, request Request) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, request.Method, e.URL+request.Path, strings.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	if request.Body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	e.identify(r.Header, request.Credential)
	maps.Copy(r.Header, request.Header)
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	return e.HTTP.Do(r)
}

func (e Endpoint) identify(header http.Header, credential string) {
	if credential != "" {
		header.Set("Authorization", "Bearer "+credential)
	}
	if e.forwardedFor != "" {
		header.Set("X-Forwarded-For", e.forwardedFor)
	}
}
