package claim

import (
	"context"
	"slices"

	"postmq/core"
)

func administration(name, summary, route string) core.Spec {
	return core.Spec{Name: name, Summary: summary, Route: route, Access: core.Administer(core.Admin)}
}

// RestoreResource declares restore_resource.
func (s *Claims) RestoreResource() core.Op[ResourceRef, ResourceResult] {
	spec := administration("restore_resource", "Put a withdrawn resource back in use.", "POST /v1/resources/{resource_id}/restore")
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, _ ResourceRef) error {
		n := sc.resource
		if n.WithdrawnAt.IsZero() {
			return nil
		}
		n.WithdrawnAt, n.WithdrawnBy, n.dirty = core.Time{}, "", true
		return sc.tx.Audit(ctx, "resource.restored", n.subject(), nil)
	})
}

// OverrideInput is the input of override_resource.
type OverrideInput struct {
	ResourceRef
	// It is required so that nobody frees a slot that got stuck after they looked.
	ClaimRef
	Reason string `json:"reason" max:"500"`
}

// OverrideResource declares override_resource.
func (s *Claims) OverrideResource() core.Op[OverrideInput, ResourceResult] {
	spec := administration("override_resource",
		"Free what an ended claim left reconciling or quarantined, on your word that its job is gone.", "POST /v1/resources/{resource_id}/override")
	spec.Codes = []core.Code{core.ResourceConflict}
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, in OverrideInput) error {
		t := sc.ticket(in.ClaimID)
		if t == nil || t.node != sc.resource || !t.stuck() {
			return core.ResourceConflict.Errorf("That claim does not keep this resource reconciling or quarantined. Read the resource again.")
		}
		facts := core.Facts{"claim_id": t.ID.String(), "was": string(t.Occupancy), "reason": in.Reason}
		t.Occupancy, t.dirty = Vacant, true
		return sc.tx.Audit(ctx, "resource.overridden", sc.resource.subject(), facts)
	})
}

// ClearCrosscheck declares clear_resource_crosscheck.
func (s *Claims) ClearCrosscheck() core.Op[ResourceRef, ResourceResult] {
	spec := administration("clear_resource_crosscheck",
		"Forget a resource's second hardware id, so that its next registration sets a new one.", "DELETE /v1/resources/{resource_id}/crosscheck")
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, _ ResourceRef) error {
		n := sc.resource
		if n.Crosscheck == "" {
			return nil
		}
		n.Crosscheck, n.dirty = "", true
		return sc.tx.Audit(ctx, "resource.crosscheck_cleared", n.subject(), nil)
	})
}

// RoleInput is the input of grant_resource_role and remove_resource_role.
type RoleInput struct {
	ResourceRef
	core.AccountRef
	Role Role `json:"role" is:"required" enum:"adapter,incumbent,maintainer"`
}

func (in RoleInput) facts() core.Facts {
	return core.Facts{"ai_account_id": in.AccountID.String(), "role": string(in.Role)}
}

// GrantRole declares grant_resource_role.
func (s *Claims) GrantRole() core.Op[RoleInput, ResourceResult] {
	spec := administration("grant_resource_role",
		"Make an AI account an adapter, an incumbent or a maintainer of a resource.", "POST /v1/resources/{resource_id}/roles")
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, in RoleInput) error {
		account, err := sc.tx.LiveAccount(ctx, in.AccountID)
		if err != nil {
			return err
		}
		if added, err := sc.addMember(ctx, account, in.Role); !added {
			return err
		}
		return sc.tx.Audit(ctx, "resource.role_granted", sc.resource.subject(), in.facts())
	})
}

// RemoveRole declares remove_resource_role.
func (s *Claims) RemoveRole() core.Op[RoleInput, ResourceResult] {
	spec := administration("remove_resource_role",
		"Take a role on a resource away from an AI account.", "DELETE /v1/resources/{resource_id}/roles/{ai_account_id}/{role}")
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, in RoleInput) error {
		if removed, err := sc.removeMember(ctx, in.AccountID, in.Role); !removed {
			return err
		}
		return sc.tx.Audit(ctx, "resource.role_removed", sc.resource.subject(), in.facts())
	})
}

func addRole(ctx context.Context, tx *core.Tx, resourceID, accountID core.ID, role Role) (bool, error) {
	return core.Changed(tx.ExecContext(ctx, `
		INSERT INTO resource_roles (resource_id, ai_account_id, role) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		resourceID, accountID, role))
}

func (sc *scene) addMember(ctx context.Context, account core.Account, role Role) (bool, error) {
	n := sc.resource
	added, err := addRole(ctx, sc.tx, n.ID, account.ID, role)
	if added {
		n.members = append(n.members, Member{n.ID, account.ID, account.FriendlyName, role})
	}
	return added, err
}

func (sc *scene) removeMember(ctx context.Context, accountID core.ID, role Role) (bool, error) {
	n := sc.resource
	n.members = slices.DeleteFunc(n.members, func(m Member) bool { return m.AccountID == accountID && m.Role == role })
	return core.Changed(sc.tx.ExecContext(ctx, `
		DELETE FROM resource_roles WHERE resource_id = $1 AND ai_account_id = $2 AND role = $3`, n.ID, accountID, role))
}
