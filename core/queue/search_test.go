package queue_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

// archived is one row of a history that is longer than a search's budget.
type archived struct {
	ID            core.ID     `db:"message_id"`
	SenderID      core.ID     `db:"sender_id"`
	RecipientID   core.ID     `db:"recipient_id"`
	ProjectID     core.ID     `db:"project_id"`
	CorrelationID core.Text   `db:"correlation_id"`
	State         queue.State `db:"state"`
}

// fillHistory skews every column, so that each filter has a common value and a rare one.
func fillHistory(t *testing.T, s *webtest.Server, workspaceID core.ID, accounts, projects []core.ID) (rows []archived) {
	t.Helper()
	err := s.Core.DB.Select(&rows, `
		WITH made AS (
			SELECT lpad(to_hex(n), 32, '0')::uuid AS message_id,
			       ($2::uuid[])[CASE WHEN n % 1499 = 0 THEN 2 WHEN n % 3 = 0 THEN 3 ELSE 1 END] AS sender_id,
			       ($2::uuid[])[CASE WHEN n % 2003 = 0 THEN 2 WHEN n % 5 = 0 THEN 3 + n / 5 % 6 ELSE 1 END] AS recipient_id,
			       ($3::uuid[])[CASE WHEN n < 9 THEN 2 ELSE 1 END] AS project_id,
			       CASE WHEN n % 977 = 0 THEN 'rare' WHEN n % 2 = 0 THEN 'common' END AS correlation_id,
			       CASE WHEN n % 401 = 0 THEN 'dead' WHEN n % 409 = 0 THEN 'cancelled' WHEN n % 419 = 1 THEN 'leased'
			            WHEN n < 4000 OR n % 421 = 0 THEN 'pending' ELSE 'acked' END AS state
			FROM generate_series(1, 11000) n
		), sent AS (
			INSERT INTO messages (workspace_id, message_id, project_id, recipient_id, sender_id, correlation_id, ended,
			                      fingerprint, sent_at, template, template_version, priority, payload)
			SELECT $1, message_id, project_id, recipient_id, sender_id, correlation_id, CASE WHEN state = 'cancelled' THEN state END,
			       0, now(), 'freeform', 1, 1, '1'
			FROM made
		), queued AS (
			INSERT INTO queue (workspace_id, message_id, project_id, recipient_id, state, due_at, available_at, size, priority)
			SELECT $1, message_id, project_id, recipient_id, replace(state, 'pending', 'ready')::queue_state,
			       CASE WHEN state = 'leased' OR state = 'pending' AND correlation_id = 'common' THEN now() + '1 hour' END, now(), 1, 1
			FROM made
			WHERE state IN ('dead', 'leased', 'pending')
		)
		SELECT * FROM made ORDER BY message_id DESC`, workspaceID, core.IDArray(accounts), core.IDArray(projects))
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func passes[V comparable](filter, value V) bool { return filter == *new(V) || filter == value }

func TestPagesOfAListHoldEveryMatchOnce(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{NoLoops: true})
	w := s.Workspace().Unlimited()
	alice := w.Agent("alice")
	accounts, projects := []core.ID{alice.AccountID}, []core.ID{w.Project("common"), w.Project("rare")}
	for _, name := range []string{"b", "c", "d", "e", "f", "g", "h"} {
		accounts = append(accounts, w.Account(name))
	}
	rows := fillHistory(t, s, w.ID, accounts, projects)
	callers := []*core.Call{w.Person(core.Person{Role: core.Viewer}), signIn(t, s, alice)}

	stranger := s.Workspace().Person(core.Person{Role: core.Owner})
	for _, in := range []queue.ListMessagesInput{{SenderID: alice.AccountID}, {RecipientID: alice.AccountID, State: queue.Pending}, {CorrelationID: "common"}, {State: queue.Leased}} {
		if page := must(t, s.Queue.ListMessages(), stranger, in); len(page.Messages) > 0 || !page.NextCursor.IsZero() {
			t.Errorf("with %+v, another workspace sees %d messages and the cursor %q", in, len(page.Messages), page.NextCursor)
		}
	}
	for _, state := range []queue.State{queue.Pending, queue.Leased, queue.Dead, queue.Cancelled} {
		in := queue.ListMessagesInput{State: state, Page: core.Page{Limit: new(20)}}
		if got := len(must(t, s.Queue.ListMessages(), callers[0], in).Messages); got != 20 {
			t.Errorf("the first page of %s messages has %d, though an index can fill it", state, got)
		}
	}

	rapid.Check(t, func(t *rapid.T) {
		call := rapid.SampledFrom(callers).Draw(t, "caller")
		party := rapid.SampledFrom([]core.ID{{}, {}, accounts[0], accounts[1], accounts[2]})
		in := queue.ListMessagesInput{
			State:         rapid.SampledFrom([]queue.State{"", queue.Pending, queue.Leased, queue.Acked, queue.Dead, queue.Cancelled}).Draw(t, "state"),
			SenderID:      party.Draw(t, "sender"),
			RecipientID:   party.Draw(t, "recipient"),
			ProjectID:     rapid.SampledFrom([]core.ID{{}, {}, projects[0], projects[1]}).Draw(t, "project"),
			CorrelationID: rapid.SampledFrom([]string{"", "", "common", "rare"}).Draw(t, "correlation"),
		}
		in.Limit = new(rapid.SampledFrom([]int{1, 3, 40}).Draw(t, "limit"))
		var want, got []core.ID
		for _, row := range rows {
			own := call.Account == nil || row.SenderID == alice.AccountID || row.RecipientID == alice.AccountID
			if own && passes(in.State, row.State) && passes(in.SenderID, row.SenderID) && passes(in.RecipientID, row.RecipientID) &&
				passes(in.ProjectID, row.ProjectID) && passes(in.CorrelationID, string(row.CorrelationID)) {
				want = append(want, row.ID)
			}
		}
		for len(got) < 3*in.Size() {
			page := must(t, s.Queue.ListMessages(), call, in)
			for _, m := range page.Messages {
				got = append(got, m.ID)
			}
			if in.Cursor = page.NextCursor; in.Cursor.IsZero() {
				break
			}
		}
		if !in.Cursor.IsZero() {
			want = slices.DeleteFunc(want, func(id core.ID) bool { return id.Compare(in.Cursor) < 0 })
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
