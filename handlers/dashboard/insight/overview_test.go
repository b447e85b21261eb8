package insight_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

const markup = `<img src=x onerror="alert(1)">`

var pages = []string{"/", "/limits", "/audit", "/audit/export"}

func start(t *testing.T) (*webtest.Server, *webtest.Workspace) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	return s, s.Workspace()
}

func staysText(t *testing.T, page webtest.Page) {
	t.Helper()
	if page.Shows(markup); strings.Contains(page.HTML, "<img src=x") {
		t.Fatal("markup reached the page")
	}
}

func await(t *testing.T, v *webtest.Visitor, path, text string) webtest.Page {
	t.Helper()
	webtest.Eventually(t, path+" shows "+text, func() bool { return strings.Contains(v.Get(path).HTML, text) })
	return v.Get(path)
}

func TestEveryMemberMayReadAndNobodyElse(t *testing.T) {
	s, w := start(t)
	stranger, viewer := s.Workspace().SignedIn("stranger@example.com", core.Owner), w.SignedIn("viewer@example.com", core.Viewer)
	agent := w.Issue(w.Account("ours-alone"), core.IssueInput{ExpiresAt: core.At(s.Clock.Now().Add(time.Hour))})
	agent.REST().Call("send", webtest.Args{"to": "ours-alone", "payload": "top secret"}).OK()
	for _, path := range pages {
		viewer.Get(path).HasStatus(http.StatusOK).Shows("ours-alone").Lacks("top secret", agent.Credential)
		stranger.Get(path).HasStatus(http.StatusOK).Lacks("ours-alone", agent.CredentialID.String())
		if to := s.Visitor().Get(path).HasStatus(http.StatusSeeOther).Header.Get("Location"); !strings.HasPrefix(to, "/login") {
			t.Errorf("%s sends someone who is signed out to %s", path, to)
		}
	}
}

func TestANewWorkspaceIsShownTheWayIn(t *testing.T) {
	_, w := start(t)
	owner := w.Owner()
	owner.Get("/").Shows("Connect your first agent", `href="/connect"`, "No messages in the last hour").Lacks("Needs attention")
	w.SignedIn("viewer@example.com", core.Viewer).Get("/").Shows("Ask an admin").Lacks(`href="/connect"`)
	owner.Get("/?period=year").HasStatus(http.StatusBadRequest).Shows("hour, day, week")

	w.Agent("alice").REST().Call("send", webtest.Args{"to": "alice", "payload": 1}).OK()
	await(t, owner, "/", "Connect an agent").Lacks("No agent has connected yet")
	await(t, owner, "/?period=week", "In the last week: 1 sent, 0 acked, 0 failed")
}

func TestWhatNeedsAttention(t *testing.T) {
	s, w := start(t)
	owner, admin := w.Owner(), w.Admin.REST()
	alice, bob, idle := w.Agent("alice"), w.Agent("bob"), w.Agent("idle")
	w.Issue(alice.AccountID, core.IssueInput{Name: markup, ExpiresAt: core.At(s.Clock.Now().Add(72 * time.Hour))})
	for _, to := range []string{"bob", "idle"} {
		alice.REST().Call("send", webtest.Args{"to": to, "payload": 1}).OK()
	}
	bob.REST().Call("send", webtest.Args{"to": "idle", "payload": 1, "subject": "Late " + markup, "ttl_seconds": 60}).OK()
	admin.Call("freeze_ai_account", webtest.Args{"ai_account_id": idle.AccountID}).OK()
	admin.Call("rotate_credential", webtest.Args{"credential_id": alice.CredentialID, "overlap_window": "PT5H"}).OK()
	owner.Get("/").Shows("of alice expires", "in 3 days", "idle was frozen", "Nobody is listening").Lacks("still in use", "not being collected")

	s.Clock.Advance(16 * time.Minute)
	stream := alice.Listen("")
	defer stream.Close()
	stream.Expect("inbox")
	page := await(t, owner, "/", "the old key is still in use").
		Shows("Mail for bob is not being collected", "0 dead, 1 expired", "Late "+markup, "/accounts/"+alice.AccountID.String()).
		Lacks("Mail for idle")
	staysText(t, page)
}

func TestCountsOfWaitingMailStop(t *testing.T) {
	s, w := start(t)
	fill := func(name string, n int) {
		s.Exec(`
			INSERT INTO queue (recipient_id, message_id, workspace_id, project_id, available_at, size, state, priority)
			SELECT $1, gen_random_uuid(), $2, $2, $3, 1, 'ready', 1 FROM generate_series(1, $4)`, w.Account(name), w.ID, s.Clock.Now(), n)
		s.Clock.Advance(time.Second)
	}
	for i := range 10 {
		fill(fmt.Sprint("shallow-", i), 111)
	}
	owner := w.Owner()
	owner.Get("/").Shows(">1,110<", ">111<", "Mail also waits for 2 other accounts")

	s.Exec(`TRUNCATE queue`)
	for i := range 3 {
		fill(fmt.Sprint("deep-", i), queue.MaxCounted+1)
	}
	owner.Get("/").Shows(">10,000+<", ">100+<").Lacks("10,001")
}
