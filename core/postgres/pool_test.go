//go:build unix

package postgres_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"

	"postmq/core/coretest"
	"postmq/core/postgres"
)

// emptyDatabase creates a database with no schema, and returns its URL.
func emptyDatabase(t *testing.T, options string) string {
	t.Helper()
	base := coretest.Database(t)
	db, u := open(t, base), must(url.Parse(base))(t)
	u.Path += "_empty"
	db.MustExec(`CREATE DATABASE ` + u.Path[1:] + ` TEMPLATE template0 ` + options)
	t.Cleanup(func() { db.MustExec(`DROP DATABASE ` + u.Path[1:] + ` WITH (FORCE)`) })
	return u.String()
}

func TestOpenSetsUpSessions(t *testing.T) {
	t.Parallel()
	address := coretest.Database(t)
	u := must(url.Parse(address))(t)
	for _, dsn := range []string{
		address + "&TimeZone=Asia/Tokyo&jit=on",
		" POSTGRES" + strings.TrimPrefix(address, "postgres") + "\r\n",
		fmt.Sprintf("host='%s' port=5432 user=postmq dbname=%s", u.Query().Get("host"), u.Path[1:]),
	} {
		db := must(postgres.Open(t.Context(), dsn, postgres.PoolOptions{
			MaxConns: 3, Settings: map[string]string{"lock_timeout": "7s"},
		}))(t)
		for name, want := range map[string]string{
			"jit": "off", "TimeZone": "UTC", "application_name": "postmq", "lock_timeout": "7s",
		} {
			wantValue(t, db, `SHOW `+name, want)
		}
		if got := db.Stats().MaxOpenConnections; got != 3 {
			t.Errorf("the pool allows %d connections", got)
		}
		check(t, db.Close())
	}
}

func TestOpenKeepsCommitsDurable(t *testing.T) {
	t.Parallel()
	address := coretest.Database(t)
	admin, name := open(t, address), must(url.Parse(address))(t).Path[1:]
	for configured, want := range map[string]string{"off": "on", "local": "local", "remote_apply": "remote_apply"} {
		admin.MustExec(`ALTER DATABASE ` + name + ` SET synchronous_commit = ` + configured)
		wantValue(t, open(t, address), `SHOW synchronous_commit`, want)
	}
}

func TestOpenRefusesOtherEncodings(t *testing.T) {
	t.Parallel()
	_, err := postgres.Open(t.Context(), emptyDatabase(t, `ENCODING 'LATIN1'`), postgres.PoolOptions{})
	wantError(t, err, "has the encoding LATIN1, and PostMQ needs UTF8")
}

func TestOpenErrorsHideThePassword(t *testing.T) {
	t.Parallel()
	u := must(url.Parse(coretest.Database(t)))(t)
	host := u.Query().Get("host")
	u.User = url.UserPassword("stranger", "hunter2")
	for _, dsn := range []string{
		u.String(),
		fmt.Sprintf("host='%s' user=stranger password=hunter2", host),
		fmt.Sprintf("host='%s' password=two hunter2", host),
		fmt.Sprintf("stranger:hunter2@db/name?x=y host='%s'", host),
	} {
		_, err := postgres.Open(t.Context(), dsn, postgres.PoolOptions{})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

func TestMigrateFromManyInstancesAtOnce(t *testing.T) {
	t.Parallel()
	address := emptyDatabase(t, "")
	var instances errgroup.Group
	for range 6 {
		db := open(t, address)
		db.SetMaxOpenConns(1)
		instances.Go(func() error { return postgres.Migrate(t.Context(), db) })
	}
	check(t, instances.Wait())

	const versions = `SELECT array_agg(version_id ORDER BY version_id)::text FROM goose_db_version`
	var want string
	check(t, open(t, coretest.Database(t)).Get(&want, versions))
	wantValue(t, open(t, address), versions, want)
}

func TestMigrateRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	db := open(t, coretest.Database(t))
	db.MustExec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	wantError(t, postgres.Migrate(t.Context(), db), "a newer release of PostMQ has migrated this database to schema version 99999")
}

func TestListenDeliversAndReconnects(t *testing.T) {
	t.Parallel()
	address := coretest.Database(t)
	db := open(t, address)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	events := make(chan string, 8)
	var listener errgroup.Group
	listener.Go(func() error {
		return postgres.Listen(ctx, address, nil, []string{"plain", "Mixed Case"}, func(channel, payload string) {
			events <- channel + "|" + payload
		})
	})
	expect := func(want string) {
		t.Helper()
		select {
		case got := <-events:
			if got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		case <-time.After(patience):
			t.Fatalf("no %q", want)
		}
	}

	for range 3 {
		expect("|")
		db.MustExec(`SELECT pg_notify('other', 'x'), pg_notify('plain', 'one'), pg_notify('Mixed Case', 'two')`)
		expect("plain|one")
		expect("Mixed Case|two")
		dropListener(db)
	}
	cancel()
	check(t, listener.Wait())
}

func dropListener(db *sqlx.DB) {
	db.MustExec(`
		SELECT pg_terminate_backend(pid)
		FROM pg_stat_activity
		WHERE datname = current_database() AND query LIKE 'LISTEN%'`)
}

func TestListenRefusesAMalformedURL(t *testing.T) {
	t.Parallel()
	wantError(t, postgres.Listen(t.Context(), "nonsense", nil, nil, nil), "malformed")
}
