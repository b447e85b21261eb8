package coretest_test

import (
	"testing"

	"github.com/jmoiron/sqlx"

	"postmq/core/coretest"
	"postmq/core/postgres"
)

func TestDatabaseIsMigratedPrivateAndDropped(t *testing.T) {
	t.Parallel()
	open := func(t *testing.T, url string) *sqlx.DB {
		db, err := postgres.Open(t.Context(), url, postgres.PoolOptions{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}

	var firstURL string
	t.Run("first", func(t *testing.T) {
		firstURL = coretest.Database(t)
		open(t, firstURL).MustExec(`CREATE TABLE private ()`)

		var migrated, shared bool
		err := open(t, coretest.Database(t)).QueryRow(`
			SELECT max(version_id) > 0, to_regclass('private') IS NOT NULL
			FROM goose_db_version`).Scan(&migrated, &shared)
		if err != nil || !migrated || shared {
			t.Errorf("second database: migrated %v, shares a table %v, error %v", migrated, shared, err)
		}
	})

	if db, err := postgres.Open(t.Context(), firstURL, postgres.PoolOptions{}); err == nil {
		_ = db.Close()
		t.Error("the database outlived its test")
	}
}

func BenchmarkDatabase(b *testing.B) {
	coretest.Database(b)
	for b.Loop() {
		coretest.Database(b)
	}
}
