package core

import (
	"context"
	"sync"
	"time"

	"postmq/core/postgres"
)

// usedCredentials gathers when each credential last authenticated, so that the
// times are written together and never by a call.
type usedCredentials struct {
	mu sync.Mutex
	at map[ID]time.Time
}

func (u *usedCredentials) note(credentialID ID, at time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.at == nil {
		u.at = map[ID]time.Time{}
	}
	if at.After(u.at[credentialID]) {
		u.at[credentialID] = at
	}
}

func (u *usedCredentials) take() map[ID]time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	taken := u.at
	u.at = nil
	return taken
}

func (c *Core) flushUse(ctx context.Context) error {
	used := c.used.take()
	if len(used) == 0 {
		return nil
	}
	ids, times := postgres.UUIDs(len(used)), postgres.Times(len(used))
	for id, at := range used {
		ids.UUID(id)
		times.Time(at)
	}
	// Rows that someone is changing are left for the next flush: waiting for
	// them could deadlock with a cascade that holds them in another order.
	var written []ID
	err := c.DB.SelectContext(ctx, &written, `
		WITH used AS (
			SELECT c.credential_id, c.ai_account_id, u.at
			FROM unnest($1::uuid[], $2::timestamptz[]) AS u (credential_id, at)
			JOIN credentials c USING (credential_id)
			JOIN ai_accounts a USING (ai_account_id)
			FOR NO KEY UPDATE OF c, a SKIP LOCKED
		), credential AS (
			UPDATE credentials c
			SET last_used_at = greatest(c.last_used_at, used.at)
			FROM used
			WHERE c.credential_id = used.credential_id
		), account AS (
			UPDATE ai_accounts a
			SET last_seen_at = greatest(a.last_seen_at, latest.at)
			FROM (SELECT ai_account_id, max(at) AS at FROM used GROUP BY ai_account_id) latest
			WHERE a.ai_account_id = latest.ai_account_id
		)
		SELECT credential_id FROM used`, ids, times)
	for _, id := range written {
		delete(used, id)
	}
	for id, at := range used {
		// The age limit lets go of a credential that has been deleted.
		if c.Now().Sub(at) < time.Minute {
			c.used.note(id, at)
		}
	}
	return err
}
