package workspace_test

import (
	"strings"
	"testing"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

func TestPoliciesArePagedBySizeAndAcknowledgedTogether(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	op := s.Catalog.Workspace.PublishPolicy()
	short := do(t, owner(s, w), op, workspace.PublishPolicyInput{Title: "Short", Body: "Ask."})
	long := do(t, owner(s, w), op, workspace.PublishPolicyInput{Title: "Long", Body: strings.Repeat("a", 70_000)})
	agent := w.Agent("alice").MCP()
	agent.Call("get_policies", nil).Has("next_cursor", long.ID)
	agent.Call("get_policies", webtest.Args{"cursor": long.ID}).Has("policies.0.body_markdown", "Ask.").Has("next_cursor", nil)

	do(t, owner(s, w), op, workspace.PublishPolicyInput{PolicyID: short.ID, Replaces: 1, Title: "Short", Body: "Ask twice."})
	both := func(version int) webtest.Args {
		return webtest.Args{"policies": []workspace.PolicyVersion{{PolicyID: long.ID, Version: 1}, {PolicyID: short.ID, Version: version}}}
	}
	agent.Call("acknowledge_policies", both(1)).Refused(core.ResourceConflict).Has("error.details.field", "policies[1].version")
	agent.Call("get_policies", webtest.Args{"unacknowledged": true}).Has("policies.0.title", "Long")
	agent.Call("acknowledge_policies", both(2)).OK()
	agent.Call("acknowledge_policies", both(2)).OK()
	agent.Call("get_policies", webtest.Args{"unacknowledged": true}).Has("policies", []int{})
}

func TestAnArchivedProjectTakesNoMailButDeliversWhatWaits(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	id, agent := w.Project("old"), w.Agent("alice")
	bound := w.Issue(agent.AccountID, core.IssueInput{ProjectID: id}).REST()
	project, letter := webtest.Args{"project_id": id}, webtest.Args{"to": "alice", "payload": 1}
	bound.Call("send", letter).OK()

	agent.REST().Call("archive_project", project).OK()
	agent.REST().Call("set_default_project", project).Refused(core.ResourceConflict)
	bound.Call("send", letter).Refused(core.ResourceConflict)
	bound.Call("get_pending", nil).Has("messages.0.payload", 1)

	agent.REST().Call("unarchive_project", project).Has("project.archived_at", nil)
	agent.REST().Call("set_default_project", project).Has("project.is_default", true)
	agent.REST().Call("archive_project", project).Refused(core.ResourceConflict)
	agent.REST().Call("whoami", nil).Has("workspace.default_project_id", id)
	bound.Call("send", letter).OK()
}
