package core

import (
	"context"
	"time"

	"postmq/core/postgres"
)

const (
	heartbeatEvery = 2 * time.Second
	// liveInstance is the SQL condition for an instance that is still running.
	// It uses the database's clock, the only one that all of them share.
	liveInstance = `seen_at > now() - interval '10 seconds'`
	// revocationBound is the designed worst case for a revocation to take hold.
	revocationBound = 30 * time.Second
)

// HasPeers reports whether another instance shares the database.
func (c *Core) HasPeers() bool { return c.peers.Load() > 0 }

// heartbeat shows that this instance is alive, and learns who else is.
func (c *Core) heartbeat(ctx context.Context) error {
	var beat struct {
		Peers   int64 `db:"peers"`
		Joining bool  `db:"joining"`
	}
	err := c.DB.GetContext(ctx, &beat, `
		WITH beat AS (
			INSERT INTO instances (instance_id, seen_at) VALUES ($1, now())
			ON CONFLICT (instance_id) DO UPDATE SET seen_at = now()
		), gone AS (
			DELETE FROM instances WHERE instance_id <> $1 AND seen_at < now() - interval '1 hour'
		)
		SELECT count(*) FILTER (WHERE instance_id <> $1) AS peers,
		       count(*) FILTER (WHERE instance_id = $1) = 0 AS joining
		FROM instances
		WHERE `+liveInstance, c.InstanceID)
	if err != nil {
		return err
	}
	c.peers.Store(beat.Peers)
	if beat.Joining && beat.Peers > 0 {
		// The others publish no wakes while they believe themselves alone.
		if _, err := c.DB.ExecContext(ctx, notifyChange); err != nil {
			return err
		}
	}
	return c.confirmRevocations(ctx)
}

func (c *Core) leave(ctx context.Context) error {
	_, err := c.DB.ExecContext(ctx, `DELETE FROM instances WHERE instance_id = $1`, c.InstanceID)
	return err
}

// confirmRevocations applies recent revocations here, and then records that it
// did. The order matters: a confirmation must never precede the fact.
func (c *Core) confirmRevocations(ctx context.Context) error {
	var unconfirmed []ID
	err := c.DB.SelectContext(ctx, &unconfirmed, `
		SELECT credential_id
		FROM credentials
		WHERE revoked_at > $1 AND NOT $2 = ANY (confirmed_by)`,
		c.Now().Add(-revocationBound), c.InstanceID)
	if err != nil || len(unconfirmed) == 0 {
		return err
	}
	c.changes.Add(1)
	_, err = c.DB.ExecContext(ctx, `
		UPDATE credentials
		SET confirmed_by = confirmed_by || $2::uuid
		WHERE credential_id IN (
			SELECT credential_id FROM credentials
			WHERE credential_id = ANY ($1) AND NOT $2 = ANY (confirmed_by)
			ORDER BY credential_id
			FOR NO KEY UPDATE)`, IDArray(unconfirmed), c.InstanceID)
	return err
}

// IDArray returns ids as a uuid[] parameter.
func IDArray(ids []ID) *postgres.Array {
	array := postgres.UUIDs(len(ids))
	for _, id := range ids {
		array.UUID(id)
	}
	return array
}
