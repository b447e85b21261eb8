package journal_test

import (
	"html"
	"net/http"
	"strings"
	"testing"
	"time"

	"postmq/core/journal"
	"postmq/web/webtest"
)

var tabs = []string{"/journal/sessions", "/journal/decisions", "/journal/backlog", "/journal/lessons", "/journal/rules", "/journal/usage"}

// fill makes one record of each kind with this text in every field, and returns their pages.
func (d desk) fill(text, project string) []string {
	link := "https://example.com/a/b/pull/1?" + text
	session := d.add("start_build_session", "build_session",
		webtest.Args{"computer": text, "branch": text, "worktree_path": text, "intent": text, "project_id": project})
	body := text + "\n\n[go](javascript:alert(1)) [write](mailto:a@example.com) b@example.com ![picture](https://example.com/p.png) **strong**"
	prose := func(more webtest.Args) webtest.Args {
		more["title"], more["body_markdown"], more["project_id"] = text, body, project
		return more
	}
	decision := d.add("append_decision_log", "decision", prose(webtest.Args{"files_touched": []string{text}, "source_pr_url": link}))
	item := d.add("file_backlog_item", "backlog_item", prose(webtest.Args{"category": text, "issue_url": link}))
	lesson := d.add("record_lesson", "lesson", prose(webtest.Args{}))
	rule := d.add("create_rule", "rule", prose(webtest.Args{"file_paths": []string{text}, "languages": []string{text}}))
	d.agent.Call("triage_backlog_item", webtest.Args{"backlog_item_id": item, "status": "dismissed", "dismissal_reason": body}).OK()
	d.agent.Call("update_build_session_state", webtest.Args{"build_session_id": session, "current_state_markdown": body}).OK()
	d.agent.Call("end_build_session", webtest.Args{
		"build_session_id": session, "session_history_entry_markdown": body,
		"related_prs": []webtest.Args{{"url": link, "repository": text, "work_item": webtest.Args{"url": link, "kind": text}}},
	}).OK()
	d.agent.Call("record_build_session_usage",
		webtest.Args{"build_session_id": session, "client_session_id": "1", "agent": text, "models": []string{text}, "output_tokens": 5}).OK()
	return []string{
		"/journal/sessions/" + session, "/journal/decisions/" + decision, "/journal/backlog/" + item,
		"/journal/lessons/" + lesson, "/journal/rules/" + rule,
	}
}

func TestTabsKeepToTheirProjectAndWorkspace(t *testing.T) {
	d := open(t)
	north, south := d.team.Project("North").String(), d.team.Project("South").String()
	records := d.fill("walrus", north)
	d.fill("penguin", south)
	for _, tab := range tabs {
		d.viewer.Get(tab).Shows("walrus", "penguin")
		d.viewer.Get(tab+"?project_id="+north).Shows("walrus", `href="/journal/rules?project_id=`+north).Lacks("penguin")
		d.stranger.Get(tab).Shows("curl " + d.URL + "/v1/").Lacks("walrus")
		d.stranger.Get(tab + "?project_id=" + north).HasStatus(http.StatusNotFound)
		d.Visitor().Get(tab).HasStatus(http.StatusSeeOther)
	}
	for _, tab := range tabs[1:5] {
		d.viewer.Get(tab + "?search=+PENGUINS").Shows("penguin").Lacks("walrus")
		d.viewer.Get(tab + "?search=narwhal").Shows("Nothing matches")
		next := d.find(d.viewer.Get(tab+"?limit=1").Lacks("walrus"), `href="([^"]+)"[^>]+rel="next"`)
		d.viewer.Get(html.UnescapeString(next)).Shows("walrus").Lacks("penguin")
	}
	for _, record := range records {
		d.viewer.Get(record).Shows("walrus", "North", "<strong>strong</strong>").Lacks(`action="/journal`, "/edit", "/promote")
		d.stranger.Get(record).HasStatus(http.StatusNotFound)
		d.viewer.Get(record + "x").HasStatus(http.StatusNotFound)
	}
	d.viewer.Get("/journal/backlog?status=lost&search=kept").HasStatus(http.StatusBadRequest).Shows("Status must be", `value="kept"`)
}

func TestMarkupStaysText(t *testing.T) {
	d := open(t)
	const markup = `"><b>bold</b>`
	records := d.fill(markup, d.team.Project("North").String())
	// No operation stores such an address, but a page does not rely on that.
	d.Exec(`UPDATE backlog_items SET closing_pr_url = 'mailto:someone@example.com'`)
	for _, path := range append(append(records, tabs...), records[3]+"/promote", records[4]+"/edit") {
		page := d.admin.Get(path).Shows(markup)
		for _, unsafe := range []string{"<b>", `href="javascript:`, `href="mailto:`, `src="https:`} {
			if strings.Contains(page.HTML, unsafe) {
				t.Errorf("%s holds %s", path, unsafe)
			}
		}
	}
	d.admin.Get(records[2]).Shows(`href="https://example.com/a/b/pull/1?`, "mailto:someone@example.com")
}

func TestSessionTimeline(t *testing.T) {
	d := open(t)
	session := d.add("start_build_session", "build_session", webtest.Args{"computer": "laptop", "branch": "fix-upload"})
	d.Clock.Advance(time.Minute)
	first := d.add("append_decision_log", "decision", webtest.Args{"title": "Retry twice"})
	d.Clock.Advance(time.Minute)
	d.agent.Call("update_build_session_state", webtest.Args{"build_session_id": session, "current_state_markdown": "Halfway."}).OK()
	d.Clock.Advance(time.Minute)
	second := d.add("correct_decision_log", "decision", webtest.Args{"decision_id": first, "title": "Retry once"})

	page := "/journal/sessions/" + session
	d.find(d.viewer.Get(page).Lacks("gone silent"), `(?s)Timeline.*Retry once.*Hand-over note written.*Retry twice.*Superseded.*Started.*Details`)
	d.viewer.Get(page+"?limit=1").Shows("Retry once").Lacks("Retry twice", "note written")
	d.viewer.Get(page+"?cursor="+second).Shows("Retry twice", "note written").Lacks("Retry once")
	d.viewer.Get("/journal/decisions/"+first).Shows("no longer stands", "/journal/decisions/"+second, page)
	d.viewer.Get("/journal/decisions/"+second).Shows("This corrects", "/journal/decisions/"+first).Lacks("no longer stands")

	d.viewer.Get("/journal/sessions?status=silent").Lacks("fix-upload")
	d.Exec(`UPDATE build_sessions SET last_seen_at = $1`, d.Core.Now().Add(-journal.SilentAfter))
	d.viewer.Get("/journal/sessions?status=silent").Shows("fix-upload")
	d.viewer.Get("/journal").Shows(">Silent</span>")
	d.viewer.Get(page).Shows("gone silent")
}

func TestUsage(t *testing.T) {
	d := open(t)
	session := d.add("start_build_session", "build_session", webtest.Args{"computer": "laptop", "branch": "main"})
	report := func(model string, daysAgo, input, cached int) string {
		at := d.Core.Now().UTC().AddDate(0, 0, -daysAgo)
		d.agent.Call("record_build_session_usage", webtest.Args{
			"build_session_id": session, "client_session_id": model, "agent": "codex", "models": []string{model},
			"input_tokens": input, "cache_read_tokens": cached, "window_end": at,
		}).OK()
		return at.Format("2 Jan")
	}
	today, earliest, before := report("swift", 0, 1000, 234), report("steady", 6, 50, 0), report("ancient", 7, 7000, 0)

	d.viewer.Get("/journal/usage?days=7").Lacks("ancient").Shows(
		"1,284 tokens in this period", today+": 1,234 tokens", earliest+": 50 tokens",
		"By agent", "codex", "By model", "swift", "steady", "By project", "By AI account", "builder")
	d.viewer.Get("/journal/usage").Shows("8,284 tokens in this period", before+": 7,000 tokens", "ancient")
	d.viewer.Get("/journal/usage?days=8").HasStatus(http.StatusBadRequest).Shows("Period must be 7, 30 or 90 days")
	d.viewer.Get("/journal/sessions/" + session).Shows("8,284 in")
}
