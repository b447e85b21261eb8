package team_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"postmq/core"
)

var postedForm = regexp.MustCompile(`(?s)<form method="post" action="([^"#]+).*?</form>`)

func TestAFormFromBeforeASwitchDoesNothing(t *testing.T) {
	t.Parallel()
	f := newTeam(t)
	other := f.Workspace()
	person := other.SignedIn("both@example.com", core.Owner)
	f.workspace.SignedIn("both@example.com", core.Owner)
	// A member of both, so that their id is good in the wrong workspace too.
	colleague := other.SignedIn("viewer@example.com", core.Viewer)
	person.Post("/workspace", "workspace_id", other.ID.String()).RedirectsTo("/")

	var actions []string
	for _, path := range []string{
		"/connect", "/connections/new", "/accounts/new", "/messages/new", "/templates/-/publish", "/members", pathOf(colleague), "/settings",
	} {
		_, main, _ := strings.Cut(person.Get(path).HasStatus(http.StatusOK).HTML, "<main")
		forms := postedForm.FindAllStringSubmatch(main, -1)
		if len(forms) == 0 {
			t.Errorf("%s has no form", path)
		}
		for _, form := range forms {
			actions = append(actions, form[1])
			if !strings.Contains(form[0], `name="shown_in" value="`+other.ID.String()) {
				t.Errorf("the form for %s does not name its workspace", form[1])
			}
		}
	}

	person.Post("/workspace", "workspace_id", f.workspace.ID.String()).RedirectsTo("/")
	for _, action := range actions {
		person.Post(action, "shown_in", other.ID.String(), "role", "admin", "friendly_name", "stray").
			HasStatus(http.StatusConflict).Shows("That form was for another workspace")
	}
	f.hasRole("viewer@example.com", core.Viewer)
	person.Get("/accounts").Lacks("stray")
	person.Post("/accounts/new", "friendly_name", "stray").Follow().Shows("stray")
}
