package workspace

import (
	"context"
	"strconv"

	"postmq/core"
)

// PolicyVersion names one version of a policy.
type PolicyVersion struct {
	PolicyID core.ID `json:"policy_id" is:"required"`
	Version  int     `json:"version" is:"required" range:"1,1000000" doc:"The version that you read."`
}

// AcknowledgeInput is the input of acknowledge_policies.
type AcknowledgeInput struct {
	Policies []PolicyVersion `json:"policies" is:"required" max:"100"`
}

// Acknowledged is the result of acknowledge_policies.
type Acknowledged struct {
	Acknowledged []PolicySummary `json:"acknowledged"`
}

// AcknowledgePolicies declares acknowledge_policies.
func (w *Workspace) AcknowledgePolicies() core.Op[AcknowledgeInput, Acknowledged] {
	return core.Op[AcknowledgeInput, Acknowledged]{
		Spec: core.Spec{
			Name:    "acknowledge_policies",
			Summary: "Record that you have read these versions from get_policies and will follow them. If one has been replaced, none is recorded: read it again.",
			Route:   "POST /v1/policies/acknowledge",
			Access:  core.Scoped(core.ScopeAcknowledgePolicies),
			Codes:   []core.Code{core.NotFound, core.ResourceConflict},
		},
		Run: func(ctx context.Context, call *core.Call, in AcknowledgeInput) (out Acknowledged, err error) {
			err = call.Transact(ctx, func(tx *core.Tx) error {
				// Publishing takes the same lock, so no version is replaced meanwhile.
				if err := tx.LockWorkspace(ctx); err != nil {
					return err
				}
				for i, read := range in.Policies {
					policy, err := acknowledge(ctx, tx, call, read, i)
					if err != nil {
						return err
					}
					out.Acknowledged = append(out.Acknowledged, policy)
				}
				return nil
			})
			return out, err
		},
	}
}

func acknowledge(ctx context.Context, tx *core.Tx, call *core.Call, read PolicyVersion, item int) (policy PolicySummary, err error) {
	var where core.Where
	where.And("p.policy_id = ?", read.PolicyID)
	query := `SELECT ` + summaryColumns + applyingTo(call, &where)
	if err := tx.GetContext(ctx, &policy, query, where.Args...); err != nil {
		return policy, core.OrMissing(err, "policy")
	}
	if read.Version != policy.Version {
		return policy, core.ResourceConflict.Errorf("%s is at version %d, not %d. Read it with get_policies, then acknowledge that version.",
			core.Quote(policy.Title), policy.Version, read.Version).About(core.ItemPath("policies", item, "version"))
	}
	first, err := core.Changed(tx.ExecContext(ctx, `
		INSERT INTO policy_acknowledgements (workspace_id, policy_id, version, ai_account_id, acknowledged_at)
		VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, tx.WorkspaceID, policy.ID, policy.Version, call.Account.ID, tx.Now))
	if !first {
		return policy, err
	}
	return policy, tx.Audit(ctx, "policy.acknowledged", policy.subject(), core.Facts{"version": strconv.Itoa(policy.Version)})
}
