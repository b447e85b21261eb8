package queue_test

import (
	"testing"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func TestAThreadIsBoundedAndSurvivesADiscard(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{NoLoops: true})
	w := s.Workspace().Unlimited()
	alice, owner := signIn(t, s, w.Agent("alice")), w.Person(core.Person{Role: core.Owner})
	chain, letter := make([]queue.MessageRef, 80), note("alice")
	for i := range chain {
		letter.InReplyTo = must(t, s.Queue.Send(), alice, letter).MessageID
		chain[i].MessageID = letter.InReplyTo
	}
	expect := func(at, first, last, count int, earlier, later bool) {
		t.Helper()
		got := must(t, s.Queue.GetThread(), owner, chain[at])
		if len(got.Posts) != count || got.Posts[0].ID != chain[first].MessageID || got.Posts[count-1].ID != chain[last].MessageID ||
			got.Earlier != earlier || got.Later != later {
			t.Errorf("from message %d: %d posts, earlier %t, later %t", at, len(got.Posts), got.Earlier, got.Later)
		}
	}
	expect(25, 0, 75, 76, false, true)
	expect(29, 4, 79, 76, true, false)

	must(t, s.Queue.CancelMessage(), owner, chain[1])
	must(t, s.Queue.DiscardMessage(), owner, chain[1])
	expect(0, 0, 50, 50, false, true)

	if _, err := core.Do(t.Context(), owner, s.Queue.GetThread(), chain[1]); codeOf(err) != core.NotFound {
		t.Errorf("the thread of a discarded message gave %v", err)
	}
	stranger := s.Workspace().Person(core.Person{Role: core.Owner})
	if _, err := core.Do(t.Context(), stranger, s.Queue.GetThread(), chain[0]); codeOf(err) != core.NotFound {
		t.Errorf("another workspace's thread gave %v", err)
	}
}
