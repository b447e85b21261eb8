//go:build browser

package browsertest_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestOverviewLimitsAndAudit(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	b := browsertest.OpenAs(t, w.Owner())
	b.Go("/limits").Sees("Every bucket is full").Inspect("limits-empty")
	b.Go("/").Sees("Connect your first agent").Inspect("overview-empty")

	planner, reviewer := w.Agent("planner"), w.Agent("reviewer")
	w.Issue(w.Account("release-bot"), core.IssueInput{Name: "ci runner", ExpiresAt: core.At(s.Clock.Now().Add(72 * time.Hour))})
	send := func(to string, n int, more webtest.Args) {
		more["to"], more["payload"] = to, 1
		for range n {
			planner.REST().Call("send", more).OK()
		}
	}
	send("release-bot", 12, webtest.Args{})
	send("reviewer", 2, webtest.Args{"subject": "Review the uploader's retry", "ttl_seconds": 60})
	s.Clock.Advance(20 * time.Minute)
	send("reviewer", 130, webtest.Args{})
	s.Exec(`
		INSERT INTO traffic (workspace_id, minute, sent, acked, failed)
		SELECT $1, date_trunc('minute', $2::timestamptz) - n * interval '1 minute',
		       70 + 40 * sin(n / 7.0) + n % 5 * 4, 68 + 36 * sin((n + 1) / 7.0), (n % 17 = 0)::int * 9
		FROM generate_series(1, 5000) n
		ON CONFLICT DO NOTHING`, w.ID, s.Clock.Now())
	stream := reviewer.Listen("")
	defer stream.Close()
	b.Awaits("Mail for release-bot is not being collected")
	b.Go("/").Inspect("overview").Click("Last week").Press("Show as a table").Sees("Sent in the last week", "Start, UTC")

	b.Click("Limits").Sees("planner", "70 of 200").Inspect("limits")

	b.Click("Audit log").Fill("Type", "Credential").Fill("Since", "2 days ago").Click("Filter")
	b.Press("credential.issued").Sees("administrative", "Events from").Inspect("audit")
	b.Fill("Actor", "nobody").Click("Filter").Sees("No events match").Inspect("audit-empty")
}
