package queue

import (
	"bytes"
	"cmp"
	"context"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"postmq/core"
	"postmq/core/postgres"
)

// sendJob is the messages of one call, which are stored together or not at all.
type sendJob struct {
	messages []outgoing
	// refusal is set when the message at refusedAt reuses a key.
	refusal   *core.Error
	refusedAt int
}

func newSendJob(call *core.Call, inputs []SendInput) *sendJob {
	job := &sendJob{messages: make([]outgoing, len(inputs))}
	for i := range inputs {
		in, m := &inputs[i], &job.messages[i]
		m.WorkspaceID, m.MessageID, m.payload = call.Workspace.ID, core.NewID(call.Now), in.Payload
		if in.IdempotencyKey == "" {
			continue
		}
		// The project is the one asked for, not the one that routing picks, which
		// may differ by the time of a retry. A batch shares its keys with send,
		// so that either can retry the other.
		m.keyDigest = call.KeyDigest("send", cmp.Or(call.Project(), in.ProjectID), in.IdempotencyKey)
		m.fingerprint = in.fingerprint()
		for j := range i {
			if earlier := &job.messages[j]; earlier.keyDigest == m.keyDigest {
				job.met(i, storedKey{MessageID: earlier.MessageID, Fingerprint: earlier.fingerprint, Payload: earlier.payload})
				break
			}
		}
	}
	return job
}

// fingerprint covers all but the payload, which is stored anyway and so is
// compared only on the rare replay.
func (in *SendInput) fingerprint() int64 {
	request := make([]byte, 0, 256)
	for _, text := range [...]string{in.To, cmp.Or(in.Template, freeform), in.Subject, string(cmp.Or(in.Priority, Normal)), in.CorrelationID} {
		request = append(append(request, text...), 0)
	}
	for _, n := range [...]int{core.ValueOr(in.TemplateVersion, 0), in.DelaySeconds, core.ValueOr(in.TTLSeconds, 0), in.batchSize} {
		request = append(strconv.AppendInt(request, int64(n), 10), 0)
	}
	return core.Fingerprint(append(request, in.InReplyTo[:]...))
}

// storedKey is the message that an idempotency key was first used for.
type storedKey struct {
	KeyDigest   core.ID `db:"key_digest"`
	MessageID   core.ID `db:"message_id"`
	Fingerprint int64   `db:"fingerprint"`
	// Payload is nil once the message has been discarded.
	Payload []byte `db:"payload"`
}

// met records that message i has the key of one that came before it.
func (job *sendJob) met(i int, first storedKey) {
	switch m := &job.messages[i]; {
	case first.MessageID == m.MessageID:
	case first.Fingerprint == m.fingerprint && (first.Payload == nil || sameJSON(first.Payload, m.payload)):
		m.replayOf = first.MessageID
	case job.refusal == nil:
		job.refusal, job.refusedAt = core.ErrKeyReused, i
	}
}

// sameJSON ignores spacing, escapes and the order of keys, which a client that
// encodes a payload again may not keep. Numbers must be spelled alike.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, errA := jsontext.AppendFormat(nil, a, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	b, errB := jsontext.AppendFormat(nil, b, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

const findKeysSQL = `
	SELECT m.key_digest, m.message_id, m.fingerprint, m.payload
	FROM unnest($1::uuid[]) AS k (key_digest)
	JOIN messages m USING (key_digest)`

// markReplays finds the messages whose keys have been used.
func (q *Queue) markReplays(ctx context.Context, jobs ...*sendJob) error {
	digests, keyed := postgres.UUIDs(len(jobs)), false
	for _, job := range jobs {
		for i := range job.messages {
			if digest := job.messages[i].keyDigest; !digest.IsZero() {
				digests.UUID(digest)
				keyed = true
			}
		}
	}
	if !keyed {
		return nil
	}
	var found []storedKey
	if err := q.statements.findKeys.SelectContext(ctx, &found, digests); err != nil {
		return err
	}
	stored := make(map[core.ID]storedKey, len(found))
	for _, key := range found {
		stored[key.KeyDigest] = key
	}
	for _, job := range jobs {
		for i := range job.messages {
			if key, ok := stored[job.messages[i].keyDigest]; ok {
				job.met(i, key)
			}
		}
	}
	return nil
}

func (q *Queue) countUnseen(ctx context.Context, call *core.Call, inputs []SendInput) (int, error) {
	job := newSendJob(call, inputs)
	err := q.markReplays(ctx, job)
	return job.unseen(), err
}

// unseen counts the messages that are not replays.
func (job *sendJob) unseen() (n int) {
	for i := range job.messages {
		if job.messages[i].replayOf.IsZero() {
			n++
		}
	}
	return n
}

func (job *sendJob) bytes() (n int) {
	for i := range job.messages {
		n += len(job.messages[i].payload)
	}
	return n
}

func (job *sendJob) results() []Sent {
	sent := make([]Sent, len(job.messages))
	for i := range job.messages {
		m := &job.messages[i]
		sent[i].MessageID, sent[i].Replayed = cmp.Or(m.replayOf, m.MessageID), !m.replayOf.IsZero()
	}
	return sent
}
