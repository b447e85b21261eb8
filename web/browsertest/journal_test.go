//go:build browser

package browsertest_test

import (
	"fmt"
	"testing"
	"time"

	"postmq/core/journal"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestJournal(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace().Unlimited()
	b := browsertest.OpenAs(t, w.Owner()).Go("/").Click("Journal").Sees("No build sessions yet").Inspect("journal-empty")

	agent := w.Agent("builder").REST()
	call := func(operation string, args webtest.Args) webtest.Response {
		s.Clock.Advance(time.Minute)
		return agent.Call(operation, args).OK()
	}
	session := call("start_build_session", webtest.Args{"computer": "laptop", "branch": "fix-upload", "intent": "Make uploads resumable"}).
		String("build_session.build_session_id")
	first := call("append_decision_log", webtest.Args{"title": "Send 1 MiB chunks", "body_markdown": "The proxy buffers more."}).String("decision.decision_id")
	call("correct_decision_log", webtest.Args{
		"decision_id": first, "title": "Send 4 MiB chunks", "has_public_contract_impact": true, "files_touched": []string{"upload/chunk.go"},
	})
	call("update_build_session_state", webtest.Args{"build_session_id": session, "current_state_markdown": "Chunks work. **Next:**\n\n- retry a `PUT`\n- document it"})
	call("record_build_session_prs", webtest.Args{"build_session_id": session, "related_prs": []webtest.Args{{"url": "https://example.com/acme/api/pull/42"}}})
	call("file_backlog_item", webtest.Args{"title": "The upload test is flaky", "body_markdown": "It fails one run in ten.", "priority": "high"})
	call("record_lesson", webtest.Args{"title": "Never edit a released migration", "body_markdown": "Add a new one."})
	for day := range 20 {
		call("record_build_session_usage", webtest.Args{
			"build_session_id": session, "client_session_id": fmt.Sprint(day), "agent": []string{"codex", "claude-code"}[day%2],
			"models": []string{fmt.Sprint("model-", day%3)}, "input_tokens": 90_000, "output_tokens": 20_000 * (day % 7),
			"cache_read_tokens": 130_000 * (day%5 + 1), "turns": 40, "window_end": s.Core.Now().AddDate(0, 0, -day),
		})
	}
	s.Clock.Advance(journal.SilentAfter)

	b.Go("/journal").Inspect("journal-sessions").Click("Make uploads resumable").Sees("gone silent", "acme/api #42").Inspect("journal-session")
	b.Click("Send 1 MiB chunks").Click("its correction").Sees("Send 4 MiB chunks").Inspect("journal-decision")
	b.Click("Decisions").Fill("Search", "upload/chunk.go").Click("Filter").Sees("Send 4 MiB chunks").Inspect("journal-decisions")
	b.Click("Backlog").Inspect("journal-backlog").Click("The upload test is flaky").Click("Resolve").Sees("are required").Inspect("journal-item")
	b.Fill("Notes", "Raised the timeout.").Click("Resolve").Sees("The item is now resolved.")
	b.Go("/journal/lessons").Inspect("journal-lessons").Click("Never edit a released migration").Inspect("journal-lesson")
	b.Click("Promote to a rule").Fill("Paths", "migrations/**").Inspect("journal-rule-form")
	b.Click("Make rule").Sees("The lesson is now a rule.").Inspect("journal-rule").Click("Rules").Inspect("journal-rules")
	b.Click("Try paths").Fill("Paths", "migrations/0001.sql").Click("Find rules").Sees("Never edit a released migration").Inspect("journal-try")
	b.Go("/journal/usage").Fill("Period", "Last 30 days").Click("Filter").Press("Show as a table").Inspect("journal-usage")
}
