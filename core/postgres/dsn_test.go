package postgres

import (
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestParseDSNRefusesWithoutQuoting(t *testing.T) {
	t.Parallel()
	for _, dsn := range []string{
		"",
		"postgres://user:hunter2@host:port/db",
		"postgres://user:hunter2%zz@host/db",
		"postgres://user:12/hunter2@host/db",
		"postgres://user:12?hunter2@host/db",
		"postgres://user:12#hunter2@host/db",
		"mysql://user:hunter2@host/db?sslmode=disable",
		"user:hunter2@host/db",
		"password='hunter2",
		"password=hunter2 port=many",
	} {
		if _, _, err := parseDSN(dsn); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", dsn, err)
		}
	}
}

func TestParseDSNDefaultsYieldToTheUser(t *testing.T) {
	t.Parallel()
	for dsn, want := range map[string]time.Duration{
		"postgres://":                          10 * time.Second,
		"dbname=db":                            10 * time.Second,
		"postgres://host/db?connect_timeout=3": 3 * time.Second,
		"dbname=db connect_timeout=3":          3 * time.Second,
	} {
		if _, cfg, err := parseDSN(dsn); err != nil || cfg.ConnectTimeout != want {
			t.Errorf("%q: timeout %v, error %v", dsn, cfg.ConnectTimeout, err)
		}
	}
}

func FuzzParseDSNHidesThePassword(f *testing.F) {
	for _, seed := range []string{"", "a/b", "1?a=b", "%", "@", " ", "'", "#"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		password := before + "hunter2" + after
		if _, _, err := parseDSN("postgres://user:" + password + "@host/db"); err != nil && strings.Contains(err.Error(), password) {
			t.Errorf("the error shows the password: %v", err)
		}

		password = strings.ToValidUTF8(password, "")
		_, cfg, err := parseDSN("postgres://" + url.UserPassword("user", password).String() + "@host/db")
		if err != nil || cfg.Password != password {
			t.Errorf("the encoded password %q was read as %q, error %v", password, cfg.Password, err)
		}
	})
}

func TestOldServersAreRefused(t *testing.T) {
	t.Parallel()
	if err := (serverFacts{Major: 14, Encoding: "UTF8"}).check(); err == nil || !strings.Contains(err.Error(), "PostgreSQL 14") {
		t.Errorf("PostgreSQL 14: %v", err)
	}
	if err := (serverFacts{Major: 15, Encoding: "UTF8"}).check(); err != nil {
		t.Errorf("PostgreSQL 15: %v", err)
	}
}
