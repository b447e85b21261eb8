package claim

import (
	"context"
	"database/sql"
	"errors"

	"postmq/core"
)

// target is the resource, or the claim, that an operation is about.
type target struct {
	resourceID, claimID core.ID
	// alsoClaimID is another claim on the resource that the operation needs to see.
	alsoClaimID core.ID
}

// scene is a board with an operation's target found on it.
type scene struct {
	*board
	tx   *core.Tx
	call *core.Call
	// resource is always set; claim is set if the target was a claim.
	resource *node
	claim    *ticket
	// refusal, if set, is the answer although what was done is kept.
	refusal error
}

// decide runs an operation on its tree under the tree's lock. act changes the
// board; show reads it once waiters have been served. An error from act undoes everything.
func decide[Out any](ctx context.Context, s *Claims, call *core.Call, t target, act func(*scene) error, show func(*scene) Out) (out Out, err error) {
	var refusal error
	err = call.Transact(ctx, func(tx *core.Tx) error {
		sc, err := s.open(ctx, tx, call, t, "FOR NO KEY UPDATE OF root")
		if err != nil {
			return err
		}
		sc.settle()
		if err := act(sc); err != nil {
			return err
		}
		sc.settle()
		out, refusal = show(sc), sc.refusal
		return s.save(ctx, tx, sc.board, call.Workspace.DefaultProjectID)
	})
	if err == nil {
		err = refusal
	}
	return out, err
}

// inspect reads a tree without its lock, unless time has brought a change that
// nobody has made yet: a grant must be durable before anyone is shown it.
func inspect[Out any](ctx context.Context, s *Claims, call *core.Call, t target, show func(*scene) Out) (out Out, err error) {
	overdue := false
	err = snapshot(ctx, call, func(tx *core.Tx) error {
		sc, err := s.open(ctx, tx, call, t, "")
		if err != nil {
			return err
		}
		if overdue = sc.node(sc.resource.RootID).DueAt.Reached(sc.now); !overdue {
			out = show(sc)
		}
		return nil
	})
	if overdue {
		return decide(ctx, s, call, t, func(*scene) error { return nil }, show)
	}
	return out, err
}

// snapshot runs several reads that must agree with each other.
func snapshot(ctx context.Context, call *core.Call, read func(*core.Tx) error) error {
	return call.Transact(ctx, func(tx *core.Tx) error {
		if _, err := tx.ExecContext(ctx, `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY`); err != nil {
			return err
		}
		return read(tx)
	})
}

// open loads the target's tree, and refuses a target that the caller may not know of.
func (s *Claims) open(ctx context.Context, tx *core.Tx, call *core.Call, t target, locking string) (*scene, error) {
	missing := errNoResource
	if !t.claimID.IsZero() {
		missing = errNoClaim
	}
	var found struct {
		ResourceID core.ID `db:"resource_id"`
		RootID     core.ID `db:"root_id"`
	}
	err := tx.GetContext(ctx, &found, `
		SELECT target.resource_id, root.resource_id AS root_id
		FROM resources root
		JOIN (SELECT resource_id, root_id
		      FROM resources
		      WHERE workspace_id = $1
		        AND resource_id = coalesce($2, (SELECT resource_id FROM claims WHERE claim_id = $3))
		      OFFSET 0) target ON target.root_id = root.resource_id
		`+locking, tx.WorkspaceID, t.resourceID, t.claimID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, missing
	}
	if err != nil {
		return nil, err
	}
	b, err := s.load(ctx, tx, []core.ID{found.RootID}, t.claimID, t.alsoClaimID)
	if err != nil {
		return nil, err
	}
	sc := &scene{board: b, tx: tx, call: call, resource: b.node(found.ResourceID), claim: b.ticket(t.claimID)}
	switch {
	case sc.resource == nil:
		// It moved to another tree while we waited for this one's lock.
		return nil, core.ErrUnavailable
	case !sees(call, sc.resource.ProjectID), !t.claimID.IsZero() && !reads(call, sc.claim):
		return nil, missing
	}
	return sc, nil
}

// sees reports whether the caller may know of a record in a project, or in none.
func sees(call *core.Call, projectID core.ID) bool {
	return call.Project().IsZero() || projectID.IsZero() || projectID == call.Project()
}

// governs reports whether the caller is a person, or one of the resource's adapters.
func governs(call *core.Call, n *node) bool {
	return call.Account == nil || n.has(call.Account.ID, Adapter)
}

// reads reports whether the caller may know of a claim.
func reads(call *core.Call, t *ticket) bool {
	return t != nil && sees(call, t.ProjectID) && (governs(call, t.node) || t.AccountID == call.Account.ID)
}

func (sc *scene) requireAdapter() error {
	if !governs(sc.call, sc.resource) {
		return core.ScopeInsufficient.Errorf("Only an adapter of this resource can do this. Ask an administrator to make this AI account one.")
	}
	return nil
}

// requireHolder refuses another credential than the one that claimed, even of the same account.
func (sc *scene) requireHolder() error {
	if sc.claim.LineageID != sc.call.Credential.LineageID {
		return NotHeld.Errorf("Another credential made that claim, and only it can change it.")
	}
	return nil
}

func (sc *scene) theResource() ResourceResult { return sc.resourceResult(sc.resource, sc.call) }

func (sc *scene) theClaim() ClaimResult { return sc.claimResult(sc.claim) }

const sweepBatch = 100

// sweep applies deadlines on trees that no call has touched since they passed.
func (s *Claims) sweep(ctx context.Context) error {
	var due []struct {
		RootID           core.ID `db:"resource_id"`
		WorkspaceID      core.ID `db:"workspace_id"`
		DefaultProjectID core.ID `db:"default_project_id"`
	}
	err := s.core.DB.SelectContext(ctx, &due, `
		SELECT resource_id, workspace_id, w.default_project_id
		FROM resources
		JOIN workspaces w USING (workspace_id)
		WHERE due_at <= $1 AND w.deleted_at IS NULL
		ORDER BY due_at
		LIMIT $2`, s.core.Now(), sweepBatch)
	for _, tree := range due {
		err = errors.Join(err, s.core.ServerTransact(ctx, tree.WorkspaceID, func(tx *core.Tx) error {
			if _, err := tx.ExecContext(ctx, `SELECT FROM resources WHERE resource_id = $1 FOR NO KEY UPDATE`, tree.RootID); err != nil {
				return err
			}
			b, err := s.load(ctx, tx, []core.ID{tree.RootID})
			if err != nil {
				return err
			}
			b.settle()
			return s.save(ctx, tx, b, tree.DefaultProjectID)
		}))
	}
	return err
}
