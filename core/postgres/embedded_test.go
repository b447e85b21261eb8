//go:build unix

package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"postmq/core/coretest"
	"postmq/core/postgres"
)

func TestEmbeddedDefaults(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(coretest.DataDir(t), "new")
	embedded := start(t, postgres.EmbeddedOptions{DataDir: dir})
	db := open(t, embedded.URL())

	t.Run("durable and not on the network", func(t *testing.T) {
		for name, want := range map[string]string{
			"fsync": "on", "full_page_writes": "on", "synchronous_commit": "on", "data_checksums": "on",
			"listen_addresses": "", "server_encoding": "UTF8",
		} {
			wantValue(t, db, `SHOW `+name, want)
		}
		wantValue(t, db, `
			SELECT (setting = 'lz4') = ('lz4' = ANY (enumvals))
			FROM pg_settings
			WHERE name = 'default_toast_compression'`, "true")
	})

	t.Run("private files", func(t *testing.T) {
		for _, name := range []string{"postgres", "postgres/data", "postgres/.s.PGSQL.5432", "postgres.log"} {
			if mode := must(os.Stat(filepath.Join(dir, name)))(t).Mode(); mode&0o077 != 0 {
				t.Errorf("%s has mode %v", name, mode)
			}
		}
	})

	t.Run("the key is out of reach when PostgreSQL has its own account", func(t *testing.T) {
		key := filepath.Join(dir, "secret.key")
		check(t, os.WriteFile(key, []byte("key"), 0o600))
		wantReach := os.Geteuid() != 0
		for _, path := range []string{key, "../../secret.key"} {
			_, readErr := db.Exec(`SELECT pg_read_file($1)`, path)
			_, replaceErr := db.Exec(`COPY (SELECT) TO PROGRAM 'cat >/dev/null && touch ../new && mv -f ../new ` + path + `'`)
			if (readErr == nil) != wantReach || (replaceErr == nil) != wantReach {
				t.Errorf("%s: read: %v; replace: %v", path, readErr, replaceErr)
			}
		}
	})

	t.Run("no values in the log", func(t *testing.T) {
		db.MustExec(`CREATE TABLE secrets (value text PRIMARY KEY CHECK (value <> 'hidden-checked'))`)
		db.MustExec(`INSERT INTO secrets VALUES ('hidden-twice')`)
		for statement, value := range map[string]string{
			`INSERT INTO secrets VALUES ($1)`:       "hidden-twice",
			`INSERT INTO secrets VALUES ($1::text)`: "hidden-checked",
			`SELECT $1::int`:                        "hidden-number",
			`SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5), 'hidden-literal', $1::text`: "hidden-fatal",
		} {
			if _, err := db.Exec(statement, value); err == nil {
				t.Errorf("%s did not fail", statement)
			}
		}
		log := must(os.ReadFile(filepath.Join(dir, "postgres.log")))(t)
		if bytes.Contains(log, []byte("hidden")) || !bytes.Contains(log, []byte("FATAL:  terminating")) {
			t.Errorf("log:\n%s", log)
		}
	})

	t.Run("bounded log", func(t *testing.T) {
		log := filepath.Join(dir, "postgres.log")
		check(t, os.Truncate(log, 20<<20))
		eventually(t, "the log to be trimmed", func() bool { return must(os.Stat(log))(t).Size() < 1<<20 })
	})

	t.Run("second serve", func(t *testing.T) {
		_, err := postgres.Start(t.Context(), postgres.EmbeddedOptions{DataDir: dir})
		wantError(t, err, "another postmq serve is already using the data directory "+dir)
		open(t, embedded.URL())
	})

	check(t, embedded.Close())
	wantStopped(t, dir)
	if size := must(os.Stat(filepath.Join(dir, "postgres.log.1")))(t).Size(); size > 4<<20 {
		t.Errorf("the older log has %d bytes", size)
	}
}

func TestServerRunsUntilItsLastHolderLeaves(t *testing.T) {
	t.Parallel()
	opts := quick(coretest.DataDir(t))

	var admins errgroup.Group
	for range 6 {
		admins.Go(func() error {
			embedded, err := postgres.Attach(t.Context(), opts)
			if err != nil {
				return err
			}
			db, err := postgres.Open(t.Context(), embedded.URL(), postgres.PoolOptions{})
			if err == nil {
				err = errors.Join(postgres.Migrate(t.Context(), db), db.Close())
			}
			return errors.Join(err, embedded.Close())
		})
	}
	check(t, admins.Wait())
	wantStopped(t, opts.DataDir)

	before := must(postgres.Attach(t.Context(), opts))(t)
	pid := postmasterPID(t, opts.DataDir)
	serve := startChild(t, opts.DataDir)
	check(t, before.Close())
	open(t, serve.url)

	after := must(postgres.Attach(t.Context(), opts))(t)
	check(t, errors.Join(serve.input.Close(), serve.Wait()))
	open(t, after.URL())
	if now := postmasterPID(t, opts.DataDir); now != pid {
		t.Errorf("the server was restarted: process %d, then %d", pid, now)
	}
	check(t, after.Close())
	wantStopped(t, opts.DataDir)
}

func TestAwkwardPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, dir := range []string{
		`my data/it's "é" $HOME+100%, \ok`,
		filepath.Join(strings.Repeat("long", 30), strings.Repeat("path", 30)),
	} {
		embedded := start(t, quick(dir))
		wantValue(t, open(t, embedded.URL()), `SELECT 1`, "1")
		check(t, embedded.Close())
		wantStopped(t, dir)
	}
}

func TestDataDirThatOthersCanWriteIsRefused(t *testing.T) {
	t.Parallel()
	dir := coretest.DataDir(t)
	check(t, syscall.Chmod(dir, 0o777))
	_, err := postgres.Start(t.Context(), quick(dir))
	wantError(t, err, "other users can write to the data directory")
}

func TestEnvironmentCannotRedirectTheEmbeddedDatabase(t *testing.T) {
	t.Setenv("PGHOSTADDR", "127.0.0.1")
	_, err := postgres.Start(t.Context(), quick(coretest.DataDir(t)))
	wantError(t, err, "PGHOSTADDR")
}

func TestFailedStartNamesTheCauseAndLosesNothing(t *testing.T) {
	t.Parallel()
	opts := quick(coretest.DataDir(t))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := postgres.Start(cancelled, opts); !errors.Is(err, context.Canceled) {
		t.Fatalf("cancelled start: %v", err)
	}

	// An interrupted first start leaves this behind.
	check(t, os.MkdirAll(filepath.Join(opts.DataDir, "postgres", "data.new", "base"), 0o700))
	embedded := start(t, opts)
	open(t, embedded.URL()).MustExec(`CREATE TABLE kept AS SELECT 'yes' AS value`)
	check(t, embedded.Close())

	_, err := postgres.Start(t.Context(), postgres.EmbeddedOptions{
		DataDir: opts.DataDir, Settings: map[string]string{"shared_buffers": "plenty"},
	})
	wantError(t, err, `"shared_buffers"`)

	versionFile := filepath.Join(opts.DataDir, "postgres", "data", "PG_VERSION")
	version := must(os.ReadFile(versionFile))(t)
	check(t, os.WriteFile(versionFile, []byte("99\n"), 0o600))
	_, err = postgres.Start(t.Context(), opts)
	wantError(t, err, "created by PostgreSQL 99")
	check(t, os.WriteFile(versionFile, version, 0o600))

	wantValue(t, open(t, start(t, opts).URL()), `SELECT value FROM kept`, "yes")
}
