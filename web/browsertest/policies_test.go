//go:build browser

package browsertest_test

import (
	"testing"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestPoliciesAndProjects(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	owner := w.Owner()
	s.StepUp(owner)
	w.Project("Shop")
	w.Agent("reviewer")
	_, err := core.Do(t.Context(), s.Core.InstallationCall(), s.Catalog.Workspace.PublishAdvisory(),
		workspace.AdvisoryInput{Title: new("Upgrade at 22:00 UTC"), Text: new("Expect a minute of 503s."), Severity: new("warning")})
	if err != nil {
		t.Fatal(err)
	}
	b := browsertest.OpenAs(t, owner).Go("/policies").Sees("No policies yet")
	b.Click("New policy").Fill("Title", "Code review").
		Fill("Text", "# Before merging\n- Run `go test`\n- Read <b>[the guide](https://example.com)</b>\n\n| Step | Who |\n|---|--:|\n| Merge | A person |").
		Inspect("policy-new").Click("Publish").Sees("<b>the guide</b>", "Not acknowledged").Inspect("policy")
	b.Go("/policies").Sees("0 of 1 agent").Inspect("policies")
	b.Go("/settings").Click("Shop").Inspect("project").Press("Archive").Click("Archive").Sees("Archived")
	b.Click("Export records").Inspect("export")
}
