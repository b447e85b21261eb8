//go:build unix

package postgres_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"postmq/core/postgres"
)

const (
	childDataDir = "POSTMQ_TEST_CHILD_DATA_DIR"
	patience     = time.Minute
)

// TestMain lets the test binary stand in for `serve`, as a process that tests can signal.
func TestMain(m *testing.M) {
	dir := os.Getenv(childDataDir)
	if dir == "" {
		os.Exit(m.Run())
	}
	if err := serveChild(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serveChild prints the URL, reports an interrupt, and stops when its input closes.
func serveChild(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	embedded, err := postgres.Start(ctx, postgres.EmbeddedOptions{DataDir: dir})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { fmt.Println("interrupted") })()
	fmt.Println(embedded.URL())
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, embedded.Close())
}

type child struct {
	*exec.Cmd
	url    string
	input  io.Closer
	output *bufio.Scanner
}

func startChild(t *testing.T, dir string) *child {
	t.Helper()
	c := &child{Cmd: exec.Command(must(os.Executable())(t))}
	c.Env = append(os.Environ(), childDataDir+"="+dir)
	c.Stderr = os.Stderr
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.input = must(c.StdinPipe())(t)
	c.output = bufio.NewScanner(must(c.StdoutPipe())(t))
	check(t, c.Start())
	t.Cleanup(func() { _, _ = c.input.Close(), c.Wait() })
	if !c.output.Scan() {
		t.Fatal("the child process printed no URL")
	}
	c.url = c.output.Text()
	return c
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one containing %q", err, part)
	}
}

// quick is for tests that do not depend on durability.
func quick(dir string) postgres.EmbeddedOptions {
	return postgres.EmbeddedOptions{DataDir: dir, Settings: map[string]string{"fsync": "off"}}
}

func start(t *testing.T, opts postgres.EmbeddedOptions) *postgres.Embedded {
	t.Helper()
	embedded := must(postgres.Start(t.Context(), opts))(t)
	t.Cleanup(func() { check(t, embedded.Close()) })
	return embedded
}

func open(t *testing.T, url string) *sqlx.DB {
	t.Helper()
	db := must(postgres.Open(t.Context(), url, postgres.PoolOptions{}))(t)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func wantValue(t *testing.T, db *sqlx.DB, query, want string) {
	t.Helper()
	var got string
	check(t, db.Get(&got, query))
	if got != want {
		t.Errorf("%s gave %q, want %q", query, got, want)
	}
}

func pidFile(dir string) string { return filepath.Join(dir, "postgres", "data", "postmaster.pid") }

func postmasterPID(t *testing.T, dir string) int {
	t.Helper()
	line, _, _ := strings.Cut(string(must(os.ReadFile(pidFile(dir)))(t)), "\n")
	return must(strconv.Atoi(line))(t)
}

func wantStopped(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Stat(pidFile(dir)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("PostgreSQL did not shut down: postmaster.pid: %v", err)
	}
}

// eventually is for changes in other processes, which send no signal to wait on.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
