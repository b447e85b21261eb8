package coretest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jmoiron/sqlx"

	"postmq/core/postgres"
)

const templateDatabase = "migrated"

// testServer is this binary's PostgreSQL. It is private, so its template always matches the binary's migrations.
type testServer struct {
	embedded *postgres.Embedded
	admin    *sqlx.DB
	created  atomic.Int64
}

var sharedServer = sync.OnceValues(startServer)

// Database returns the URL of a new, migrated database, which is dropped when the test ends.
// Call it outside any synctest bubble.
func Database(t testing.TB) string {
	t.Helper()
	server, err := sharedServer()
	if err != nil {
		t.Fatalf("start the test PostgreSQL: %v", err)
	}

	name := fmt.Sprintf("test_%d", server.created.Add(1))
	if _, err := server.admin.Exec(`CREATE DATABASE ` + name + ` TEMPLATE ` + templateDatabase); err != nil {
		t.Fatalf("create the test database: %v", err)
	}
	t.Cleanup(func() {
		if _, err := server.admin.Exec(`DROP DATABASE ` + name + ` WITH (FORCE)`); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return server.url(name)
}

func startServer() (*testServer, error) {
	ctx := context.Background()
	root, err := scratchRoot()
	if err != nil {
		return nil, err
	}

	// Attach, unlike Start, does not restart the server while it is being removed.
	server := &testServer{}
	server.embedded, err = postgres.Attach(ctx, postgres.EmbeddedOptions{
		DataDir: filepath.Join(root, "shared"),
		Settings: map[string]string{
			"fsync":            "off",
			"full_page_writes": "off",
			"max_connections":  "400",
			"shared_buffers":   "128MB",
			"max_wal_size":     "256MB",
			"wal_level":        "minimal",
			"max_wal_senders":  "0",
		},
	})
	if err != nil {
		return nil, err
	}
	if server.admin, err = postgres.Open(ctx, server.embedded.URL(), postgres.PoolOptions{MaxConns: 8}); err != nil {
		return nil, err
	}

	if _, err := server.admin.Exec(`CREATE DATABASE ` + templateDatabase); err != nil {
		return nil, err
	}
	template, err := postgres.Open(ctx, server.url(templateDatabase), postgres.PoolOptions{MaxConns: 1})
	if err != nil {
		return nil, err
	}
	return server, errors.Join(postgres.Migrate(ctx, template), template.Close())
}

func (s *testServer) url(database string) string {
	u, _ := url.Parse(s.embedded.URL()) // It has been connected to, so it parses.
	u.Path = "/" + database
	return u.String()
}
