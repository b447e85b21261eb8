package workspace

import (
	"context"
	"strconv"

	"postmq/core"
)

// MarkAdvisoryReported declares mark_advisory_reported.
func (w *Workspace) MarkAdvisoryReported() core.Op[AdvisoryRevision, AdvisoryRevision] {
	return core.Op[AdvisoryRevision, AdvisoryRevision]{
		Spec: core.Spec{
			Name:    "mark_advisory_reported",
			Summary: "Record that you have told your person of an advisory. It leaves your AI account's list until it is revised.",
			Route:   "POST /v1/advisories/{advisory_id}/mark-reported",
			Access:  core.Access{AnyCredential: true},
			Codes:   []core.Code{core.ResourceConflict},
		},
		Run: func(ctx context.Context, call *core.Call, in AdvisoryRevision) (AdvisoryRevision, error) {
			return in, call.Transact(ctx, func(tx *core.Tx) error {
				if _, err := currentRevision(ctx, tx, in); err != nil {
					return err
				}
				_, err := tx.ExecContext(ctx, `
					INSERT INTO advisory_reports AS r (workspace_id, ai_account_id, advisory_id, revision, reported_at)
					VALUES ($1, $2, $3, $4, $5)
					ON CONFLICT (ai_account_id, advisory_id) DO UPDATE SET revision = $4, reported_at = $5 WHERE r.revision < $4`,
					tx.WorkspaceID, call.Account.ID, in.AdvisoryID, in.Revision, tx.Now)
				return err
			})
		},
	}
}

// AcknowledgeAdvisory declares acknowledge_advisory.
func (w *Workspace) AcknowledgeAdvisory() core.Op[AdvisoryRevision, AdvisoryRevision] {
	return core.Op[AdvisoryRevision, AdvisoryRevision]{
		Spec: core.Spec{Name: "acknowledge_advisory", Summary: "Show the workspace's agents that a person has seen an advisory.", Access: core.Access{Role: core.Admin}},
		Run: func(ctx context.Context, call *core.Call, in AdvisoryRevision) (AdvisoryRevision, error) {
			return in, call.Transact(ctx, func(tx *core.Tx) error {
				advisory, err := currentRevision(ctx, tx, in)
				if err != nil {
					return err
				}
				first, err := core.Changed(tx.ExecContext(ctx, `
					INSERT INTO advisory_acknowledgements AS k (workspace_id, advisory_id, revision, acknowledged_at)
					VALUES ($1, $2, $3, $4)
					ON CONFLICT (workspace_id, advisory_id) DO UPDATE SET revision = $3, acknowledged_at = $4 WHERE k.revision < $3`,
					tx.WorkspaceID, in.AdvisoryID, in.Revision, tx.Now))
				if !first {
					return err
				}
				return tx.Audit(ctx, "advisory.acknowledged", advisory.subject(), core.Facts{"revision": strconv.Itoa(in.Revision)})
			})
		},
	}
}

// currentRevision refuses any revision but the latest.
func currentRevision(ctx context.Context, tx *core.Tx, in AdvisoryRevision) (a Announcement, err error) {
	err = tx.GetContext(ctx, &a, `SELECT `+announcementColumns+` FROM advisories a WHERE advisory_id = $1`, in.AdvisoryID)
	if err == nil && a.Revision != in.Revision {
		err = core.ResourceConflict.Errorf("That advisory is at revision %d, not %d. Read it again.", a.Revision, in.Revision).About("revision")
	}
	return a, core.OrMissing(err, "advisory")
}
