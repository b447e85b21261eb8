package catalog

import (
	"context"

	"postmq/core"
	"postmq/core/journal"
)

// policiesDue gives the briefing the workspace's policies. It holds the catalogue
// because the journal is made first, for the workspace to purge.
type policiesDue struct{ catalog *Catalog }

func (p policiesDue) Unacknowledged(ctx context.Context, call *core.Call) (due []journal.PolicyDue, err error) {
	policies, err := p.catalog.Workspace.UnacknowledgedPolicies(ctx, call)
	for _, policy := range policies {
		due = append(due, journal.PolicyDue{ID: policy.ID, Title: policy.Title, Version: policy.Version})
	}
	return due, err
}
