package core

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"time"
)

// IdempotencyLifetime is the least that a key is remembered for.
const IdempotencyLifetime = 24 * time.Hour

// Idempotent is embedded in the input of an operation that can be retried safely.
type Idempotent struct {
	IdempotencyKey string `json:"idempotency_key" header:"Idempotency-Key" max:"256" doc:"Any unique text. A retry with the same key does nothing twice."`
}

// ErrKeyReused refuses an idempotency key that was used for another request.
var ErrKeyReused = IdempotencyConflict.Errorf("This idempotency key was used for a different request. Use a new key.").About("idempotency_key")

// KeyDigest scopes an idempotency key to the caller's workspace and account,
// a project and an operation.
func (call *Call) KeyDigest(operation string, projectID ID, key string) ID {
	caller := call.Actor().ID
	scoped := make([]byte, 0, 128)
	scoped = append(append(append(scoped, call.Workspace.ID[:]...), caller[:]...), projectID[:]...)
	scoped = append(append(append(scoped, operation...), 0), key...)
	digest := sha256.Sum256(scoped)
	return ID(digest[:16])
}

// Fingerprint tells one request from another under the same key.
func Fingerprint(request []byte) int64 {
	digest := sha256.Sum256(request)
	return int64(binary.BigEndian.Uint64(digest[:]))
}

// Once runs create, unless this key has been used for the same request: then
// it returns the id that create returned that time. With no key it always runs.
// The key is stored with the transaction, so a refusal is not remembered.
func Once[In any](ctx context.Context, tx *Tx, call *Call, operation, key string, in In, create func() (ID, error)) (ID, Replay, error) {
	if key == "" {
		id, err := create()
		return id, Replay{}, err
	}
	request, err := Marshal(in)
	if err != nil {
		return ID{}, Replay{}, err
	}
	digest, fingerprint := call.KeyDigest(operation, call.Project(), key), Fingerprint(request)

	// A concurrent retry waits here, and then finds the first one's row.
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, Fingerprint(digest[:])); err != nil {
		return ID{}, Replay{}, err
	}
	var seen struct {
		Fingerprint int64 `db:"fingerprint"`
		RecordID    ID    `db:"record_id"`
	}
	err = tx.GetContext(ctx, &seen, `SELECT fingerprint, record_id FROM idempotency_keys WHERE key_digest = $1`, digest)
	switch {
	case err == nil && seen.Fingerprint == fingerprint:
		return seen.RecordID, Replay{Replayed: true}, nil
	case err == nil:
		return ID{}, Replay{}, ErrKeyReused
	case !errors.Is(err, sql.ErrNoRows):
		return ID{}, Replay{}, err
	}

	id, err := create()
	if err != nil {
		return ID{}, Replay{}, err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO idempotency_keys (key_digest, workspace_id, fingerprint, record_id, created_at)
		VALUES ($1, $2, $3, $4, $5)`, digest, tx.WorkspaceID, fingerprint, id, tx.Now)
	return id, Replay{}, err
}

func (c *Core) pruneIdempotencyKeys(ctx context.Context, now time.Time) error {
	return c.DeleteInBatches(ctx, `
		DELETE FROM idempotency_keys
		WHERE key_digest IN (SELECT key_digest FROM idempotency_keys WHERE created_at < $1 LIMIT $2)`,
		now.Add(-IdempotencyLifetime), PruneBatch)
}
