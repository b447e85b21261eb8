//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"postmq/core"
	"postmq/core/coretest"
	"postmq/web/webtest"
)

func TestAdminCommandsWorkWithTheServerStoppedAndRunning(t *testing.T) {
	t.Parallel()
	env := inDataDir(coretest.DataDir(t))
	// Both find the directory empty, and must agree on one key and one database.
	racing := []*process{env.startCreating(t, webtest.OwnerPassword+"\r\n"), env.startCreating(t, webtest.OwnerPassword)}
	made, other := racing[0].created(), racing[1].created()
	if notes := racing[0].stderr.String() + racing[1].stderr.String(); made.UserID != other.UserID || strings.Count(notes, "keeps its password") != 1 {
		t.Errorf("want one owner and one note, got %s and %s, and %q", made.UserID, other.UserID, notes)
	}
	env.run(t, "admin", "freeze", "--workspace", strings.ToLower(made.ID))

	server := env.serve(t)
	server.as(other.Credential).Call("whoami", nil).OK()
	admin := server.as(made.Credential)
	admin.Call("whoami", nil).Refused(core.Frozen)

	env.run(t, "admin", "unfreeze", "--workspace", made.ID)
	limits := env.run(t, "admin", "set-limits", "--workspace", made.ID, "--send", "7", "--validate", "9")
	if want := "send 7, get_pending 60, validate 9, protocol 300, aggregate 1000"; !strings.Contains(limits, want) {
		t.Errorf("got %q, want %q", limits, want)
	}
	webtest.Eventually(t, "the server has the new limit", func() bool {
		return string(admin.Call("whoami", nil).Find("limits.send.limit")) == "7"
	})
	admin.Call("whoami", nil).
		Has("workspace.workspace_id", made.ID).
		Has("ai_account.ai_account_id", made.AccountID).Has("ai_account.friendly_name", "admin").
		Has("credential.tier", "administrative").
		Has("credential.scopes", []string{"manage_ai_accounts", "manage_credentials", "manage_webhooks"})

	trail := admin.Call("browse_audit_log", webtest.Args{"actor": "operator", "type": "workspace."}).Strings("events", "type")
	if got, want := strings.Join(trail, " "), "workspace.limits_changed workspace.unfrozen workspace.frozen workspace.created"; got != want {
		t.Errorf("the operator did %q, want %q", got, want)
	}

	env.start(t, "", "admin", "freeze", "--workspace", made.UserID).exits(1, "No such workspace")
	env.start(t, "", "admin", "set-limits", "--workspace", made.ID, "--send", "0").exits(1, "send must be from 1")
	env.startCreating(t, "eleven char\r\n").exits(1, "password must be 12")
	env.startCreating(t, "the first line\nand a second\n").exits(1, "one line")
	server.stop()
}

func TestWrongOrLostKeyIsRefusedAndNeverReplaced(t *testing.T) {
	t.Parallel()
	dir := coretest.DataDir(t)
	env, path := inDataDir(dir), filepath.Join(dir, keyFile)
	made := env.createWorkspace(t)
	env.start(t, "", "serve", "--secret-key", core.NewSecretKey().Reveal()).exits(1, "not the one that this database was set up with")

	moved := filepath.Join(dir, "moved.key")
	if err := os.Rename(path, moved); err != nil {
		t.Fatal(err)
	}
	env.start(t, "", "serve").exits(1, "no secret.key")
	env.startCreating(t, webtest.OwnerPassword).exits(1, "no secret.key")

	server := env.serve(t, "--secret-key-file", moved)
	server.as(made.Credential).Call("whoami", nil).OK()
	server.stop()
	if _, err := os.Stat(path); err == nil {
		t.Error("a key was written beside the existing database")
	}
}

func TestRacingStartsKeepOneKey(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	var keys [16]core.SecretKey
	var racing sync.WaitGroup
	for i := range keys {
		racing.Go(func() {
			var err error
			if keys[i], err = keptKey(dir); err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	for _, key := range keys {
		if key != keys[0] {
			t.Fatal("two starts got different keys")
		}
	}
	if files, err := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the directory holds %v, %v; want only the key", files, err)
	}
}
