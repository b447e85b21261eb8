package journal_test

import (
	"slices"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

type args = webtest.Args

// desk is one agent at work in a new workspace.
type desk struct {
	webtest.Client
	t         testing.TB
	server    *webtest.Server
	workspace *webtest.Workspace
	agent     webtest.Agent
}

func newDesk(t testing.TB, via core.Via) desk {
	t.Helper()
	server := webtest.Start(t, webtest.Options{NoLoops: true})
	workspace := server.Workspace().Unlimited()
	agent := workspace.Agent("alice")
	return desk{agent.Over(via), t, server, workspace, agent}
}

// add makes a record and returns its id.
func (d desk) add(operation, thing string, fields args) string {
	d.t.Helper()
	return d.Call(operation, fields).OK().String(thing + "." + thing + "_id")
}

func (d desk) start(branch string) string {
	d.t.Helper()
	return d.add("start_build_session", "build_session", args{"computer": "desk", "branch": branch})
}

func (d desk) decide(title, body string) string {
	d.t.Helper()
	return d.add("append_decision_log", "decision", args{"title": title, "body_markdown": body})
}

func (d desk) malformed(operation string, fields args, field string) {
	d.t.Helper()
	d.Call(operation, fields).Refused(core.MalformedRequest).Has("error.details.field", field)
}

func (d desk) titles(operation string, fields args, list string, want ...string) webtest.Response {
	d.t.Helper()
	r := d.Call(operation, fields).OK()
	if got := r.Strings(list, "title"); !slices.Equal(got, want) {
		d.t.Errorf("%s %v gave %q, want %q", operation, fields, got, want)
	}
	return r
}
