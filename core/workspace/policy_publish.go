package workspace

import (
	"context"
	"strconv"

	"postmq/core"
)

const maxPolicyBytes = 256 << 10

// PublishPolicyInput is the input of publish_policy.
type PublishPolicyInput struct {
	PolicyID  core.ID `json:"policy_id" doc:"The policy that gets a new version. Leave it out for a new policy."`
	Replaces  int     `json:"replaces" doc:"The version that was edited, so that nobody overwrites one they have not seen."`
	ProjectID core.ID `json:"project_id" doc:"The one project that a new policy is for."`
	Title     string  `json:"title" is:"required" max:"200"`
	Body      string  `json:"body_markdown" is:"required"`
}

// PublishPolicy declares publish_policy.
func (w *Workspace) PublishPolicy() core.Op[PublishPolicyInput, PolicySummary] {
	return core.Op[PublishPolicyInput, PolicySummary]{
		Spec: core.Spec{
			Name:    "publish_policy",
			Summary: "Publish a policy, or a version of one, for agents to acknowledge. A new version puts a retired policy back in force.",
			Access:  core.Access{Role: core.Admin},
		},
		Run: publishPolicy,
	}
}

func publishPolicy(ctx context.Context, call *core.Call, in PublishPolicyInput) (policy PolicySummary, err error) {
	if len(in.Body) > maxPolicyBytes {
		return policy, core.PayloadTooLarge.Errorf("body_markdown is larger than 256 KiB. Shorten it, or split the policy.").About("body_markdown")
	}
	in.Title, in.Body = core.Redact(in.Title), core.Redact(in.Body)
	err = call.Change(ctx, func(tx *core.Tx) error {
		if policy, err = nextVersion(ctx, tx, in); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			WITH policy AS (
				INSERT INTO policies (workspace_id, policy_id, version, project_id) VALUES ($1, $2, $3, $4)
				ON CONFLICT (policy_id) DO UPDATE SET version = $3, retired_at = NULL
			)
			INSERT INTO policy_versions (workspace_id, policy_id, version, title, body_markdown, published_by, published_at)
			VALUES ($1, $2, $3, $5, $6, $7, $8)`,
			tx.WorkspaceID, policy.ID, policy.Version, policy.ProjectID, in.Title, in.Body, tx.Actor.Name, tx.Now)
		if err != nil {
			return err
		}
		return tx.Audit(ctx, "policy.published", policy.subject(), core.Facts{"version": strconv.Itoa(policy.Version)})
	})
	return policy, err
}

func nextVersion(ctx context.Context, tx *core.Tx, in PublishPolicyInput) (PolicySummary, error) {
	if in.PolicyID.IsZero() {
		policy := PolicySummary{ID: core.NewID(tx.Now), Version: 1, Title: in.Title, ProjectID: in.ProjectID}
		if in.ProjectID.IsZero() {
			return policy, nil
		}
		return policy, core.CheckProject(ctx, tx, tx.WorkspaceID, in.ProjectID)
	}
	policy, err := findPolicy(ctx, tx, in.PolicyID)
	if err == nil && policy.Version != in.Replaces {
		err = core.ResourceConflict.Errorf("Version %d was published while you wrote. Read it in another tab; publishing again replaces it.", policy.Version)
	}
	policy.Version, policy.Title = policy.Version+1, in.Title
	return policy, err
}

func findPolicy(ctx context.Context, tx *core.Tx, id core.ID) (policy PolicySummary, err error) {
	err = tx.GetContext(ctx, &policy, `
		SELECT `+summaryColumns+` FROM `+currentPolicies+` WHERE p.workspace_id = $1 AND policy_id = $2`, tx.WorkspaceID, id)
	return policy, core.OrMissing(err, "policy")
}

// PolicyRef names a policy.
type PolicyRef struct {
	PolicyID core.ID `json:"policy_id" is:"required"`
}

// RetirePolicy declares retire_policy.
func (w *Workspace) RetirePolicy() core.Op[PolicyRef, PolicySummary] {
	return core.Op[PolicyRef, PolicySummary]{
		Spec: core.Spec{Name: "retire_policy", Summary: "Stop showing a policy to agents, and keep its history.", Access: core.Access{Role: core.Admin}},
		Run: func(ctx context.Context, call *core.Call, in PolicyRef) (policy PolicySummary, err error) {
			err = call.Change(ctx, func(tx *core.Tx) error {
				if policy, err = findPolicy(ctx, tx, in.PolicyID); err != nil {
					return err
				}
				retired, err := core.Changed(tx.ExecContext(ctx, `
					UPDATE policies SET retired_at = $2 WHERE policy_id = $1 AND retired_at IS NULL`, policy.ID, tx.Now))
				if !retired {
					return err
				}
				return tx.Audit(ctx, "policy.retired", policy.subject(), nil)
			})
			return policy, err
		},
	}
}
