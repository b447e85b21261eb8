package team_test

import (
	"net/http"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func TestProjectControlsAndExport(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	owner, admin, viewer := w.Owner(), w.SignedIn("admin@example.com", core.Admin), w.SignedIn("viewer@example.com", core.Viewer)
	outsider, path := s.Workspace().SignedIn("outsider@example.com", core.Owner), "/settings/projects/"+w.Project("app").String()
	for _, action := range []string{"", "/archive", "/unarchive", "/set-default"} {
		viewer.Post(path+action, "name", "x").HasStatus(http.StatusForbidden)
		outsider.Post(path+action, "name", "x").HasStatus(http.StatusNotFound)
	}
	admin.Post(path, "name", "DEFAULT", "description", "Kept").HasStatus(http.StatusConflict).Shows("already named", "Kept")
	admin.Post(path, "name", "Shop").Follow().Shows("Shop")
	admin.Post(path + "/archive").Follow().Shows("Archived")
	admin.Post(path + "/unarchive").Follow().Lacks("Archived")
	admin.Post(path + "/set-default").RedirectsTo("/settings")
	admin.Get(path).Shows("make another the default first")

	s.StepUp(admin)
	admin.Post("/settings/export").HasStatus(http.StatusForbidden)
	owner.Post("/settings/export").RedirectsTo("/step-up")
	s.StepUp(owner)
	owner.Post("/settings/export").HasStatus(http.StatusOK).Shows(`"project.made_default"`, `"workspace.exported"`, `{"type":"end"`)
}
