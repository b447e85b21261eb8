//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"

	"postmq/core/coretest"
	"postmq/web/webtest"
)

func TestTheOperatorSetsUpResetsAPasswordAndRestores(t *testing.T) {
	t.Parallel()
	env := inDataDir(coretest.DataDir(t))
	server := env.serve(t, "--log-level", "debug")
	link := regexp.MustCompile(regexp.QuoteMeta(server.URL) + `/setup\?token=(\S+)`).FindStringSubmatch(server.stdout.String())
	if link == nil {
		t.Fatalf("no setup link in:\n%s", &server.stdout)
	}
	owner := server.Visitor()
	owner.Post("/setup", "token", link[1], "name", "Acme", "email", webtest.OwnerEmail, "password", "soon to be forgotten").RedirectsTo("/connect")
	id := regexp.MustCompile(`data-copy-source>(\w+)<`).FindStringSubmatch(owner.Get("/settings").HasStatus(200).HTML)[1]

	env.start(t, webtest.OwnerPassword, "admin", "reset-password", "--email", "nobody@example.com", "--password-stdin").exits(1, "Nobody signs in as")
	env.start(t, webtest.OwnerPassword+"\n", "admin", "reset-password", "--email", " Owner@Example.com", "--password-stdin").exits(0, "")
	owner.Get("/settings").RedirectsTo("/login?next=%2Fsettings")
	owner.Post("/login", "email", webtest.OwnerEmail, "password", webtest.OwnerPassword).RedirectsTo("/")

	env.start(t, "", "admin", "restore-workspace", "--workspace", id).exits(1, "No deleted workspace")
	owner.Post("/step-up", "password", webtest.OwnerPassword).HasStatus(303)
	owner.Post("/settings/delete", "name", "Acme").RedirectsTo("/security")
	env.run(t, "admin", "restore-workspace", "--workspace", id)
	trail := owner.Client("rest", "").Call("browse_audit_log", webtest.Args{"actor": "operator"}).OK().Strings("events", "type")
	if got, want := strings.Join(trail, " "), "workspace.restored person.password_reset member.added workspace.created"; got != want {
		t.Errorf("the operator did %q, want %q", got, want)
	}

	server.stop()
	if strings.Contains(server.stderr.String(), link[1]) {
		t.Error("the setup token is in the log")
	}
}
