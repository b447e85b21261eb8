package team_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

func TestAdminsRenameAndCreateProjects(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	f.viewer.Get("/settings").Shows(f.workspace.ID.String(), "Default").Lacks("Rename", "Create project", "Delete workspace")
	f.viewer.Post("/settings/name", "name", "Mine").HasStatus(403)
	f.viewer.Post("/settings/projects", "name", "mine").HasStatus(403)

	long := strings.Repeat("x", 101)
	f.admin.Post("/settings/name", "name", long).HasStatus(400).Shows(long)
	f.admin.Post("/settings/projects", "name", "DEFAULT", "description", "kept").HasStatus(409).Shows(`value="kept"`, `value="Test"`)
	f.admin.Post("/settings/name", "name", " "+markup+" ").RedirectsTo("/settings")
	f.workspace.Admin.REST().Call("whoami", nil).Has("workspace.name", markup)

	f.StepUp(f.owner)
	for _, p := range []webtest.Page{
		f.admin.Post("/settings/projects", "name", markup, "description", markup).Follow(),
		f.owner.Get("/settings/delete"),
		f.owner.Get(pathOf(f.owner)),
		f.Visitor().Get("/invite?token=" + f.invite(f.admin, "new@example.com", "viewer")),
	} {
		if strings.Contains(p.Shows(markup).HTML, markup) {
			t.Errorf("a name became markup:\n%s", p.HTML)
		}
	}
	f.audited("admin@example.com workspace.renamed "+markup, "admin@example.com project.created "+markup)
}

func TestSwitchingMovesOneSignIn(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	other := f.Workspace()
	elsewhere := other.SignedIn("viewer@example.com", core.Admin)
	elsewhere.Post("/workspace", "workspace_id", f.workspace.ID.String()).RedirectsTo("/")
	elsewhere.Post("/settings/name", "name", "Mine").HasStatus(403)
	f.viewer.Post("/workspace", "workspace_id", other.ID.String()).RedirectsTo("/")
	f.viewer.Get("/members").Lacks("admin@example.com")
	elsewhere.Get("/members").Shows("admin@example.com")

	shown := `name="shown_in" value="` + other.ID.String()
	f.viewer.Get(pathOf(f.viewer)).Shows(shown)
	f.viewer.Post("/members/leave", "shown_in", other.ID.String()).RedirectsTo("/")
	f.viewer.Post("/members/leave", "shown_in", other.ID.String()).HasStatus(409)
	f.hasRole("viewer@example.com", core.Viewer)
}

func (f *team) deleteWorkspace() {
	f.t.Helper()
	f.StepUp(f.owner)
	f.owner.Post("/settings/delete", "name", " test ").HasStatus(303)
}

func TestDeletionStopsAWorkspaceUntilItIsRestored(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	agent := f.workspace.Agent("alice")
	here, there := agent.REST(), agent.At(f.Peer().Endpoint).REST()
	there.Call("send", webtest.Args{"to": "alice", "payload": "kept"}).OK()
	stream := agent.Listen("")
	stream.Expect("inbox")

	f.StepUp(f.admin)
	f.admin.Get("/settings/delete").HasStatus(403)
	f.admin.Post("/settings/delete", "name", "Test").HasStatus(403)
	f.owner.Get("/settings/delete").RedirectsTo("/step-up?next=%2Fsettings%2Fdelete")
	f.owner.Post("/settings/delete", "name", "Test").RedirectsTo("/step-up")
	f.StepUp(f.owner)
	f.owner.Post("/settings/delete", "name", "Other").HasStatus(400).Shows(`must be "Test"`)
	here.Call("whoami", nil).OK()

	f.deleteWorkspace()
	here.Call("whoami", nil).Refused(core.Unauthenticated)
	f.admin.Get("/members").RedirectsTo("/security")
	f.admin.Post("/workspace", "workspace_id", f.workspace.ID.String()).HasStatus(404)
	f.Clock.Advance(time.Second)
	there.Call("whoami", nil).Refused(core.Unauthenticated)
	stream.Expect("closed")

	f.Clock.Advance(workspace.PurgeAfter - time.Minute)
	f.purge()
	if _, err := f.Catalog.Workspace.Restore(t.Context(), f.workspace.ID); err != nil {
		t.Fatal(err)
	}
	here.Call("list_recipients", nil).OK()
	if kept := f.rowsOf(f.workspace.ID); !slices.Contains(kept, "messages") {
		t.Errorf("the restored workspace has rows only in %v", kept)
	}
	f.workspace.Owner().Get("/members").Shows("admin@example.com")
	f.audited("owner@example.com workspace.deleted Test", "operator workspace.restored Test")
}

func (f *team) purge() {
	f.t.Helper()
	if err := f.Catalog.Workspace.Purge(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
}

// rowsOf names every table that holds a row of a workspace.
func (f *team) rowsOf(id core.ID) (tables []string) {
	f.t.Helper()
	err := f.Core.DB.Select(&tables, `
		SELECT table_name FROM information_schema.columns WHERE table_schema = current_schema AND column_name = 'workspace_id' ORDER BY 1`)
	if err != nil {
		f.t.Fatal(err)
	}
	return slices.DeleteFunc(tables, func(table string) bool {
		return !query[bool](f.t, f.Server, `SELECT EXISTS (SELECT FROM `+table+` WHERE workspace_id = $1)`, id)
	})
}

func TestPurgeErasesEveryRowOfOneWorkspace(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	spared := f.Workspace()
	for _, w := range []*webtest.Workspace{f.workspace, spared} {
		alice := w.Issue(w.Account("alice"), core.IssueInput{ProjectID: w.Project("side")}).REST()
		for range 2 {
			alice.Call("send", webtest.Args{"to": "alice", "payload": 1, "idempotency_key": core.NewToken()}).OK()
		}
		leased := alice.Call("get_pending", nil).OK()
		alice.Call("ack", webtest.Args{"message_id": leased.String("messages.0.message_id"), "lease_id": leased.String("messages.0.lease_id")}).OK()
		w.Admin.REST().Call("create_ai_account", webtest.Args{"friendly_name": "bob", "idempotency_key": "once"}).OK()
	}
	f.invite(f.admin, "new@example.com", "viewer")
	// More than one batch of each.
	f.Exec(`
		INSERT INTO messages (workspace_id, message_id, project_id, recipient_id, fingerprint, sent_at, template_version, priority, template)
		SELECT $1, gen_random_uuid(), $1, $1, 0, now(), 1, 1, 'note' FROM generate_series(0, $2)`, f.workspace.ID, core.PruneBatch)
	f.Exec(`
		INSERT INTO audit_events (workspace_id, event_id, type, actor_kind, actor_name, subject_kind, subject_name, facts, address, at)
		SELECT $1, gen_random_uuid(), '', '', '', '', '', '{}', '', now() FROM generate_series(0, $2)`, f.workspace.ID, core.PruneBatch)
	filled := []string{"ai_accounts", "audit_events", "credentials", "memberships", "messages", "projects", "queue", "workspaces"}
	holdsAll := func(id core.ID) {
		t.Helper()
		if tables := f.rowsOf(id); slices.ContainsFunc(filled, func(table string) bool { return !slices.Contains(tables, table) }) {
			t.Errorf("want rows in %v, got them in %v", filled, tables)
		}
	}
	holdsAll(f.workspace.ID)

	f.deleteWorkspace()
	f.Clock.Advance(workspace.PurgeAfter)
	f.purge()
	if left := f.rowsOf(f.workspace.ID); len(left) > 0 {
		t.Errorf("rows are left in %v", left)
	}
	if query[bool](t, f.Server, `SELECT EXISTS (SELECT FROM message_events WHERE message_id NOT IN (SELECT message_id FROM messages))`) {
		t.Error("the history of its messages is left")
	}
	holdsAll(spared.ID)
	if _, err := f.Catalog.Workspace.Restore(t.Context(), f.workspace.ID); err == nil {
		t.Error("a purged workspace was restored")
	}
}
