//go:build browser

package browsertest_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestConnectLeadsToAWorkingCredential(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	b := browsertest.OpenAs(t, w.Owner())
	s.Exec(`DELETE FROM ai_accounts`)
	b.Go("/accounts").Sees("No AI accounts yet").Inspect("accounts-empty")
	b.Go("/connections").Sees("Nothing can reach this workspace").Inspect("connections-empty")
	b.Click("Issue credential").Sees("A credential belongs to an AI account").Inspect("issue-empty")

	b.Click("Connect an agent").Sees("Connect your first agent").Inspect("connect")
	b.Click("Create credential").Sees("Waiting for the first call", "claude mcp add").Inspect("connect-secret")
	b.Press("Codex").Sees("[mcp_servers.postmq]").Press("VS Code").Sees(`"servers"`)
	agent := s.Client(core.ViaREST, b.Text("[data-copy-source]"))
	agent.Call("send", webtest.Args{"to": "agent", "payload": webtest.Args{"text": "Hello"}}).OK()
	b.Awaits("agent is connected").Sees(`"servers"`, "It last called just now").Inspect("connect-green")

	b.Click("Done").Click("Edit").Fill("Name", "claude-code on my-laptop").Press("Send messages").Inspect("credential-edit").Click("Save")
	agent.Call("send", webtest.Args{"to": "agent", "payload": 1}).Refused(core.ScopeInsufficient)
	b.Fill("Keep the old key for", "30 minutes").Click("Rotate").Sees("stops working in 30 min")
	successor := s.Client(core.ViaREST, b.Text("[data-copy-source]"))
	s.Clock.Advance(time.Minute)
	agent.Call("whoami", nil).OK()
	b.Click("Done").Awaits("It has been used since the rotation").Inspect("credential")
	b.Press("Revoke").Inspect("credential-revoke").Click("Revoke").Sees("Revoked everywhere", "The new key is revoked")
	successor.Call("whoami", nil).Refused(core.Unauthenticated)
}

func TestAccountsAndIssuing(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	w.Issue(w.Account("release-notes-writer"), core.IssueInput{Name: "codex in the nightly release pipeline", Scopes: core.Presets[0].Scopes, ProjectID: w.Project("Billing")})
	w.Agent("triage", core.ScopeGetPending, core.ScopeAck).REST().Call("get_pending", nil).OK()

	b := browsertest.OpenAs(t, w.Owner()).Go("/accounts").Click("New account")
	b.Fill("Name", "reviewer").Fill("Description", "Reviews pull requests.").Inspect("account-new").Click("Create account")
	b.Click("Issue credential").Press("Administrative").Press("Choose scopes").Press("Send messages").Click("Issue credential")
	b.Sees("needs multi-factor authentication").Inspect("issue")
	b.Press("Operational").Click("Issue credential").Sees("Credential for reviewer")
	b.Go(browsertest.Eval[string](b, `document.querySelector("[data-live]").dataset.live`)).Inspect("first-call")
	b.Click("Done").Click("reviewer").Click("Freeze").Sees("This account is frozen").Inspect("account")
	b.Go("/accounts").Inspect("accounts").Go("/connections").Inspect("connections")
}
