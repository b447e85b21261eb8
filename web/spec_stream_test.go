package web_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestRevokedCredentialsStreamEndsWithClosed(t *testing.T) {
	t.Parallel()
	s := newSceneWith(t, webtest.Options{Queue: queue.Config{KeepAlive: 20 * time.Millisecond}})
	stream := s.alice.Listen("")
	stream.Expect("inbox")
	s.Exec(`UPDATE credentials SET revoked_at = now()`)
	s.Clock.Advance(time.Minute)
	stream.Expect("closed")
	if event, open := stream.Next(); open {
		t.Errorf("the stream went on with %q", event.Name)
	}
}

func TestStreamCostsOneGetPendingTokenHoweverLongItIsOpen(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	stream := s.alice.Listen("")
	wantTokens(t, stream.HasHeader("X-RateLimit-Limit-Credential", "60"), 119, 1999)
	stream.Expect("inbox")
	s.alice.REST().Call("send", noteToAlice).OK()
	stream.Expect("inbox")
	s.alice.REST().Call("whoami", nil).Has("limits.get_pending.remaining", 119).Has("limits.workspace.remaining", 1997)
}

func TestFifthStreamOfACredentialOnAnInstanceIsRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.team.Unlimited()
	var last *webtest.Stream
	for range 4 {
		last = s.alice.Listen("")
		last.Expect("inbox")
	}
	fifth := s.alice.Listen("").Refused(core.RateLimited).HasHeader("Retry-After", "30")
	if details := fifth.Find("error.details"); details != nil {
		t.Errorf("the refusal has the details %s", details)
	}
	s.team.Issue(s.alice.AccountID, core.IssueInput{}).Listen("").OK()
	s.alice.At(s.Peer().Endpoint).Listen("").OK()

	last.Close()
	webtest.Eventually(t, "the closed stream's place is free", func() bool { return !s.alice.Listen("").Failed })
}

func TestStreamEndsWithReconnectAfterItsLifetime(t *testing.T) {
	t.Parallel()
	s := newSceneWith(t, webtest.Options{RealTime: true, Queue: queue.Config{StreamLifetime: 200 * time.Millisecond}})
	stream := s.alice.Listen("")
	stream.Expect("inbox")
	stream.Expect("reconnect")
	if event, open := stream.Next(); open {
		t.Errorf("the stream went on with %q", event.Name)
	}
}
