package mail_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestFilters(t *testing.T) {
	o := open(t)
	o.admin.Get("/messages").Shows("No messages yet", o.URL+"/v1/messages")
	project := o.team.Project("website")
	o.expired("Too late")
	o.send("For bob", webtest.Args{"correlation_id": "deploy"})
	o.send("For alice", webtest.Args{"to": "alice", "project_id": project})

	o.admin.Get("/messages").Shows("Too late", "For bob", "For alice")
	o.admin.Get("/messages?state=expired").Shows("Too late", "Retry selected").Lacks("For bob", "Cancel selected")
	o.admin.Get("/messages?state=pending&sender=alice&recipient=+BOB+").Shows("For bob").Lacks("For alice", "Too late")
	o.admin.Get("/messages?recipient_id="+o.bob.AccountID.String()).Shows("For bob", `value="bob"`).Lacks("For alice")
	o.admin.Get("/messages?correlation_id=deploy").Shows("For bob").Lacks("For alice")
	o.admin.Get("/messages?project_id=" + project.String()).Shows("For alice").Lacks("For bob")
	o.admin.Get("/messages?sender=bob").Shows("No messages match")
	o.admin.Get("/messages?sender=alice&limit=1").Shows("For alice", `rel="next"`).Lacks("For bob")
	o.admin.Get("/messages?sender=carol").HasStatus(404).Shows(`No AI account or member is called "carol"`, `value="carol"`)
	o.admin.Get("/messages?state=lost").HasStatus(400).Shows("state must be one of")

	o.team.Admin.REST().Call("revoke_ai_account", webtest.Args{"ai_account_id": o.bob.AccountID}).OK()
	o.admin.Get("/messages?recipient=bob").Shows("For bob")
}

func TestAMessageShowsItsPayloadAndAttempts(t *testing.T) {
	o := open(t)
	id := o.send("Count", webtest.Args{"payload": raw(`{"n":12345678901234567890123,"x":1.10}`)})
	o.admin.Get("/messages/"+id).Shows(`"n": 12345678901234567890123`, `"x": 1.10`, "Cancel message").Lacks("Discard message")

	o.bob.REST().Call("nack", webtest.Args{"message_id": id, "lease_id": o.take().String("lease_id"), "reason": "disk full"}).OK()
	o.Clock.Advance(time.Minute)
	o.bob.REST().Call("ack", webtest.Args{"message_id": id, "lease_id": o.take().String("lease_id")}).OK()
	o.admin.Get("/messages/"+id).Shows("Nacked", "disk full", "Leased, attempt 2", "Discard message").Lacks("Cancel message", "Retry message")
}

func TestActions(t *testing.T) {
	o := open(t)
	first, second, pending := o.expired("First"), o.expired("Second"), o.send("Third", nil)
	o.admin.Post("/messages/"+first+"/retry").RedirectsTo("/messages/"+first).Follow().Shows("The message was retried.", "Retried")
	o.admin.Post("/messages/" + first + "/retry").HasStatus(409).Shows("is pending, so it cannot be retried")

	o.admin.Post("/messages/cancel", "message_id", first, "message_id", first, "message_id", second, "message_id", pending, "next", "/messages?state=pending").
		RedirectsTo("/messages?state=pending").Follow().Shows("Cancelled 2 of 3 messages. Skipped 1: That message is expired, so it cannot be cancelled.")
	o.admin.Post("/messages/" + first + "/discard").RedirectsTo("/messages").Follow().Lacks("First")
	o.admin.Post("/messages/discard", "message_id", first, "message_id", second, "next", "//example.com").
		RedirectsTo("/messages").Follow().Shows("Discarded 1 of 2 messages. Skipped 1: That message no longer exists.")
	o.admin.Post("/messages/retry").Follow().Shows("Tick the messages to retry first.")
	o.admin.Post("/messages/discard", "message_id", pending, "message_id", "nonsense").HasStatus(400)

	o.audited("message.retried", 1)
	o.audited("message.cancelled", 2)
	o.audited("message.discarded", 2)
}

func TestAViewerReadsNoPayloadAndChangesNothing(t *testing.T) {
	o := open(t)
	viewer := o.team.SignedIn("viewer@example.com", core.Viewer)
	question := o.send("Question", webtest.Args{"payload": raw(`{"text":"hidden-1"}`)})
	answer := o.bob.REST().Call("send", webtest.Args{"in_reply_to": question, "payload": raw(`["hidden-2"]`)}).OK().String("message_id")
	o.admin.Get("/messages/"+question).Shows("hidden-1", "hidden-2")

	for _, path := range []string{"/messages", "/messages/" + question, "/messages/" + answer, "/templates", "/templates/task"} {
		viewer.Get(path).HasStatus(200).Lacks("hidden-", "Compose", "Cancel ", "Send reply", "Publish a")
	}
	viewer.Get("/messages/"+answer).Shows("Question", "Only admins and owners can read payloads")
	viewer.Get("/messages/new").HasStatus(403)
	viewer.Get("/templates/-/publish").HasStatus(403)
	for _, path := range changes(question) {
		viewer.Post(path, "message_id", question, "to", "bob", "payload", "1", "name", "new", "schema", "{}").HasStatus(403)
	}
	viewer.Post("/messages", "format", "text", "template", "task").HasStatus(403)
	viewer.Post("/templates/task", "payload", `{"title": "x"}`).Shows("The payload matches.")
}

func changes(id string) []string {
	paths := []string{"/messages", "/messages/new", "/templates"}
	for _, verb := range []string{"/retry", "/cancel", "/discard"} {
		paths = append(paths, "/messages"+verb, "/messages/"+id+verb)
	}
	return paths
}

func TestOutsidersReachNothing(t *testing.T) {
	o := open(t)
	id := o.send("Private", nil)
	o.admin.Post("/templates", "name", "private", "schema", "{}").HasStatus(303)
	other := o.Workspace()
	other.Account("carol")
	stranger := other.SignedIn("stranger@example.com", core.Owner)

	for _, path := range []string{"/messages/" + id, "/messages/nonsense", "/templates/private", "/templates/-/publish?name=private", "/messages?sender=alice"} {
		stranger.Get(path).HasStatus(404).Lacks("Private")
	}
	stranger.Get("/messages?sender_id="+o.alice.AccountID.String()).Shows("No messages match").Lacks("Private", "alice")
	stranger.Post("/messages/" + id + "/cancel").HasStatus(404)
	stranger.Post("/messages/cancel", "message_id", id).Follow().Shows("Cancelled 0 of 1 message.")
	stranger.Post("/messages", "to", "carol", "payload", "1", "in_reply_to", id).HasStatus(404)

	o.Visitor().Get("/messages").RedirectsTo("/login?next=%2Fmessages")
	for _, path := range changes(id) {
		header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"cross-site"}}
		o.admin.Do(webtest.Request{Method: http.MethodPost, Path: path, Body: "message_id=" + id, Header: header}).HasStatus(403)
	}
	o.take().Has("message_id", id)
}

func TestMarkupStaysText(t *testing.T) {
	o := open(t)
	const markup = `"></textarea><img src=x>`
	o.team.Project(markup)
	id := o.send(markup, webtest.Args{"correlation_id": markup, "payload": webtest.Args{"text": markup}})
	o.bob.REST().Call("nack", webtest.Args{"message_id": id, "lease_id": o.take().String("lease_id"), "reason": markup}).OK()
	o.bob.REST().Call("send", webtest.Args{"in_reply_to": id, "subject": markup, "payload": []string{markup}}).OK()
	o.admin.Post("/templates", "name", "odd", "description", markup, "schema", `{"title": "<img src=x>"}`, "example", `"<img src=x>"`).HasStatus(303)

	pages := []webtest.Page{o.admin.Post("/messages", "to", markup, "subject", markup, "payload", markup)}
	for _, path := range []string{"/messages", "/messages/" + id, "/messages/new?template=odd", "/templates", "/templates/odd", "/templates/-/publish?name=odd"} {
		pages = append(pages, o.admin.Get(path).HasStatus(200))
	}
	for i, p := range pages {
		if strings.Contains(p.Shows("<img src=x>").HTML, "<img src=x>") {
			t.Errorf("page %d holds markup", i)
		}
	}
}
