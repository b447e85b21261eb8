package journal_test

import (
	"strings"
	"sync"
	"testing"

	"postmq/core"
	"postmq/core/journal"
	"postmq/web/webtest"
)

func TestStartingResumesUntilTheSessionEnds(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	id := d.Call("start_build_session", args{"computer": "Desk", "branch": "main", "worktree_path": "/src", "intent": "Fix nack"}).
		HasStatus(201).Has("resumed", false).String("build_session.build_session_id")
	d.Call("start_build_session", args{"computer": " desk ", "branch": "main", "worktree_path": "/other"}).HasStatus(200).
		Has("resumed", true).Has("build_session.build_session_id", id).
		Has("build_session.intent", "Fix nack").Has("build_session.worktree_path", "/other")

	bob := d.workspace.Agent("bob").REST()
	bob.Call("start_build_session", args{"computer": "desk", "branch": "main"}).HasStatus(201)
	bob.Call("end_build_session", args{"build_session_id": id}).Refused(core.Forbidden)

	d.Call("end_build_session", args{"build_session_id": id}).OK().Has("build_session.status", "closed")
	d.Call("ping_build_session", args{"build_session_id": id}).Refused(core.ResourceConflict)

	var racers sync.WaitGroup
	for range 6 {
		racers.Go(func() { d.agent.REST().Call("start_build_session", args{"computer": "desk", "branch": "main"}) })
	}
	racers.Wait()
	if all := d.Call("list_build_sessions", args{"ai_account_id": d.agent.AccountID}).Items("build_sessions"); len(all) != 2 {
		t.Errorf("want the closed session and one new one, got %d", len(all))
	}
}

func TestTheKitsSessionSkills(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaMCP)
	id := d.add("start_build_session", "build_session", args{"computer": "desk", "branch": "main", "worktree_path": "/src", "intent": "Work"})
	d.Call("update_build_session_state", args{"build_session_id": id, "current_state_markdown": "    code\n"}).OK()
	for _, status := range []string{"active", "Active"} {
		d.Call("list_build_sessions", args{"status": status}).Has("build_sessions.0.current_state_markdown", "    code\n")
	}

	d.server.Clock.Advance(journal.SilentAfter)
	d.Call("list_build_sessions", args{"status": "silent"}).Has("build_sessions.0.silent", true)
	d.Call("ping_build_session", args{"build_session_id": id}).OK()
	d.Call("get_build_session", args{"build_session_id": id}).Has("build_session.silent", false)
	d.Call("list_build_sessions", args{"status": "silent"}).Has("build_sessions", []string{})

	const pull = "https://github.com/o/r/pull/7"
	item := journal.WorkItem{URL: "https://dev.azure.com/o/p/_workitems/edit/3", Kind: "User Story"}
	prs := []args{{"url": pull}, {"url": pull, "provider": "gitea", "number": 8, "repository": "x/y", "work_item": item}}
	want := []journal.PullRequest{
		{URL: pull, Provider: "github", Number: 7, Repository: "o/r"},
		{URL: pull, Provider: "gitea", Number: 8, Repository: "x/y", WorkItem: &item},
	}
	d.Call("record_build_session_prs", args{"build_session_id": id, "related_prs": prs}).Has("build_session.related_prs", want)
	d.malformed("record_build_session_prs", args{"build_session_id": id}, "related_prs")
	d.malformed("record_build_session_prs", args{"build_session_id": id, "related_prs": []args{{"url": "javascript:x"}}}, "related_prs[0].url")
	d.malformed("end_build_session", args{"build_session_id": id, "related_prs": prs, "related_pr_urls": []string{pull}}, "related_pr_urls")
	d.malformed("end_build_session", args{"build_session_id": id, "related_commit_shas": []string{"abc-123"}}, "related_commit_shas[0]")
	d.Call("end_build_session", args{"build_session_id": id, "session_history_entry_markdown": "Done.", "related_commit_shas": []string{"ABC1234"}}).
		Has("build_session.related_prs", want).Has("build_session.related_commit_shas", []string{"abc1234"}).
		Has("build_session.session_history_entry_markdown", "Done.")
	d.Call("record_build_session_prs", args{"build_session_id": id, "related_prs": []args{}}).Refused(core.ResourceConflict)
	d.Call("list_build_sessions", args{"status": "closed"}).Has("build_sessions.0.build_session_id", id)

	next, long := d.start("main"), strings.Repeat("é", 4001)
	d.Call("update_build_session_state", args{"build_session_id": next, "current_state_markdown": long}).OK()
	d.Call("list_build_sessions", nil).Has("build_sessions.0.current_state_markdown", long[2:]).Has("build_sessions.0.current_state_truncated", true)
	d.Call("record_build_session_prs", args{"build_session_id": next, "related_prs": prs}).OK()
	d.Call("record_build_session_prs", args{"build_session_id": next, "related_prs": []args{}}).Has("build_session.related_prs", []string{})
	ended := d.Call("end_build_session", args{"build_session_id": next, "related_pr_urls": []string{pull}}).Has("build_session.related_prs", want[:1])
	if webtest.Get[string](ended, "build_session.current_state_markdown") != long {
		t.Error("the whole note was not kept")
	}
}
