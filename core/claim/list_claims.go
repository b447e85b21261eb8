package claim

import (
	"context"
	"slices"

	"postmq/core"
)

// ListClaimsInput is the input of list_claims.
type ListClaimsInput struct {
	ResourceID core.ID `json:"resource_id"`
	State      string  `json:"state" enum:"live,ended,queued,granted,admitted,released,cancelled,timed_out,refused,expired,revoked"`
	core.Page
}

// ClaimList is a page of claims, newest first.
type ClaimList struct {
	Claims []Claim `json:"claims"`
	core.Next
	Now core.Time `json:"now"`
}

// ListClaims declares list_claims.
func (s *Claims) ListClaims() core.Op[ListClaimsInput, ClaimList] {
	return core.Op[ListClaimsInput, ClaimList]{
		Spec: core.Spec{
			Name:    "list_claims",
			Summary: "List your account's claims, and those on resources that it is an adapter for, newest first.",
			Route:   "GET /v1/claims",
			Access:  claimReaders,
		},
		Run: s.listClaims,
	}
}

func (s *Claims) listClaims(ctx context.Context, call *core.Call, in ListClaimsInput) (out ClaimList, err error) {
	if err := s.sweep(ctx); err != nil {
		return out, err
	}
	err = snapshot(ctx, call, func(tx *core.Tx) error {
		var rows []listed
		query, args := in.query(call)
		if err := tx.SelectContext(ctx, &rows, query, args...); err != nil {
			return err
		}
		rows, out.Next = core.Cut(in.Page, rows, func(row listed) core.ID { return row.ID })
		roots, ids := split(rows)
		b, err := s.load(ctx, tx, roots, ids...)
		if err != nil {
			return err
		}
		for _, id := range ids {
			out.Claims = append(out.Claims, b.showClaim(b.ticket(id)))
		}
		out.Now = core.At(b.now)
		return nil
	})
	return out, err
}

// listed is a claim or a resource on a page, with the tree that it must be read from.
type listed struct {
	ID     core.ID `db:"id"`
	RootID core.ID `db:"root_id"`
}

func split(rows []listed) (roots, ids []core.ID) {
	for _, row := range rows {
		roots, ids = append(roots, row.RootID), append(ids, row.ID)
	}
	return roots, ids
}

func (in ListClaimsInput) query(call *core.Call) (string, []any) {
	var where core.Where
	where.And("c.workspace_id = ? AND c.claim_id < ?", call.Workspace.ID, in.Before())
	where.AndIf(!call.Project().IsZero(), "c.project_id = ?", call.Project())
	where.AndIf(!in.ResourceID.IsZero(), "c.resource_id = ?", in.ResourceID)
	// The first half of these lets the index of open claims serve them.
	const open = `(c.state = 'queued' OR c.occupancy <> 'none')`
	switch {
	case in.State == "live":
		where.And(open + " AND c.ended_at IS NULL")
	case slices.Contains([]State{Queued, Granted, Admitted}, State(in.State)):
		where.And(open+" AND c.state = ?", in.State)
	case in.State == "ended":
		where.And("c.ended_at IS NOT NULL")
	case in.State != "":
		where.And("c.state = ?", in.State)
	}
	limit := where.Arg(in.Fetch())
	newest := func(condition string) string {
		return `(SELECT claim_id, resource_id FROM claims c WHERE ` + where.SQL() + ` AND ` + condition + ` ORDER BY claim_id DESC LIMIT ` + limit + `)`
	}
	source := newest("true")
	if call.Account != nil {
		// A query for each way of being allowed can follow its own index.
		account := where.Arg(call.Account.ID)
		source = `(` + newest("c.ai_account_id = "+account) + `
			UNION
			SELECT theirs.* FROM resource_roles role, LATERAL ` + newest("c.resource_id = role.resource_id") + ` theirs
			WHERE role.ai_account_id = ` + account + ` AND role.role = 'adapter')`
	}
	return `
		SELECT claim_id AS id, r.root_id
		FROM ` + source + ` found
		JOIN resources r USING (resource_id)
		ORDER BY claim_id DESC
		LIMIT ` + limit, where.Args
}
