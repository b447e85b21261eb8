package access_test

import (
	"net/http"
	"strconv"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// BenchmarkPages gets each page of a workspace with 1,000 accounts and 1,000 credentials.
func BenchmarkPages(b *testing.B) {
	s := newScene(b)
	err := s.w.Operator().Change(b.Context(), func(tx *core.Tx) (err error) {
		issue := core.IssueInput{Tier: core.Operational, Scopes: webtest.ScopesOf(core.Operational)}
		for i := 0; i < 1000 && err == nil; i++ {
			if issue.AccountID, err = tx.CreateAccount(b.Context(), core.CreateAccountInput{FriendlyName: "agent-" + strconv.Itoa(i)}); err == nil {
				_, _, err = tx.IssueCredential(b.Context(), issue)
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	grant := s.w.Connect("editor")
	for name, path := range map[string]string{
		"connect": "/connect", "connections": "/connections", "search": "/connections?search=alice", "issue": "/connections/new",
		"credential": connection(s.alice.CredentialID), "edit": connection(s.alice.CredentialID) + "/edit",
		"grant": connection(grant.GrantID), "consent": "/oauth/authorize?" + grant.Client.Query().Encode(), "device": "/device",
		"accounts": "/accounts", "account": account(s.alice.AccountID),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if status := s.admin.Get(path).Status; status != http.StatusOK {
					b.Fatalf("status %d", status)
				}
			}
		})
	}
}
