package web_test

import (
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func TestIncludeIssuedReachesBackThroughARotation(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	account := w.Account("ops")
	leaked := w.Issue(account, core.IssueInput{Tier: core.Administrative})
	planted := leaked.REST().Call("issue_credential", webtest.Args{"ai_account_id": account, "tier": "operational", "scopes": []string{"send"}}).OK()
	successor := leaked.REST().Call("rotate_credential", webtest.Args{"credential_id": leaked.CredentialID, "overlap_window": "P1D"}).OK()

	w.Admin.REST().Call("revoke_credential", webtest.Args{"credential_id": successor.String("credential.credential_id"), "include_issued": true}).OK()
	for _, credential := range []string{leaked.Credential, planted.String("plaintext"), successor.String("plaintext")} {
		s.Client(core.ViaREST, credential).Call("whoami", nil).Refused(core.Unauthenticated)
	}
	w.Admin.REST().Call("whoami", nil).OK()
}

func TestABlankProjectDoesNotIssueAnUnconfinedCredential(t *testing.T) {
	t.Parallel()
	w := webtest.Start(t, webtest.Options{}).Workspace()
	issue := webtest.Args{"ai_account_id": w.Account("ops"), "tier": "operational", "scopes": []string{"send"}, "project_id": " "}
	w.Admin.REST().Call("issue_credential", issue).Refused(core.MalformedRequest).Has("error.details.field", "project_id")
	issue["project_id"] = nil
	w.Admin.REST().Call("issue_credential", issue).OK()
}

func TestNoAccountTakesTheServersName(t *testing.T) {
	t.Parallel()
	w := webtest.Start(t, webtest.Options{}).Workspace()
	w.Admin.REST().Call("create_ai_account", webtest.Args{"friendly_name": "PostMQ"}).Refused(core.ResourceConflict)
	w.Admin.REST().Call("rename_ai_account", webtest.Args{"ai_account_id": w.Account("ops"), "friendly_name": "postmq"}).Refused(core.ResourceConflict)
}
