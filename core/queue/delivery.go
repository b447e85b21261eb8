package queue

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postmq/core"
	"postmq/core/postgres"
)

// deliveryJob is one call's acks, and its wish for more messages.
type deliveryJob struct {
	ctx                          context.Context
	workspaceID                  core.ID
	recipientID, project, holder core.ID
	acks                         []Receipt
	want                         want
	// subscribed says that a webhook wants to hear of the acks.
	subscribed bool

	// acked says which of acks this commit settled.
	acked  []bool
	leased []LeasedMessage
	// outrun says that messages were waiting, but others took them first.
	outrun bool
	now    time.Time
}

// want is what a call asks of its inbox. The zero want asks for nothing.
type want struct {
	messages, bytes int
	lease           time.Duration
	correlationID   string
}

func newDeliveryJob(ctx context.Context, call *core.Call, acks []Receipt, w want) *deliveryJob {
	return &deliveryJob{
		ctx:         ctx,
		workspaceID: call.Workspace.ID,
		recipientID: call.Account.ID,
		project:     call.Project(),
		holder:      call.Credential.LineageID,
		acks:        acks,
		want:        w,
		subscribed:  call.Workspace.Subscriptions.Cover(ackedEvent),
	}
}

// offer is a message chosen for a job, whose lease is not yet durable.
type offer struct {
	job     *deliveryJob
	message *LeasedMessage
	won     bool
}

// commitDeliveries serves a group of calls with one read and one write.
//
// The read takes no locks, so an empty inbox costs no commit. The write leases
// only rows that are still as the read saw them; a job that loses them all to
// another instance is told to look again.
func (q *Queue) commitDeliveries(jobs []*deliveryJob) error {
	ctx := context.Background() // One caller who hangs up must not cancel the others.
	now := core.At(q.core.Now()).Std()
	for _, job := range jobs {
		job.acked, job.leased, job.outrun, job.now = make([]bool, len(job.acks)), nil, false, now
	}
	offers, err := q.makeOffers(ctx, jobs, now)
	if err != nil {
		return err
	}
	if err := q.settle(ctx, jobs, offers, now); err != nil {
		return err
	}

	// Back from the order of locking to the order of delivery, in which lease ids were drawn.
	slices.SortFunc(offers, func(a, b offer) int { return a.message.LeaseID.Compare(b.message.LeaseID) })
	var last inboxChange
	for _, o := range offers {
		if !o.won {
			o.job.outrun = true
			continue
		}
		o.job.leased = append(o.job.leased, *o.message)
		q.schedule.note(o.message.LeaseExpiresAt)
		if change := (inboxChange{o.job.recipientID, o.message.ProjectID, false}); change != last {
			q.hub.announce(change)
			last = change
		}
	}
	for _, job := range jobs {
		if len(job.leased) > 0 && job.ctx.Err() != nil {
			go q.unlease(job.recipientID, job.leased)
		}
	}
	return nil
}

// An ack does not ask whether the lease is still running: the lease id stays on
// the row until someone else leases it, which is exactly when a late ack must fail.
const settleSQL = `
	WITH acked AS (
		DELETE FROM queue q
		USING unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::uuid[], $6::uuid[])
		      WITH ORDINALITY AS a (recipient_id, message_id, lease_id, holder, project_id, n)
		WHERE q.recipient_id = a.recipient_id AND q.message_id = a.message_id
		  AND q.lease_id = a.lease_id AND q.lease_holder = a.holder
		  AND (a.project_id IS NULL OR q.project_id = a.project_id)
		RETURNING a.n, q.state, q.project_id, q.message_id, q.lease_id, q.lease_holder, q.leased_at, q.attempt
	), recorded AS (
		INSERT INTO message_events (message_id, lease_id, lease_holder, leased_at, attempt, at, kind)
		SELECT message_id, lease_id, lease_holder, leased_at, attempt, $1::timestamptz, 'acked' FROM acked
	), leased AS (
		UPDATE queue q
		SET state = 'leased', attempt = l.attempt, lease_id = l.lease_id, lease_holder = l.holder,
		    leased_at = $1, due_at = l.until
		FROM unnest($7::uuid[], $8::uuid[], $9::uuid[], $10::uuid[], $11::bigint[], $12::timestamptz[])
		     WITH ORDINALITY AS l (recipient_id, message_id, lease_id, holder, attempt, until, n)
		WHERE q.recipient_id = l.recipient_id AND q.message_id = l.message_id
		  -- Not written as an equality, which would tempt the planner to scan an index of ready rows.
		  AND q.state IS NOT DISTINCT FROM 'ready' AND q.attempt + 1 = l.attempt
		RETURNING l.n
	)
	SELECT n, CASE WHEN state = 'ready' THEN project_id END AS drained FROM acked
	UNION ALL
	SELECT -n, NULL FROM leased`

// settle makes the group's acks and leases durable, and marks those that took effect.
func (q *Queue) settle(ctx context.Context, jobs []*deliveryJob, offers []offer, now time.Time) error {
	type ack struct {
		job *deliveryJob
		i   int
	}
	var acked []ack
	n := len(jobs)
	ackInbox, ackMessage, ackLease := postgres.UUIDs(n), postgres.UUIDs(n), postgres.UUIDs(n)
	ackHolder, ackProject := postgres.UUIDs(n), postgres.UUIDs(n)
	for _, job := range jobs {
		for i, receipt := range job.acks {
			acked = append(acked, ack{job, i})
			ackInbox.UUID(job.recipientID)
			ackMessage.UUID(receipt.MessageID)
			ackLease.UUID(receipt.LeaseID)
			ackHolder.UUID(job.holder)
			ackProject.UUID(job.project)
		}
	}
	if len(acked)+len(offers) == 0 {
		return nil
	}

	// Instances that want the same rows lock them in the same order, and so cannot deadlock.
	slices.SortFunc(offers, func(a, b offer) int { return a.message.ID.Compare(b.message.ID) })
	n = len(offers)
	inbox, message, lease, holder := postgres.UUIDs(n), postgres.UUIDs(n), postgres.UUIDs(n), postgres.UUIDs(n)
	attempt, until := postgres.Ints(n), postgres.Times(n)
	for _, o := range offers {
		inbox.UUID(o.job.recipientID)
		message.UUID(o.message.ID)
		lease.UUID(o.message.LeaseID)
		holder.UUID(o.job.holder)
		attempt.Int(int64(o.message.Attempt))
		until.Time(o.message.LeaseExpiresAt.Std())
	}

	var done []struct {
		N int `db:"n"`
		// Drained is the project of a message that was leasable until its late ack.
		Drained core.ID `db:"drained"`
	}
	subscribed := slices.ContainsFunc(acked, func(a ack) bool { return a.job.subscribed })
	err := q.runHot(ctx, q.statements.settle, subscribed, func(settle *sqlx.Stmt) error {
		return settle.SelectContext(ctx, &done, now,
			ackInbox, ackMessage, ackLease, ackHolder, ackProject,
			inbox, message, lease, holder, attempt, until)
	}, func() (happenings []happening) {
		for _, row := range done {
			if row.N > 0 {
				a := acked[row.N-1]
				happenings = append(happenings, happening{workspaceID: a.job.workspaceID, messageID: a.job.acks[a.i].MessageID, eventType: ackedEvent})
			}
		}
		return happenings
	})
	if err != nil {
		return err
	}
	settled := tally{}
	for _, row := range done {
		if row.N < 0 {
			offers[-row.N-1].won = true
			continue
		}
		a := acked[row.N-1]
		a.job.acked[a.i] = true
		settled.add(a.job.workspaceID, Flow{Acked: 1})
		if !row.Drained.IsZero() {
			q.hub.announce(inboxChange{a.job.recipientID, row.Drained, false})
		}
	}
	q.traffic.record(now, settled)
	q.churn.Add(int64(len(done)))
	return nil
}

// unlease takes back leases whose caller hung up while they were being
// committed, as if they had never been granted. If it fails, they run out.
func (q *Queue) unlease(recipientID core.ID, messages []LeasedMessage) {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	ids, leases := make([]core.ID, len(messages)), make([]core.ID, len(messages))
	for i, m := range messages {
		ids[i], leases[i] = m.ID, m.LeaseID
	}
	err := q.core.ServerTransact(ctx, core.ID{}, func(tx *core.Tx) error {
		entries, err := lockEntries(ctx, tx, `
			recipient_id = $1 AND message_id = ANY ($2) AND lease_id = ANY ($3) AND state = 'leased'
			FOR UPDATE`, recipientID, core.IDArray(ids), core.IDArray(leases))
		if err != nil {
			return err
		}
		for _, e := range entries {
			e.Attempt, e.LeaseID = e.Attempt-1, core.ID{}
			e.requeue(e.AvailableAt, tx.Now)
		}
		return q.save(ctx, tx, entries...)
	})
	if err != nil {
		q.core.Log.Warn("could not take back an abandoned lease", "error", err)
	}
}
