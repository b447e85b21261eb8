//go:build browser

package browsertest_test

import (
	"strings"
	"testing"

	"postmq/core"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

// TestPagesThatNoFlowVisits inspects the states that the other tests pass by.
func TestPagesThatNoFlowVisits(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	owner := w.Owner()
	s.StepUp(owner)
	b := browsertest.OpenAs(t, owner)
	for _, path := range []string{
		"/policies", "/journal/backlog", "/journal/decisions", "/journal/lessons", "/journal/rules", "/journal/usage", "/device/denied",
	} {
		b.Go(path).Inspect("empty" + strings.ReplaceAll(path, "/", "-"))
	}
	b.Go("/oauth/authorize?client_id=unknown").Sees("client_id").Inspect("consent-bad-client")

	viewer := browsertest.OpenAs(t, w.SignedIn("viewer@example.com", core.Viewer))
	viewer.Go("/oauth/authorize?" + s.Register("Claude Code").Query().Encode()).Inspect("consent-viewer")
}
