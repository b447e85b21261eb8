package web_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestOldCredentialWorksForTheOverlapWindow(t *testing.T) {
	t.Parallel()
	webtest.EachTransport(t, func(t *testing.T, via core.Via) {
		s := newScene(t)
		for text, window := range map[string]time.Duration{"": 5 * time.Minute, "PT1S": time.Second, "PT30M": 30 * time.Minute, "P1D": oneDay} {
			old := s.team.Issue(s.alice.AccountID, core.IssueInput{})
			rotated := s.admin.Call("rotate_credential", plus(credentialOf(old), "overlap_window", text)).HasStatus(201)
			s.admin.Call("get_credential", credentialOf(old)).
				Has("credential.status", "rotating").
				Has("credential.successor_id", rotated.String("credential.credential_id")).
				Has("credential.overlap_ends_at", core.At(s.Clock.Now().Add(window)))

			before, after := old.Over(via), s.Client(via, rotated.String("plaintext"))
			s.Clock.Advance(window - time.Millisecond)
			before.Call("whoami", nil).OK()
			after.Call("whoami", nil).OK()
			s.Clock.Advance(time.Millisecond)
			before.Call("whoami", nil).Refused(core.Unauthenticated)
			after.Call("whoami", nil).OK()
		}
	})
}

func TestOverlapOutsideItsRangeIsRefusedNotRounded(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, window := range []string{"PT0S", "PT0.5S", "PT0.999S", "P1DT1S", "-PT5M", "30m", "P585Y"} {
		s.admin.Call("rotate_credential", plus(credentialOf(s.alice), "overlap_window", window)).
			Refused(core.MalformedRequest).Has("error.details.field", "overlap_window")
	}
	s.admin.Call("get_credential", credentialOf(s.alice)).Has("credential.status", "active")
}

func TestRotationCannotMintTwice(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	var minted, conflicts atomic.Int32
	var retries sync.WaitGroup
	for range 8 {
		retries.Go(func() {
			switch r := s.admin.Call("rotate_credential", credentialOf(s.alice)); {
			case r.Status == 201:
				minted.Add(1)
			case r.Status == 409 && r.Code == core.ResourceConflict.Name:
				conflicts.Add(1)
			}
		})
	}
	retries.Wait()
	if minted.Load() != 1 || conflicts.Load() != 7 {
		t.Errorf("%d minted and %d conflicted, want 1 and 7", minted.Load(), conflicts.Load())
	}
	s.oneEvent("credential.rotated")
}

func TestRevokedCredentialCannotBeRotated(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.admin.Call("revoke_credential", credentialOf(s.alice)).OK()
	s.admin.Call("rotate_credential", credentialOf(s.alice)).Refused(core.ResourceConflict)
}

func TestSuccessorInheritsScopesProjectAndLengthOfLife(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	terms := core.IssueInput{
		Scopes:    core.Scopes{core.ScopeAck, core.ScopeSend},
		ProjectID: s.team.Project("site"),
		ExpiresAt: core.At(s.Clock.Now().Add(10 * oneDay)),
	}
	old := s.team.Issue(s.alice.AccountID, terms)
	s.Clock.Advance(oneDay)
	s.admin.Call("rotate_credential", plus(credentialOf(old), "name", "laptop (rotated)")).OK().
		Has("credential.scopes", terms.Scopes).
		Has("credential.project_id", terms.ProjectID).
		Has("credential.expires_at", core.At(s.Clock.Now().Add(10*oneDay))).
		Has("credential.name", "laptop (rotated)")
}

func TestRotationNeitherRefillsABucketNorDropsALease(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	lease := s.leaseOne()
	successor := s.Client(core.ViaREST, s.admin.Call("rotate_credential", credentialOf(s.alice)).String("plaintext"))
	successor.Call("whoami", nil).Has("limits.send.remaining", 199)
	successor.Call("ack", lease).OK()
}
