package core

import (
	"context"
	"math"
	"time"

	"postmq/core/postgres"
)

// DefaultReconcileInterval is also the longest: spend arrives in one piece, and
// more than a minute's worth could empty the bucket of a client within its limit.
const DefaultReconcileInterval = time.Minute

// sharedBucket is a bucket's level after the spend of every instance that has
// reported. Each instance takes from it what it has spent, and lowers its own
// bucket to match; none ever raises its own, so debt is never refunded.
type sharedBucket struct {
	WorkspaceID ID `db:"workspace_id"`
	// OwnerID is the lineage, or for the aggregate bucket the workspace.
	OwnerID   ID        `db:"owner_id"`
	Bucket    Bucket    `db:"bucket"`
	PerMinute int       `db:"per_minute"`
	Tokens    float64   `db:"tokens"`
	At        time.Time `db:"at"`
	spent     int
}

// find returns this instance's own bucket. The lock must be held.
func (l *limiter) find(s sharedBucket) *tokenBucket {
	w := l.workspace(s.WorkspaceID)
	if s.OwnerID == s.WorkspaceID {
		return &w.aggregate
	}
	return &w.lineage(s.OwnerID).buckets[s.Bucket]
}

// takeUnshared returns the buckets with spend to report: all of them, or only
// those below half, where knowing of spend elsewhere could change an answer.
func (l *limiter) takeUnshared(all bool, now time.Time) (reports []sharedBucket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	take := func(workspaceID, ownerID ID, bucket Bucket, b *tokenBucket) {
		if b.unshared == 0 {
			return
		}
		if b.refill(b.limit, now); all || b.tokens < b.burst()/2 {
			reports = append(reports, sharedBucket{workspaceID, ownerID, bucket, b.limit, b.tokens, now, b.unshared})
			b.unshared = 0
		}
	}
	for workspaceID, w := range l.workspaces {
		take(workspaceID, workspaceID, 0, &w.aggregate)
		for lineageID, own := range w.lineages {
			for bucket := range bucketCount {
				take(workspaceID, lineageID, bucket, &own.buckets[bucket])
			}
		}
	}
	return reports
}

func (l *limiter) returnUnshared(reports []sharedBucket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, report := range reports {
		l.find(report).unshared += report.spent
	}
}

// adopt lowers this instance's buckets to the shared levels.
func (l *limiter) adopt(levels []sharedBucket, now time.Time) {
	// What rounding alone could cause is not spend.
	const noise = 0.01
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, shared := range levels {
		b := l.find(shared)
		if b.limit != 0 && b.limit != shared.PerMinute {
			continue // It was counted under another limit.
		}
		b.refill(shared.PerMinute, now)
		level := shared.Tokens + max(0, now.Sub(shared.At).Minutes())*float64(b.limit) - float64(b.unshared)
		if level < b.tokens-noise {
			b.tokens = max(level, -b.burst())
		}
	}
}

const sharedBucketColumns = `workspace_id, owner_id, bucket, per_minute, tokens, at`

// reconcile is the step that exchanges spend with the other instances.
func (c *Core) reconcile(ctx context.Context) error {
	now := c.Now()
	due := now.Sub(c.reconciledAt) >= c.ReconcileInterval
	if err := c.shareSpend(ctx, due); err != nil || !due {
		return err
	}
	var levels []sharedBucket
	err := c.DB.SelectContext(ctx, &levels, `
		WITH refilled AS (
			DELETE FROM shared_buckets
			WHERE (owner_id, bucket) IN (SELECT owner_id, bucket FROM shared_buckets WHERE at < $1 FOR UPDATE SKIP LOCKED)
		)
		SELECT `+sharedBucketColumns+` FROM shared_buckets WHERE at >= $1`, now.Add(-refillsAnyDebt))
	if err == nil {
		c.limiter.adopt(levels, c.Now())
		c.reconciledAt = now
	}
	return err
}

// refillsAnyDebt is how long a bucket takes from one burst of debt to full.
const refillsAnyDebt = 4 * time.Minute

func (c *Core) shareSpend(ctx context.Context, all bool) error {
	now := c.Now()
	reports := c.limiter.takeUnshared(all, now)
	n := len(reports)
	if n == 0 {
		return nil
	}
	workspace, owner := postgres.UUIDs(n), postgres.UUIDs(n)
	bucket, perMinute, millitokens, spent := postgres.Ints(n), postgres.Ints(n), postgres.Ints(n), postgres.Ints(n)
	for _, r := range reports {
		workspace.UUID(r.WorkspaceID)
		owner.UUID(r.OwnerID)
		bucket.Int(int64(r.Bucket))
		perMinute.Int(int64(r.PerMinute))
		millitokens.Int(int64(math.Ceil(r.Tokens * 1000)))
		spent.Int(int64(r.spent))
	}
	// The spend is set against the whole time's refill before any cap, since it
	// was not all made just now. The reporter's own level is the cap: it knows
	// exactly when its own calls came, and others' can only have lowered it.
	var levels []sharedBucket
	err := c.DB.SelectContext(ctx, &levels, `
		INSERT INTO shared_buckets AS s (`+sharedBucketColumns+`, last_spent)
		SELECT workspace_id, owner_id, bucket, per_minute, millitokens / 1000.0, $7, spent
		FROM unnest($1::uuid[], $2::uuid[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
		     AS r (workspace_id, owner_id, bucket, per_minute, millitokens, spent)
		JOIN workspaces USING (workspace_id)
		ORDER BY owner_id, bucket
		ON CONFLICT (owner_id, bucket) DO UPDATE
		SET tokens = CASE WHEN s.per_minute <> excluded.per_minute THEN excluded.tokens
		                  ELSE greatest(-2.0 * s.per_minute, least(excluded.tokens,
		                       s.tokens + s.per_minute * greatest(0, extract(epoch FROM excluded.at - s.at)) / 60 - excluded.last_spent))
		             END,
		    per_minute = excluded.per_minute, last_spent = excluded.last_spent, at = greatest(s.at, excluded.at)
		RETURNING `+sharedBucketColumns, workspace, owner, bucket, perMinute, millitokens, spent, now)
	if err != nil {
		c.limiter.returnUnshared(reports)
		return err
	}
	c.limiter.adopt(levels, c.Now())
	return nil
}
