package workspace_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

func publish(t *testing.T, s *webtest.Server, in workspace.AdvisoryInput) core.ID {
	t.Helper()
	return do(t, s.Core.InstallationCall(), s.Catalog.Workspace.PublishAdvisory(), in).ID
}

func TestAdvisoriesAsTheKitReadsThem(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	agent := w.Agent("alice", core.ScopeSend)
	get := func(query string) webtest.Response {
		return agent.Do(http.MethodGet, "/v1/advisories?"+query, "").HasStatus(http.StatusOK)
	}
	if got := strings.TrimSpace(string(get("").Body)); got != `{"advisories":[],"next_cursor":null,"not_shown":0}` {
		t.Errorf("got %s", got)
	}

	const awkward = `"severity":"critical" and "severity`
	id := publish(t, s, workspace.AdvisoryInput{Title: new("severity"), Text: new(awkward), Client: new("claude-code"), Component: new("wake"), FixedIn: new("1.10.0")})
	for query, applies := range map[string]string{
		"": "possibly", "client=claude-code&components=wake:1.6.0": "yes", "client=zcode": "", "components=wake:1.10.0": "",
		"components=usage:1.0.0": "", "components=usage:1.0.0&partial=true": "possibly", "client=claude-code&components=odd": "possibly",
		"client=claude-code&kit_version=1.6.0&install_id=abcd_-12&components=x-1:2.0.0,wake:1.9.9&install_route=pmq&partial=false&origin_hash=" + strings.Repeat("a", 64): "yes",
	} {
		r := get(query)
		if applies == "" {
			r.Has("advisories", []int{}).Has("not_shown", 1)
			continue
		}
		r.Has("advisories.0.applies", applies).Has("advisories.0.receipt.acknowledged_at", nil)
		if strings.Count(string(r.Body), `"severity"`) != 1 || r.String("advisories.0.text") != awkward {
			t.Errorf("%s: %s", query, r.Body)
		}
	}
	for _, components := range []any{"wake:1.6.0", webtest.Args{"wake": "1.6.0"}} {
		agent.MCP().Call("list_advisories", webtest.Args{"client": "claude-code", "components": components, "project_hint": "app", "partial": false}).
			OK().Has("advisories.0.applies", "yes")
	}

	agent.MCP().Call("mark_advisory_reported", webtest.Args{"advisory_id": id, "revision": 2}).Refused(core.ResourceConflict)
	agent.MCP().Call("mark_advisory_reported", webtest.Args{"advisory_id": id, "revision": 1}).OK()
	get("").Has("not_shown", 1)
	get("include_reported=true").Has("advisories.0.receipt.reported_at", core.At(s.Core.Now()))
	w.Agent("bob").REST().Call("list_advisories", nil).Has("advisories.0.advisory_id", id)

	publish(t, s, workspace.AdvisoryInput{Title: new("Old kit"), FixedIn: new("2.0.0")})
	for _, fixed := range []string{"2.0.0", "2", "2.1", "2.0.0.1"} {
		get("kit_version="+fixed).Has("not_shown", 2)
	}
	get("kit_version=1.9").Has("advisories.0.applies", "yes")
	get("kit_version=2.0.0.0.0").Has("advisories.0.applies", "possibly")
	get("kit_version=2.0.0&partial=true").Has("advisories.0.applies", "possibly")
	for range 25 {
		publish(t, s, workspace.AdvisoryInput{Title: new("More")})
	}
	get("&cursor="+get("").String("next_cursor")).Has("advisories.0.title", "Old kit").Has("next_cursor", nil)
}

func TestTheWakeStreamTellsOfAdvisories(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{Queue: queue.Config{KeepAlive: 20 * time.Millisecond}})
	agent := s.Workspace().Agent("alice")
	stream := agent.Listen("")
	stream.Expect("inbox")
	id := publish(t, s, workspace.AdvisoryInput{Title: new("Outage"), Severity: new("Critical")})
	first := stream.Expect("advisory")
	if first.Has("active", 1).Has("critical", 1); first.ID != "" {
		t.Errorf("the event has the id %s", first.ID)
	}
	later := agent.Listen("")
	later.Expect("inbox")
	later.Expect("advisory").Has("active_digest", first.String("active_digest"))

	agent.REST().Call("mark_advisory_reported", webtest.Args{"advisory_id": id, "revision": 1}).OK()
	s.Clock.Advance(time.Second)
	stream.Expect("advisory").Has("active", 0).Has("active_digest", nil)

	ref := workspace.AdvisoryRef{AdvisoryID: id}
	do(t, s.Core.InstallationCall(), s.Catalog.Workspace.ReviseAdvisory(),
		workspace.ReviseAdvisoryInput{AdvisoryRef: ref, AdvisoryInput: workspace.AdvisoryInput{Severity: new("info")}})
	if stream.Expect("advisory").Has("active", 1).Has("critical", 0).String("active_digest") == first.String("active_digest") {
		t.Error("a revision kept the digest")
	}
	do(t, s.Core.InstallationCall(), s.Catalog.Workspace.EndAdvisory(), ref)
	stream.Expect("advisory").Has("active", 0)
}
