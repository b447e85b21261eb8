package journal

import (
	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
)

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	j := site.Journal
	sessions := list(view.Sessions.Title, query(j.ListSessions(), "status", "branch"), view.SessionList)
	site.Handle("GET /journal", sessions)
	site.Handle("GET /journal/sessions", sessions)
	site.Handle("GET /journal/sessions/{build_session_id}", showSession)

	site.Handle("GET /journal/decisions", list(view.Decisions.Title, query(j.ListDecisions(), "search"), view.DecisionList))
	site.Handle("GET /journal/decisions/{decision_id}", showDecision)

	site.Handle("GET /journal/backlog", list(view.Backlog.Title, loadBacklog, view.BacklogList))
	site.Handle("GET /journal/backlog/{backlog_item_id}", showItem)
	site.Handle("POST /journal/backlog/{backlog_item_id}/status", triage)

	site.Handle("GET /journal/lessons", list(view.Lessons.Title, query(j.QueryLessons(), "search", "status"), view.LessonList))
	site.Handle("GET /journal/lessons/{lesson_id}", showLesson)
	site.Handle("POST /journal/lessons/{lesson_id}/status", setLessonStatus)
	site.Handle("GET /journal/lessons/{lesson_id}/promote", startPromotion)
	site.Handle("POST /journal/lessons/{lesson_id}/promote", promote)

	site.Handle("GET /journal/rules", list(view.Rules.Title, query(j.ListRules(), "search", "status"), view.RuleList))
	site.Handle("GET /journal/rules/try", list("Try paths", tryRules, view.Trial))
	site.Handle("GET /journal/rules/new", startRule)
	site.Handle("POST /journal/rules/new", createRule)
	site.Handle("GET /journal/rules/{rule_id}", showRule)
	site.Handle("POST /journal/rules/{rule_id}/status", setRuleStatus)
	site.Handle("GET /journal/rules/{rule_id}/edit", startEdit)
	site.Handle("POST /journal/rules/{rule_id}/edit", editRule)

	site.Handle("GET /journal/usage", list(view.Usage.Title, loadUsage, view.UsageCharts))
}
