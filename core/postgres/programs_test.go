//go:build unix

package postgres

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// testFinder looks only in dirs, and downloads only from a mirror that answers with mirror.
func testFinder(t *testing.T, log *slog.Logger, mirror http.HandlerFunc, dirs ...string) finder {
	t.Helper()
	server := httptest.NewServer(mirror)
	t.Cleanup(server.Close)
	f := newFinder(account{}, orDiscard(log), server.URL)
	f.dirs, f.provider.CacheDir = dirs, t.TempDir()
	return f
}

// fakeInstallation holds programs that only print their version.
func fakeInstallation(t *testing.T, version string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"initdb", "postgres"} {
		script := fmt.Sprintf("#!/bin/sh\necho '%s (PostgreSQL) %s'\n", name, version)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// It is not parallel: a script cannot be run while another test's child, just forked, has it open for writing.
func TestFindChoosesByVersion(t *testing.T) {
	old, v17, v16 := fakeInstallation(t, "14.9"), fakeInstallation(t, "17beta1"), fakeInstallation(t, "16.2 (Homebrew)")
	f := testFinder(t, nil, http.NotFound, t.TempDir(), old, v17, v16)
	for major, want := range map[int]programs{anyMajor: {v17, 17}, 16: {v16, 16}} {
		if got, err := f.find(t.Context(), major); err != nil || got != want {
			t.Errorf("major %d: got %v, error %v", major, got, err)
		}
	}
	_, err := f.find(t.Context(), 15)
	if err == nil || !strings.Contains(err.Error(), "created by PostgreSQL 15") || !strings.Contains(err.Error(), "HTTP 404") {
		t.Errorf("missing version: %v", err)
	}
}

func TestDownloadIsAnnouncedAndChecked(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	var requested atomic.Pointer[string]
	f := testFinder(t, slog.New(slog.NewTextHandler(&log, nil)), func(w http.ResponseWriter, r *http.Request) {
		requested.Store(&r.URL.Path)
		_, _ = w.Write([]byte("not the pinned archive"))
	})

	_, err := f.find(t.Context(), anyMajor)
	if err == nil || !strings.Contains(err.Error(), "SHA-256 mismatch") || !strings.Contains(err.Error(), "--database-url") {
		t.Fatalf("got error %v", err)
	}
	if path := *requested.Load(); !strings.HasPrefix(path, "/"+string(downloads[downloadMajor])+"/postgresql-") {
		t.Errorf("requested %s", path)
	}
	if !strings.Contains(log.String(), "downloading") {
		t.Errorf("log: %s", &log)
	}
}
