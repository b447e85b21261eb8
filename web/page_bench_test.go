package web_test

import (
	"net/http"
	"strings"
	"testing"
)

// benchedPages holds the dashboard's pages, with their main filters, apart from
// the forms that a link or an MFA step leads to. Words in capitals stand for ids.
var benchedPages = []string{
	"/", "/?period=day", "/?period=week",
	"/messages", "/messages?state=pending", "/messages?state=leased", "/messages?state=acked", "/messages?state=dead",
	"/messages?state=expired", "/messages?state=cancelled", "/messages?correlation_id=job-5000", "/messages?in_reply_to=MESSAGE",
	"/messages?sender_id=ACCOUNT", "/messages?recipient_id=ACCOUNT", "/messages?state=pending&recipient_id=ACCOUNT",
	"/messages?state=dead&recipient_id=ACCOUNT", "/messages/MESSAGE", "/messages/new",
	"/templates", "/templates/task", "/templates/-/publish",
	"/resources", "/resources?in_use=true", "/resources?search=lock-7", "/resources/RESOURCE",
	"/journal", "/journal/sessions?status=silent", "/journal/sessions?status=closed", "/journal/sessions/SESSION",
	"/journal/decisions", "/journal/decisions?search=chunks", "/journal/decisions/DECISION",
	"/journal/backlog", "/journal/backlog?status=resolved", "/journal/backlog?search=proxy", "/journal/backlog/ITEM",
	"/journal/lessons", "/journal/lessons/LESSON", "/journal/lessons/LESSON/promote",
	"/journal/rules", "/journal/rules/new", "/journal/rules/RULE", "/journal/rules/RULE/edit", "/journal/rules/try?file_paths=README.md",
	"/journal/usage", "/journal/usage?days=90",
	"/accounts", "/accounts?status=frozen", "/accounts?search=agent-7", "/accounts/new", "/accounts/ACCOUNT",
	"/connections", "/connections?status=ended", "/connections?search=laptop+7", "/connections?ai_account_id=ACCOUNT",
	"/connections/new", "/connections/CREDENTIAL", "/connections/CREDENTIAL/edit", "/connect", "/connect/CREDENTIAL",
	"/limits", "/policies", "/policies/new", "/policies/POLICY", "/policies/POLICY/edit", "/settings/projects/PROJECT", "/settings/export",
	"/webhooks", "/webhooks/new", "/webhooks/WEBHOOK", "/webhooks/WEBHOOK?state=failed", "/webhooks/WEBHOOK?state=pending", "/webhooks/WEBHOOK/edit",
	"/audit", "/audit?type=credential", "/audit?type=workspace.created", "/audit?actor=agent-7", "/audit?actor=ACCOUNT",
	"/audit?subject_id=ACCOUNT", "/audit?since=9d&until=8d", "/audit?type=credential.revoked&actor=agent-7",
	"/members", "/members/USER", "/settings", "/settings/delete",
	"/security", "/security/mfa", "/security/password", "/security/email", "/step-up", "/login",
}

// BenchmarkPages times each page through HTTP, in a workspace of a million
// messages. Loading them takes minutes:
//
//	go test ./web -run '^$' -bench Pages -benchtime 20x -timeout 30m
func BenchmarkPages(b *testing.B) {
	b.Run("one inbox", func(b *testing.B) { loadCrowd(b, 1).timePages(b) })
	b.Run("many inboxes", func(b *testing.B) {
		c := loadCrowd(b, loadedAccounts)
		b.Run("waiting", c.timePages)
		b.Run("settled", func(b *testing.B) {
			c.settle()
			c.timePages(b)
		})
	})
}

func (c crowd) timePages(b *testing.B) {
	ids := strings.NewReplacer(append(c.journal, "ACCOUNT", c.account.String(), "CREDENTIAL", c.credential.String(), "MESSAGE", c.message.String(),
		"RESOURCE", c.resource.String(), "USER", c.owner.UserID.String(), "WEBHOOK", c.webhook.String(),
		"POLICY", c.policy.String(), "PROJECT", c.project.String())...)
	for _, address := range benchedPages {
		// A slash in a benchmark's name would start another level of -bench.
		b.Run(strings.ReplaceAll("page"+address, "/", ":"), func(b *testing.B) {
			visitor := c.owner
			if address == "/login" {
				visitor = c.Visitor()
			}
			get := func() {
				if page := visitor.Get(ids.Replace(address)); page.Status != http.StatusOK {
					b.Fatalf("%s answered %d", address, page.Status)
				}
			}
			get()
			for b.Loop() {
				get()
			}
		})
	}
}
