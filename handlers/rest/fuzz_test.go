package rest_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"postmq/web"
)

// inProcess returns a function that posts as an agent with no limits.
func inProcess(t testing.TB) func(method, path, body string) *httptest.ResponseRecorder {
	s, w, alice := startWithAgent(t)
	w.Unlimited()
	handler, err := web.New(s.Catalog, web.Config{PublicURL: &url.URL{Scheme: "http", Host: "localhost"}})
	if err != nil {
		t.Fatal(err)
	}
	return func(method, path, body string) *httptest.ResponseRecorder {
		r, response := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+alice.Credential)
		handler.ServeHTTP(response, r)
		return response
	}
}

func FuzzBody(f *testing.F) {
	do := inProcess(f)
	for _, seed := range []string{
		`{"to":"alice","payload":{"a":"\u0000"}}`, `{"messages":[{"to":"alice","payload":1e999},null]}`, `{"to":"\ud800","payload":1}`,
		`{"template":"task","payload":{"":[]}}`, `{"ack":[{}]}`, `{"ack":[null]}`, `null`, "\uFEFF{}", "{\"\xff\":1}",
		`{"to":"alice","payload":1,"delay_seconds":9223372036854775807,"template_version":4294967296}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{"/v1/messages", "/v1/messages/batch", "/v1/messages/validate", "/v1/messages/ack"} {
			response := do(http.MethodPost, path, body)
			answer := response.Body.String()
			if response.Code >= 500 || !json.Valid([]byte(answer)) || response.Code >= 400 != strings.HasPrefix(answer, `{"error":{"code":"POSTMQ_`) {
				t.Errorf("%s answered %q with %d: %s", path, body, response.Code, answer)
			}
		}
	})
}
