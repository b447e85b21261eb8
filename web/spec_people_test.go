package web_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestAdministrativeCredentialsNeedAPersonToHaveEnrolledMFA(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	without, with := s.team.Person(core.Person{Role: core.Owner}), s.team.Person(core.Person{Role: core.Admin, MFAEnrolled: true})
	issue := core.IssueInput{AccountRef: core.AccountRef{AccountID: s.alice.AccountID}, Tier: " Administrative", Scopes: core.Scopes{core.ScopeSend}}
	target := core.CredentialRef{CredentialID: s.team.Admin.CredentialID}
	edit, rotate := core.EditInput{CredentialRef: target, Name: new("renamed")}, core.RotateInput{CredentialRef: target}

	for _, refusal := range []core.Error{
		mustRefuse(t, core.StepUpRequired, s.Core.IssueCredential(), without, issue),
		mustRefuse(t, core.StepUpRequired, s.Core.EditCredential(), without, edit),
		mustRefuse(t, core.StepUpRequired, s.Core.RotateCredential(), without, rotate),
	} {
		if refusal.Code.Status != 401 || refusal.Details.Reason != "mfa_enrollment_required" {
			t.Errorf("got %d with %+v", refusal.Code.Status, refusal.Details)
		}
	}
	mustRun(t, s.Core.IssueCredential(), with, issue)
	mustRun(t, s.Core.EditCredential(), with, edit)
	mustRun(t, s.Core.RotateCredential(), with, rotate)
}

func TestOperationalCredentialsNeedAnAdminButNoMFA(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	admin := s.team.Person(core.Person{Role: core.Admin})
	issue := core.IssueInput{AccountRef: core.AccountRef{AccountID: s.alice.AccountID}, Tier: core.Operational, Scopes: core.Scopes{core.ScopeSend}}
	mustRefuse(t, core.Forbidden, s.Core.IssueCredential(), s.team.Person(core.Person{Role: core.Viewer}), issue)

	issued := mustRun(t, s.Core.IssueCredential(), admin, issue)
	s.whoami(issued.Plaintext).OK().Has("credential.issued_by.kind", "person").Has("credential.issued_by.name", webtest.OwnerEmail)
	mustRun(t, s.Core.RotateCredential(), admin, core.RotateInput{CredentialRef: core.CredentialRef{CredentialID: issued.Credential.ID}})
}

func TestPersonEditsACredentialAndItsKeyStaysTheSame(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		client, admin := s.alice.Over(via), s.team.Person(core.Person{Role: core.Admin})
		client.Call("send", noteToAlice).OK()
		edit := core.EditInput{
			CredentialRef: core.CredentialRef{CredentialID: s.alice.CredentialID},
			Scopes:        core.Scopes{core.ScopeAck},
			Name:          new("desk"),
			ProjectID:     new(s.team.Project("site")),
			ExpiresAt:     core.At(s.Clock.Now().Add(time.Hour)),
		}
		mustRun(t, s.Core.EditCredential(), admin, edit)

		client.Call("send", noteToAlice).Refused(core.ScopeInsufficient)
		client.Call("whoami", nil).OK().
			Has("credential.scopes", edit.Scopes).Has("credential.name", "desk").
			Has("credential.project_id", edit.ProjectID).Has("credential.expires_at", edit.ExpiresAt)
		s.oneEvent("credential.edited").Has("actor.kind", "person")

		mustRun(t, s.Core.EditCredential(), admin, core.EditInput{CredentialRef: edit.CredentialRef, ProjectID: &core.ID{}})
		client.Call("whoami", nil).Has("credential.project_id", nil).Has("credential.name", "desk")
	})
}

func TestEditStaysWithinTheTier(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Clock.Advance(oneDay)
	owner := s.team.Person(core.Person{Role: core.Owner, MFAEnrolled: true})
	alice, admin := core.CredentialRef{CredentialID: s.alice.CredentialID}, core.CredentialRef{CredentialID: s.team.Admin.CredentialID}
	for _, edit := range []core.EditInput{
		{CredentialRef: alice, Scopes: core.Scopes{core.ScopeManageCredentials}},
		{CredentialRef: alice, ExpiresAt: core.At(s.Clock.Now().Add(365 * oneDay))},
		{CredentialRef: admin, ProjectID: new(s.team.Project("site"))},
	} {
		mustRefuse(t, core.MalformedRequest, s.Core.EditCredential(), owner, edit)
	}
	mustRefuse(t, core.ScopeNotIssuable, s.Core.EditCredential(), owner, core.EditInput{CredentialRef: admin, Scopes: core.Scopes{"manage_dlq"}})
}

func TestSignedInPersonIsNotMetered(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.SetLimits(core.Limits{Protocol: new(1), Aggregate: new(1)})
	viewer := s.team.Person(core.Person{Role: core.Viewer})
	for range 5 {
		mustRun(t, s.Core.ListAccounts(), viewer, core.ListAccountsInput{})
	}
	if reading, metered := viewer.Reading(); metered {
		t.Errorf("a person has the reading %+v", reading)
	}
	wantTokens(t, s.whoami(s.alice.Credential).OK(), 1, 1)
}
