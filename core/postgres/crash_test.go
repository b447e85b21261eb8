//go:build unix

package postgres_test

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"postmq/core/coretest"
)

func TestRecoveryAfterKill(t *testing.T) {
	t.Parallel()
	dir := coretest.DataDir(t)
	serve := startChild(t, dir)
	open(t, serve.url).MustExec(`CREATE TABLE confirmed (victim text)`)

	killServe := func() {
		check(t, serve.Process.Kill())
		_ = serve.Wait()
	}
	killPostgres := func() { check(t, syscall.Kill(postmasterPID(t, dir), syscall.SIGKILL)) }

	for i, victim := range []string{"postgres", "serve", "both", "both, and the process id is reused"} {
		db := open(t, serve.url)
		db.MustExec(`INSERT INTO confirmed VALUES ($1)`, victim)

		switch victim {
		case "postgres":
			old := strconv.Itoa(postmasterPID(t, dir)) + "\n"
			killPostgres()
			eventually(t, "a restart", func() bool {
				text, err := os.ReadFile(pidFile(dir))
				return err == nil && !strings.HasPrefix(string(text), old) && db.Ping() == nil
			})
		case "serve":
			killServe()
			serve = startChild(t, dir)
		default:
			killServe()
			killPostgres()
			if victim != "both" {
				reusePID(t, dir)
			}
			serve = startChild(t, dir)
		}
		wantValue(t, open(t, serve.url), `SELECT count(*) FROM confirmed`, strconv.Itoa(i+1))
	}

	check(t, errors.Join(serve.input.Close(), serve.Wait()))
	wantStopped(t, dir)
}

// reusePID points the stale pid file at a live process of PostgreSQL's account, as a reboot can.
func reusePID(t *testing.T, dir string) {
	t.Helper()
	var live string
	check(t, open(t, coretest.Database(t)).Get(&live, `SELECT pg_backend_pid()`))
	_, rest, _ := strings.Cut(string(must(os.ReadFile(pidFile(dir)))(t)), "\n")
	check(t, os.WriteFile(pidFile(dir), []byte(live+"\n"+rest), 0o600))
}

func TestCtrlCDoesNotReachPostgreSQL(t *testing.T) {
	t.Parallel()
	dir := coretest.DataDir(t)
	serve := startChild(t, dir)
	draining := open(t, serve.url).MustBegin()

	// A terminal signals the whole foreground process group.
	check(t, syscall.Kill(-serve.Process.Pid, syscall.SIGINT))
	if !serve.output.Scan() {
		t.Fatal("the child process did not report the interrupt")
	}
	if group := must(syscall.Getpgid(postmasterPID(t, dir)))(t); group == serve.Process.Pid {
		t.Error("PostgreSQL is in the foreground process group")
	}
	draining.MustExec(`CREATE TABLE drained ()`)
	check(t, draining.Commit())

	check(t, errors.Join(serve.input.Close(), serve.Wait()))
	wantStopped(t, dir)
}
