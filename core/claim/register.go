package claim

import (
	"cmp"
	"context"
	"slices"

	"postmq/core"
)

// RegisterInput is the input of register_resource.
type RegisterInput struct {
	Kind            string    `json:"kind" max:"64" doc:"Free text, such as gpu or host."`
	DisplayName     string    `json:"display_name" is:"required" max:"200"`
	IdentityKind    string    `json:"identity_kind" enum:"logical,device_uuid,provider_instance,vm" doc:"Default logical."`
	IdentityKey     string    `json:"identity_key" max:"512" doc:"What makes it the same resource next time. Default: display_name."`
	Crosscheck      string    `json:"identity_crosscheck" max:"128" doc:"A second hardware id, which must never change."`
	Admission       string    `json:"admission" enum:"adapter,none" doc:"none makes a plain lock."`
	ReceiptProvider string    `json:"receipt_provider" max:"128" doc:"Whose receipts free it. Default generic. It never changes."`
	Mode            Mode      `json:"mode" enum:"exclusive,shared"`
	Quantity        *int      `json:"quantity" range:"1,1000000" doc:"Units of a shared resource."`
	ProjectID       core.ID   `json:"project_id"`
	ParentID        core.ID   `json:"parent_resource_id" doc:"The resource that this one is part of."`
	Capabilities    core.JSON `json:"capabilities" max:"16384"`
	Enforcement     core.JSON `json:"enforcement" max:"4096"`
	Aliases         []string  `json:"aliases" max:"32"`
	Provider        core.JSON `json:"provider" max:"4096"`
}

// Registered is the result of register_resource.
type Registered struct {
	ResourceResult
	Merged        bool           `json:"merged,omitzero" doc:"Another adapter registered it first, and its record stands."`
	ParentIgnored *IgnoredParent `json:"parent_ignored,omitzero"`
	created       bool
}

// IgnoredParent says why a registration did not get the parent that it named.
type IgnoredParent struct {
	ResourceID core.ID `json:"resource_id"`
	Reason     string  `json:"reason"`
}

// IsReplay makes REST answer 200 when the resource was already there.
func (r Registered) IsReplay() bool { return !r.created }

// RegisterResource declares register_resource.
func (s *Claims) RegisterResource() core.Op[RegisterInput, Registered] {
	return core.Op[RegisterInput, Registered]{
		Spec: core.Spec{
			Name:    "register_resource",
			Summary: "Register a resource as its adapter, or update the one with the same identity. A plain lock needs no registering: claim it by name.",
			Route:   "POST /v1/resources",
			Access:  core.Scoped(core.ScopeManageResources),
			Creates: true,
			Codes:   []core.Code{IdentityInvalid, IdentityConflict, IdentityMismatch, ParentInvalid, ParentInUse, CapacityInUse},
		},
		Guard: func(_ context.Context, call *core.Call, in RegisterInput) error {
			if !sees(call, in.ProjectID) {
				return core.Forbidden.Errorf("This credential is bound to another project. Leave project_id out.").About("project_id")
			}
			return nil
		},
		Run: s.register,
	}
}

func (s *Claims) register(ctx context.Context, call *core.Call, in RegisterInput) (out Registered, err error) {
	kind := cmp.Or(in.IdentityKind, identityLogical)
	key, err := canonicalKey(kind, cmp.Or(in.IdentityKey, in.DisplayName))
	if err != nil {
		return out, err
	}
	err = call.Transact(ctx, func(tx *core.Tx) error {
		sc, err := s.openRegistry(ctx, tx, call, kind, key, in.ParentID)
		if err != nil {
			return err
		}
		sc.settle()
		if out.created = sc.resource == nil; out.created {
			sc.resource = &node{Record: newRecord(tx.WorkspaceID, kind, key, sc.now)}
			sc.nodes = append(sc.nodes, sc.resource)
		}
		n, me := sc.resource, call.Account.ID
		// A lock that a claim made has no owner until someone registers it.
		adopted := n.RegisteredBy.IsZero()
		switch {
		case !sees(call, n.ProjectID):
			return IdentityConflict.Errorf("That identity is registered in another project.")
		case !adopted && !n.has(me, Adapter):
			return sc.ownedByAnother()
		case n.Crosscheck != "" && in.Crosscheck != "" && core.Fold(string(n.Crosscheck)) != core.Fold(in.Crosscheck):
			return IdentityMismatch.Errorf("identity_crosscheck differs from the stored one, so this may be another device. An administrator can clear the stored one.")
		case !adopted && n.RegisteredBy != me && n.has(n.RegisteredBy, Adapter):
			if out.Merged = true; !in.ParentID.IsZero() && in.ParentID != n.ParentID {
				out.ParentIgnored = &IgnoredParent{in.ParentID, "Another adapter registered this resource, and its record stands."}
			}
		default:
			if err := sc.applyRegistration(ctx, in); err != nil {
				return err
			}
		}
		if adopted && !n.has(me, Adapter) {
			n.members = append(n.members, Member{n.ID, me, call.Account.FriendlyName, Adapter})
		}
		sc.settle()
		out.ResourceResult = sc.theResource()
		if err := s.save(ctx, tx, sc.board, call.Workspace.DefaultProjectID); err != nil || !adopted {
			return err
		}
		if _, err := addRole(ctx, tx, n.ID, me, Adapter); err != nil {
			return err
		}
		return tx.Audit(ctx, "resource.registered", n.subject(), core.Facts{"admission": n.Admission})
	})
	return out, err
}

// openRegistry locks and loads the trees of the resource with an identity, if there is one, and of its would-be parent.
func (s *Claims) openRegistry(ctx context.Context, tx *core.Tx, call *core.Call, kind, key string, parentID core.ID) (*scene, error) {
	if err := lockRegistry(ctx, tx); err != nil {
		return nil, err
	}
	var roots []core.ID
	err := tx.SelectContext(ctx, &roots, `
		SELECT resource_id
		FROM resources
		WHERE resource_id IN (
			SELECT root_id FROM resources
			WHERE workspace_id = $1 AND (identity_kind = $2 AND identity_key = $3 OR resource_id = $4))
		FOR NO KEY UPDATE`, tx.WorkspaceID, kind, key, parentID)
	if err != nil {
		return nil, err
	}
	b, err := s.load(ctx, tx, roots)
	if err != nil {
		return nil, err
	}
	sc := &scene{board: b, tx: tx, call: call}
	if i := slices.IndexFunc(b.nodes, func(n *node) bool { return n.IdentityKind == kind && n.IdentityKey == key }); i >= 0 {
		sc.resource = b.nodes[i]
	}
	return sc, nil
}

func (sc *scene) ownedByAnother() error {
	refusal := IdentityConflict.Errorf("Another AI account registered that identity. Ask an administrator to make yours an adapter of it too.")
	for _, m := range sc.resource.members {
		if m.Role == Adapter && (m.AccountID == sc.resource.RegisteredBy || !sc.resource.has(sc.resource.RegisteredBy, Adapter)) {
			return withDetails(refusal, RefusalDetails{Owner: &m})
		}
	}
	return refusal
}
