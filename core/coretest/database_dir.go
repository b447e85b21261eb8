package coretest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"postmq/core/postgres"
)

// reaperScript waits for its input to close, which happens however the test binary ends. It then stops every server
// under the directory $0 and removes that. It ignores the signals that a terminal sends to the whole process group.
const reaperScript = `
trap '' HUP INT QUIT TERM
read -r _
for file in "$0"/*/postgres/data/postmaster.pid; do
	read -r pid <"$file" && kill -s QUIT "$pid" || continue
	tries=0
	while [ -e "$file" ] && [ $((tries += 1)) -le 200 ]; do sleep 0.05; done
done
rm -rf "$0"
`

// scratchRoot returns the directory that holds this binary's data directories.
var scratchRoot = sync.OnceValues(func() (string, error) {
	root, err := os.MkdirTemp("", "postmq-test-")
	if err != nil {
		return "", err
	}
	reaper := exec.Command("/bin/sh", "-c", reaperScript, root)
	if _, err := reaper.StdinPipe(); err != nil {
		return "", err
	}
	// `go test` waits for a binary's output to close, so sharing it makes `go test` wait for the reaper.
	reaper.Stdout = os.Stdout
	if err := reaper.Start(); err != nil {
		return "", fmt.Errorf("start the clean-up process: %w", err)
	}
	// Waiting keeps the pipe reachable. Otherwise the garbage collector would close it early.
	go func() { _ = reaper.Wait() }()
	return root, nil
})

// DataDir returns an empty directory for `serve --data-dir`. When the test ends, a PostgreSQL that a killed `serve`
// left running there is stopped, and the directory is removed.
func DataDir(t testing.TB) string {
	t.Helper()
	root, err := scratchRoot()
	if err != nil {
		t.Fatalf("create a data directory: %v", err)
	}
	dir, err := os.MkdirTemp(root, "data-")
	if err != nil {
		t.Fatalf("create a data directory: %v", err)
	}
	t.Cleanup(func() {
		if err := stopOrphan(dir); err != nil {
			t.Errorf("stop the PostgreSQL left in %s: %v", dir, err)
		}
		if err := os.RemoveAll(dir); err != nil {
			t.Errorf("remove the data directory: %v", err)
		}
	})
	return dir
}

func stopOrphan(dir string) error {
	if pidFiles, err := filepath.Glob(filepath.Join(dir, "postgres", "data", "postmaster.pid")); len(pidFiles) == 0 {
		return err
	}
	embedded, err := postgres.Attach(context.Background(), postgres.EmbeddedOptions{DataDir: dir})
	if err != nil {
		return err
	}
	return embedded.Close()
}
