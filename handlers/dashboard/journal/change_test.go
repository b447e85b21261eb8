package journal_test

import (
	"net/http"
	"testing"

	"postmq/web/webtest"
)

func TestTriage(t *testing.T) {
	d := open(t)
	file := func(title string) string {
		return "/journal/backlog/" + d.add("file_backlog_item", "backlog_item", webtest.Args{"title": title})
	}
	fixed, dropped := file("Flaky upload"), file("Rename everything")
	d.viewer.Get(fixed).Lacks(`action="/journal`)

	d.submit(fixed+"/status", "status", "in_progress").Shows("The item is now in progress.", "Return to open")
	d.admin.Post(fixed+"/status", "status", "resolved", "closing_notes", " ").
		HasStatus(http.StatusBadRequest).Shows("Notes or a pull request are required")
	d.admin.Post(fixed+"/status", "status", "resolved", "closing_notes", "Raised the timeout", "closing_pr_url", "ftp://example.com/1").
		HasStatus(http.StatusBadRequest).Shows("Pull request must be an http or https URL", "Raised the timeout")
	d.submit(fixed+"/status", "status", "resolved", "closing_notes", "Raised the timeout").
		Shows("Raised the timeout", "Triaged by").Lacks(`action="/journal`)
	d.admin.Post(fixed+"/status", "status", "dismissed", "dismissal_reason", "Typed too late").
		HasStatus(http.StatusConflict).Shows("which is final", "Typed too late")

	d.admin.Post(dropped+"/status", "status", "dismissed").HasStatus(http.StatusBadRequest).Shows("Reason is required")
	d.submit(dropped+"/status", "status", "dismissed", "dismissal_reason", "Not worth it").Shows("Not worth it")

	list := d.viewer.Get("/journal/backlog?status=resolved").Shows("Flaky upload").Lacks("Rename everything")
	for status, want := range map[string]string{"Open": "0", "In progress": "0", "Resolved": "1", "Dismissed": "1"} {
		if got := d.find(list, `>`+status+`</p>\s*<p[^>]*>(\d+)<`); got != want {
			t.Errorf("%s counts %s, want %s", status, got, want)
		}
	}
}

func TestRules(t *testing.T) {
	d := open(t)
	const create = "/journal/rules/new"
	d.viewer.Get("/journal/rules").Lacks(create)
	d.viewer.Post(create, "title", "Mine").HasStatus(http.StatusForbidden)
	d.stranger.Post(create, "title", "Mine", "project_id", d.team.Project("North").String()).HasStatus(http.StatusNotFound)
	d.admin.Post(create, "title", "Keep migrations", "file_paths", "ok/**\r\ndb/[").
		HasStatus(http.StatusBadRequest).Shows("Paths is not a valid glob", "Keep migrations", "db/[")

	key := d.find(d.admin.Get(create), `name="idempotency_key" value="(\w+)"`)
	form := []string{"idempotency_key", key, "title", "Keep migrations", "file_paths", " db/*.{sql,go} \r\n\r\nschema/**", "languages", "SQL"}
	rule := d.admin.Post(create, form...).HasStatus(http.StatusSeeOther).Header.Get("Location")
	d.admin.Post(create, form...).RedirectsTo(rule)
	d.audited("rule.created", 1)
	d.admin.Get(rule+"/edit").Shows("db/*.{sql,go}\nschema/**", `value="Keep migrations"`)
	d.stranger.Get(rule + "/edit").HasStatus(http.StatusNotFound)

	const try = "/journal/rules/try?file_paths=README.md%0D%0Adb/1.sql"
	d.viewer.Get(try).Shows("No rule applies")
	d.viewer.Get(try + "&languages=sql").Shows(rule)
	d.stranger.Get(try + "&languages=sql").Shows("No rule applies")

	d.submit(rule+"/edit", "title", "Never edit a migration", "file_paths", "db/**", "languages", "").Shows("Never edit a migration").Lacks("SQL")
	d.viewer.Get(try).Shows(rule)
	d.viewer.Get("/journal/rules/try?file_paths=README.md").Lacks(rule)
	d.submit(rule+"/status", "status", "retired").Shows("The rule is now retired.", "db/**")
	d.viewer.Get(try).Lacks(rule)
	d.submit(rule+"/status", "status", "active")
	d.viewer.Get(try).Shows(rule)
	d.audited("rule.updated", 3)
}

func TestPromotion(t *testing.T) {
	d := open(t)
	lesson := "/journal/lessons/" + d.add("record_lesson", "lesson", webtest.Args{"title": "Migrate first", "body_markdown": "Or tests hang."})
	d.submit(lesson+"/status", "status", "retired").Shows("The lesson is now retired.", "Restore")
	d.admin.Get(lesson+"/promote").Shows(`value="Migrate first"`, "Or tests hang.")
	d.stranger.Get(lesson + "/promote").HasStatus(http.StatusNotFound)

	d.submit(lesson+"/promote", "title", "Always migrate first", "operations", "test").Shows("Always migrate first", "Or tests hang.", lesson)
	rule := d.find(d.admin.Get(lesson).Lacks("/promote"), `href="(/journal/rules/\w+)"`)
	d.viewer.Get("/journal/rules/try?operations=test").Shows(rule)
	d.admin.Post(lesson+"/promote", "title", "Again").HasStatus(http.StatusConflict).Shows("has become the rule", `value="Again"`)
	d.audited("rule.created", 1)
}
