package queue

import (
	"context"
	"strconv"
	"time"

	"postmq/core"
	"postmq/core/postgres"
)

// filter is the part of an inbox that a call may take from.
type filter struct {
	recipientID, project core.ID
	correlationID        string
}

// filterKind picks the statement, and so the index, that serves a filter. Each
// has its own, so that a backlog outside the filter costs nothing.
type filterKind int

const (
	wholeInbox filterKind = iota
	oneProject
	oneConversation
	filterKinds
)

func (f filter) kind() filterKind {
	switch {
	case f.correlationID != "":
		return oneConversation
	case !f.project.IsZero():
		return oneProject
	}
	return wholeInbox
}

// headerBytes is about what a leased message takes in a reply, besides its
// payload, subject and correlation id.
const headerBytes = 450

// candidatesSQL reads the head of each filter's inbox, and stops fetching
// payloads once it has as many bytes as the calls can take.
func candidatesSQL(kind filterKind) string {
	condition := [filterKinds]string{
		wholeInbox:      `true`,
		oneProject:      `project_id = w.project_id`,
		oneConversation: `correlation_id = w.correlation_id AND (w.project_id IS NULL OR project_id = w.project_id)`,
	}[kind]
	return `
		SELECT w.n, head.attempt, head.lease_id, m.payload, ` + headerColumns + `
		FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::bigint[], $5::bigint[])
		     WITH ORDINALITY AS w (recipient_id, project_id, correlation_id, messages, bytes, n),
		LATERAL (
			SELECT workspace_id, message_id, attempt, lease_id,
			       sum(size + ` + strconv.Itoa(headerBytes) + `) OVER (ORDER BY priority, position ROWS UNBOUNDED PRECEDING) - size AS before
			FROM queue
			WHERE recipient_id = w.recipient_id AND state = 'ready' AND ` + condition + `
			  AND (expires_at IS NULL OR expires_at > $6)
			ORDER BY priority, position
			LIMIT w.messages
		) head,
		LATERAL (
			SELECT * FROM messages WHERE workspace_id = head.workspace_id AND message_id = head.message_id OFFSET 0
		) m
		WHERE head.before < w.bytes`
}

// line is the jobs of a group that share a filter, and the messages at its head.
type line struct {
	filter
	jobs []*deliveryJob
	// candidates hold the id of their last lease, if any, until they are offered.
	candidates []*LeasedMessage
}

// makeOffers shares the waiting messages out among the jobs, first come first served.
func (q *Queue) makeOffers(ctx context.Context, jobs []*deliveryJob, now time.Time) ([]offer, error) {
	var byKind [filterKinds][]*line
	lines := make(map[filter]*line, len(jobs))
	// A message being acked late is still ready, and must not be leased too.
	type row struct{ recipientID, messageID, lastLease core.ID }
	taken := map[row]bool{}
	for _, job := range jobs {
		for _, receipt := range job.acks {
			taken[row{job.recipientID, receipt.MessageID, receipt.LeaseID}] = true
		}
		if job.want.messages == 0 {
			continue
		}
		f := filter{job.recipientID, job.project, job.want.correlationID}
		if lines[f] == nil {
			lines[f] = &line{filter: f}
			byKind[f.kind()] = append(byKind[f.kind()], lines[f])
		}
		lines[f].jobs = append(lines[f].jobs, job)
	}

	var offers []offer
	for kind, ofKind := range byKind {
		if err := q.readCandidates(ctx, filterKind(kind), ofKind, now); err != nil {
			return nil, err
		}
		for _, l := range ofKind {
			passedOver := false
			for _, job := range l.jobs {
				count, bytes := 0, 0
				for len(l.candidates) > 0 && count < job.want.messages && job.ctx.Err() == nil {
					m := l.candidates[0]
					key := row{l.recipientID, m.ID, m.LeaseID}
					if taken[key] {
						l.candidates, passedOver = l.candidates[1:], true
						continue
					}
					bytes += len(m.Payload) + len(m.Subject) + len(m.CorrelationID) + headerBytes
					if count > 0 && bytes > job.want.bytes {
						break
					}
					// A message too large for a reply used up room that was read for later jobs.
					passedOver = passedOver || bytes > job.want.bytes
					l.candidates, taken[key], count = l.candidates[1:], true, count+1
					m.LeaseID, m.LeaseExpiresAt = core.NewID(now), core.At(now.Add(job.want.lease))
					offers = append(offers, offer{job: job, message: m})
				}
				job.outrun = passedOver
			}
		}
	}
	return offers, nil
}

func (q *Queue) readCandidates(ctx context.Context, kind filterKind, lines []*line, now time.Time) error {
	n := len(lines)
	if n == 0 {
		return nil
	}
	inbox, project, correlation := postgres.UUIDs(n), postgres.UUIDs(n), postgres.Texts(n)
	messages, bytes := postgres.Ints(n), postgres.Ints(n)
	for _, l := range lines {
		var total want
		for _, job := range l.jobs {
			total.messages, total.bytes = total.messages+job.want.messages, total.bytes+job.want.bytes
		}
		inbox.UUID(l.recipientID)
		project.UUID(l.project)
		correlation.Text(l.correlationID)
		messages.Int(int64(total.messages))
		bytes.Int(int64(total.bytes))
	}

	// Nested loops are the only joins that a hot connection may use, so rows
	// arrive in each inbox's order of delivery with no sort.
	var rows []struct {
		N       int     `db:"n"`
		Attempt int     `db:"attempt"`
		LeaseID core.ID `db:"lease_id"`
		Payload []byte  `db:"payload"`
		From    end     `db:"from"`
		Header
	}
	if err := q.statements.candidates[kind].SelectContext(ctx, &rows, inbox, project, correlation, messages, bytes, now); err != nil {
		return err
	}
	candidates := make([]LeasedMessage, len(rows))
	for i := range rows {
		row := &rows[i]
		row.Sender = row.From.party()
		candidates[i] = LeasedMessage{Header: row.Header, LeaseID: row.LeaseID, Attempt: row.Attempt + 1, Payload: row.Payload}
		lines[row.N-1].candidates = append(lines[row.N-1].candidates, &candidates[i])
	}
	return nil
}
