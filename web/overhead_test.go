package web_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"postmq/web"
	"postmq/web/webtest"
)

// BenchmarkOverhead measures a call that needs no database and no socket.
func BenchmarkOverhead(b *testing.B) {
	s := webtest.Start(b, webtest.Options{NoLoops: true})
	s.Core.Log = slog.New(slog.DiscardHandler)
	alice := s.Workspace().Unlimited().Agent("alice")
	handler, err := web.New(s.Catalog, web.Config{PublicURL: &url.URL{Scheme: "http", Host: "example.com"}})
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct{ name, method, path, body string }{
		{"rest", http.MethodGet, "/v1/whoami", ""},
		{"mcp", http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"whoami","arguments":{}}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r, _ := http.NewRequestWithContext(b.Context(), c.method, "http://example.com"+c.path, strings.NewReader(c.body))
				r.RemoteAddr = "192.0.2.1:1"
				r.Header.Set("Authorization", "Bearer "+alice.Credential)
				response := httptest.NewRecorder()
				if handler.ServeHTTP(response, r); !strings.Contains(response.Body.String(), `"alice"`) {
					b.Fatal(response.Body)
				}
			}
		})
	}
}
