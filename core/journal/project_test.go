package journal_test

import (
	"strconv"
	"testing"

	"postmq/core"
	"postmq/core/journal"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

// fill puts one record of each kind in the default project, and returns the session.
func (d desk) fill() string {
	session := d.start("main")
	d.Call("update_build_session_state", args{"build_session_id": session, "current_state_markdown": "Half done."}).OK()
	d.Call("record_build_session_usage", args{"build_session_id": session, "client_session_id": "a", "turns": 1}).OK()
	for _, operation := range []string{"append_decision_log", "file_backlog_item", "record_lesson", "create_rule"} {
		d.Call(operation, args{"title": "Marmot"}).OK()
	}
	return session
}

func TestCountsAndBriefingsStayInTheirProject(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	session := d.fill()
	home := d.Call("get_briefing", nil).Has("handover.build_session_id", session).String("project_id")
	d.Call("send", args{"to": "alice", "payload": 1, "project_id": home}).OK()

	policy, err := core.Do(t.Context(), d.workspace.Person(core.Person{Role: core.Owner}), d.server.Catalog.Workspace.PublishPolicy(),
		workspace.PublishPolicyInput{ProjectID: webtest.Get[core.ID](d.Call("get_briefing", nil), "project_id"), Title: "Reviews", Body: "Ask first."})
	if err != nil {
		t.Fatal(err)
	}
	d.Call("get_briefing", nil).Has("unacknowledged_policies", []journal.PolicyDue{{ID: policy.ID, Title: "Reviews", Version: 1}})

	bound := d.workspace.Issue(d.agent.AccountID, core.IssueInput{ProjectID: d.workspace.Project("other")}).REST()
	stranger := d.server.Workspace().Agent("alice").REST()
	for outsider, code := range map[*webtest.Client]core.Code{&bound: core.Forbidden, &stranger: core.NotFound} {
		call := (*outsider).Call
		call("count_backlog_items_by_status", nil).Has("counts", journal.StatusCounts{})
		call("get_usage_summary", args{"build_session_id": session}).Has("total", journal.Counts{})
		briefing := call("get_briefing", nil).Has("handover", nil).Has("waiting_messages", 0)
		for _, list := range []string{"decisions", "backlog_items", "rules", "unacknowledged_policies"} {
			briefing.Has(list, []string{})
		}
		for _, operation := range []string{"get_briefing", "count_backlog_items_by_status", "query_decisions", "query_applicable_rules"} {
			call(operation, args{"project_id": home}).Refused(code)
		}
		call("append_decision_log", args{"title": "x", "build_session_id": session}).Refused(core.NotFound)
	}

	for i := range 10 {
		d.decide(strconv.Itoa(i), "")
	}
	briefing := d.Call("get_briefing", nil).Has("more", []string{"decisions"}).Has("waiting_messages", 1).Has("handover.current_state_markdown", "Half done.")
	if n := len(briefing.Items("decisions")); n != 10 {
		t.Errorf("the briefing has %d decisions", n)
	}
	d.Call("get_briefing", args{"branch": "other"}).Has("handover", nil)
	d.workspace.Issue(d.agent.AccountID, core.IssueInput{Scopes: core.Scopes{core.ScopeSend}}).REST().
		Call("get_briefing", nil).OK().Has("waiting_messages", nil).Has("unacknowledged_policies", []string{})
}

func TestArchivedProjectsAreReadOnlyAndPurgingErases(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	session := d.fill()
	neighbour := d
	neighbour.Client = d.server.Workspace().Agent("bob").REST()
	neighbour.fill()

	d.server.Exec(`UPDATE projects SET archived_at = now() WHERE workspace_id = $1`, d.workspace.ID)
	d.Call("start_build_session", args{"computer": "desk", "branch": "main"}).Refused(core.ResourceConflict)
	d.Call("record_lesson", args{"title": "x"}).Refused(core.ResourceConflict)
	d.Call("ping_build_session", args{"build_session_id": session}).Refused(core.ResourceConflict)
	d.Call("record_build_session_usage", args{"build_session_id": session, "client_session_id": "a"}).Refused(core.ResourceConflict)
	d.titles("query_lessons", nil, "lessons", "Marmot")

	if err := d.server.Journal.Purge(t.Context(), d.workspace.ID); err != nil {
		t.Fatal(err)
	}
	for _, table := range []string{"build_sessions", "build_session_usage", "decisions", "backlog_items", "lessons", "rules"} {
		var left []core.ID
		if err := d.server.Core.DB.SelectContext(t.Context(), &left, `SELECT workspace_id FROM `+table); err != nil || len(left) != 1 || left[0] == d.workspace.ID {
			t.Errorf("%s holds rows of %v, %v; want only the neighbour's", table, left, err)
		}
	}
}
