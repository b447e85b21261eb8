package web

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"postmq/core"
)

func TestAPanicOutsideAnOperationFailsOneRequest(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(&front{
		core:      &core.Core{Config: core.Config{Now: time.Now, Log: slog.New(slog.DiscardHandler)}},
		addresses: &addresses{},
		next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/midway" {
				_, _ = io.WriteString(w, "half")
				_ = http.NewResponseController(w).Flush()
			}
			panic("hidden cause")
		}),
	})
	defer server.Close()
	read := func(path string) (int, string, error) {
		response, err := server.Client().Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return response.StatusCode, string(body), err
	}

	if _, body, err := read("/midway"); err == nil {
		t.Errorf("half an answer looked whole: %q", body)
	}
	if status, body, _ := read("/"); status != 500 || !strings.Contains(body, core.Internal.Name) || strings.Contains(body, "hidden cause") {
		t.Errorf("got %d %s", status, body)
	}
}
