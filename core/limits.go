package core

import (
	"context"
	"strconv"
)

// Bucket is a category of call with a budget of its own for each credential.
type Bucket int

// The buckets of a credential. Protocol is the catch-all, and so the default.
const (
	BucketProtocol Bucket = iota
	BucketSend
	BucketGetPending
	BucketValidate
	bucketCount
)

func (b Bucket) String() string {
	return [...]string{"protocol", "send", "get_pending", "validate"}[b]
}

// Limits overrides a workspace's per-minute limits. Nil keeps the default.
type Limits struct {
	Send       *int `json:"send" db:"send" range:"1,1000000000"`
	GetPending *int `json:"get_pending" db:"get_pending" range:"1,1000000000"`
	Validate   *int `json:"validate" db:"validate" range:"1,1000000000"`
	Protocol   *int `json:"protocol" db:"protocol" range:"1,1000000000"`
	Aggregate  *int `json:"aggregate" db:"aggregate" range:"1,1000000000"`
}

// PerCredential returns the per-minute limit of one of a credential's buckets.
func (l Limits) PerCredential(b Bucket) int {
	switch b {
	case BucketSend:
		return ValueOr(l.Send, 100)
	case BucketGetPending:
		return ValueOr(l.GetPending, 60)
	case BucketValidate:
		return ValueOr(l.Validate, 50)
	default:
		return ValueOr(l.Protocol, 300)
	}
}

// PerWorkspace returns the per-minute limit of the workspace's aggregate bucket.
func (l Limits) PerWorkspace() int { return ValueOr(l.Aggregate, 1000) }

// ValueOr returns an optional field's value, or the fallback if it was left out.
func ValueOr[T any](field *T, fallback T) T {
	if field == nil {
		return fallback
	}
	return *field
}

// SetLimits declares the operator's override of a workspace's limits.
func (c *Core) SetLimits() Op[Limits, Limits] {
	return Op[Limits, Limits]{
		Spec: Spec{
			Name:    "set_limits",
			Summary: "Override some of a workspace's per-minute limits, and return all that are now in force.",
			Access:  Access{Operator: true},
		},
		Run: setLimits,
	}
}

func setLimits(ctx context.Context, call *Call, in Limits) (out Limits, err error) {
	err = call.Change(ctx, func(tx *Tx) error {
		var workspace Workspace
		err := tx.GetContext(ctx, &workspace, `
			UPDATE workspaces w
			SET limit_send        = coalesce($2, limit_send),
			    limit_get_pending = coalesce($3, limit_get_pending),
			    limit_validate    = coalesce($4, limit_validate),
			    limit_protocol    = coalesce($5, limit_protocol),
			    limit_aggregate   = coalesce($6, limit_aggregate)
			WHERE workspace_id = $1
			RETURNING `+workspaceColumns,
			call.Workspace.ID, in.Send, in.GetPending, in.Validate, in.Protocol, in.Aggregate)
		if err != nil {
			return err
		}
		set := workspace.Limits
		facts := Facts{"aggregate": strconv.Itoa(set.PerWorkspace())}
		for b := range bucketCount {
			facts[b.String()] = strconv.Itoa(set.PerCredential(b))
		}
		out = Limits{
			Send:       new(set.PerCredential(BucketSend)),
			GetPending: new(set.PerCredential(BucketGetPending)),
			Validate:   new(set.PerCredential(BucketValidate)),
			Protocol:   new(set.PerCredential(BucketProtocol)),
			Aggregate:  new(set.PerWorkspace()),
		}
		return tx.Audit(ctx, "workspace.limits_changed", workspace.Subject(), facts)
	})
	return out, err
}
