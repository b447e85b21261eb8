package human

import (
	"context"

	"postmq/core"
)

// ChangeRoleInput is the input of change_role.
type ChangeRoleInput struct {
	MemberRef
	Role core.Role `json:"role" is:"required" enum:"viewer,admin,owner"`
}

// ChangeRole declares change_role. An admin manages only viewers, so has no role to change.
func (h *Human) ChangeRole() core.Op[ChangeRoleInput, Colleague] {
	return core.Op[ChangeRoleInput, Colleague]{
		Spec: core.Spec{
			Name:    "change_role",
			Summary: "Give a member another role. Making or unmaking an owner needs a step-up.",
			Access:  core.Access{Role: core.Owner},
			Codes:   []core.Code{core.ResourceConflict, core.StepUpRequired},
		},
		Run: changeRole,
	}
}

func changeRole(ctx context.Context, call *core.Call, in ChangeRoleInput) (member Colleague, err error) {
	err = call.Change(ctx, func(tx *core.Tx) error {
		if member, err = loadColleague(ctx, tx, tx.WorkspaceID, in.UserID); err != nil || member.Role == in.Role {
			return err
		}
		if err := checkNotLastOwner(ctx, tx, member); err != nil {
			return err
		}
		for _, role := range []core.Role{member.Role, in.Role} {
			if err := checkManages(call, role); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE memberships SET role = $3 WHERE workspace_id = $1 AND user_id = $2`, tx.WorkspaceID, in.UserID, in.Role)
		if err != nil {
			return err
		}
		if Outranks(member.Role, in.Role) {
			err = cancelLinks(ctx, tx, "maker_demoted", `maker_id = $2`, in.UserID)
		} else {
			err = cancelLinks(ctx, tx, "member_promoted", `user_id = $2`, in.UserID)
		}
		if err != nil {
			return err
		}
		facts := core.Facts{"from": string(member.Role), "to": string(in.Role)}
		member.Role = in.Role
		return tx.Audit(ctx, "member.role_changed", member.subject(), facts)
	})
	return member, err
}

// checkNotLastOwner relies on the workspace's lock to stop two owners from going at once.
func checkNotLastOwner(ctx context.Context, tx *core.Tx, member Colleague) error {
	var another bool
	err := tx.GetContext(ctx, &another, `
		SELECT EXISTS (SELECT FROM memberships WHERE workspace_id = $1 AND role = 'owner' AND user_id <> $2)`, tx.WorkspaceID, member.UserID)
	if err == nil && !another {
		return core.ResourceConflict.Errorf("A workspace needs an owner, and this is its last. Make someone else an owner first.")
	}
	return err
}
