package queue_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

func flush(t *testing.T, servers ...*webtest.Server) {
	t.Helper()
	for _, server := range servers {
		if err := server.Queue.FlushTraffic(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func flowed(t *testing.T, s *webtest.Server, w *webtest.Workspace, period queue.Period, want queue.Flow) {
	t.Helper()
	got := must(t, s.Queue.GetTraffic(), w.Person(core.Person{Role: core.Viewer}), queue.TrafficInput{Period: period})
	if got.Total != want {
		t.Fatalf("the last %s has %+v, want %+v", period, got.Total, want)
	}
}

func TestTrafficCountsEachMessageOnceAcrossInstances(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{NoLoops: true})
	peer, w, other := s.Peer(), s.Workspace(), s.Workspace()
	alice := w.Agent("alice")
	for _, at := range []*webtest.Server{s, peer} {
		client := alice.At(at.Endpoint).REST()
		client.Call("send", webtest.Args{"to": "alice", "payload": 1, "idempotency_key": "the-same-key"}).OK()
		client.Call("send", webtest.Args{"to": "alice", "payload": 1, "ttl_seconds": 100}).OK()
	}
	leased := alice.REST().Call("get_pending", webtest.Args{"max_messages": 1}).OK()
	for range 2 {
		alice.REST().Call("ack", webtest.Args{"message_id": leased.String("messages.0.message_id"), "lease_id": leased.String("messages.0.lease_id")}).OK()
	}
	flush(t, s, peer, s)
	flowed(t, s, w, queue.Hour, queue.Flow{Sent: 3, Acked: 1})

	// Both expire, and their sender gets a notice of each.
	s.Clock.Advance(2 * time.Hour)
	alice.REST().Call("list_messages", nil).OK()
	flush(t, s)
	flowed(t, peer, w, queue.Hour, queue.Flow{Sent: 2, Failed: 2})
	flowed(t, peer, w, queue.Day, queue.Flow{Sent: 5, Acked: 1, Failed: 2})
	flowed(t, s, other, queue.Week, queue.Flow{})

	s.Clock.Advance(7*24*time.Hour - time.Hour)
	var kept int
	if err := s.Queue.PruneTraffic(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := s.Core.DB.Get(&kept, `SELECT sum(sent) FROM traffic`); err != nil || kept != 2 {
		t.Fatalf("pruning kept %d sends, want 2: %v", kept, err)
	}
}

func TestTrafficOutlastsAFailedFlushAndAPurgedWorkspace(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{NoLoops: true})
	w, purged := s.Workspace(), s.Workspace()
	for _, in := range []*webtest.Workspace{w, purged} {
		must(t, s.Queue.Send(), signIn(t, s, in.Agent("alice")), note("alice"))
	}
	s.Exec(`DELETE FROM workspaces WHERE workspace_id = $1`, purged.ID)
	s.Exec(`ALTER TABLE traffic RENAME TO away`)
	if s.Queue.FlushTraffic(t.Context()) == nil {
		t.Fatal("a flush with no table succeeded")
	}
	s.Exec(`ALTER TABLE away RENAME TO traffic`)
	flush(t, s)
	flowed(t, s, w, queue.Hour, queue.Flow{Sent: 1})
}
