package human

import (
	"context"

	"postmq/core"
)

// SwitchInput is the input of switch_workspace.
type SwitchInput struct {
	WorkspaceID core.ID `json:"workspace_id" is:"required"`
}

// SwitchWorkspace declares switch_workspace.
func (h *Human) SwitchWorkspace() core.Op[SwitchInput, core.None] {
	return core.Op[SwitchInput, core.None]{
		Spec: core.Spec{
			Name:    "switch_workspace",
			Summary: "Move this sign-in to another of your workspaces.",
			Access:  core.Access{OwnSignIn: true},
		},
		Run: func(ctx context.Context, call *core.Call, in SwitchInput) (core.None, error) {
			return core.None{}, call.Transact(ctx, func(tx *core.Tx) error {
				return moveSignIn(ctx, tx, call.Person.SessionID, in.WorkspaceID)
			})
		},
	}
}

func moveSignIn(ctx context.Context, tx *core.Tx, sessionID, workspaceID core.ID) error {
	moved, err := core.Changed(tx.ExecContext(ctx, `
		UPDATE sign_ins s
		SET workspace_id = m.workspace_id
		FROM memberships m
		JOIN workspaces w USING (workspace_id)
		WHERE s.session_id = $1 AND m.user_id = s.user_id AND m.workspace_id = $2 AND w.deleted_at IS NULL`, sessionID, workspaceID))
	if err == nil && !moved {
		return core.Missing("workspace")
	}
	return err
}
