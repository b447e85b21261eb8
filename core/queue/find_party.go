package queue

import (
	"context"
	"database/sql"
	"errors"

	"postmq/core"
)

// FindPartyInput is the input of find_party.
type FindPartyInput struct {
	Name string `json:"name" is:"required,lower" max:"320" doc:"An AI account's name, a member's email, or the id of either."`
}

// FoundParty is the result of find_party.
type FoundParty struct {
	ID core.ID `json:"id" db:"id"`
	// Name finds the same party again. It is the id of a revoked account, whose name may be taken.
	Name string `json:"name" db:"name"`
}

// FindParty declares find_party.
func (q *Queue) FindParty() core.Op[FindPartyInput, FoundParty] {
	return core.Op[FindPartyInput, FoundParty]{
		Spec: core.Spec{
			Name:    "find_party",
			Summary: "Find a sender or a recipient by name, to filter messages by.",
			Access:  core.Access{Role: core.Viewer},
			Codes:   []core.Code{RecipientNotFound},
		},
		Run: q.findParty,
	}
}

func (q *Queue) findParty(ctx context.Context, call *core.Call, in FindPartyInput) (out FoundParty, err error) {
	id, _ := core.ParseID(in.Name)
	err = q.core.DB.GetContext(ctx, &out, `
		SELECT id, CASE WHEN live THEN name ELSE '' END AS name
		FROM (SELECT ai_account_id, friendly_name, revoked_at IS NULL FROM ai_accounts WHERE workspace_id = $1
		      UNION ALL
		      SELECT user_id, email, true FROM memberships JOIN users USING (user_id) WHERE workspace_id = $1
		) party (id, name, live)
		WHERE id = $2 OR name = $3
		ORDER BY id = $2 DESC, live DESC, id DESC
		LIMIT 1`, call.Workspace.ID, id, in.Name)
	switch {
	case errors.Is(err, sql.ErrNoRows) && id.IsZero():
		return out, RecipientNotFound.Errorf("No AI account or member is called %s.", core.Quote(in.Name)).About("name")
	case errors.Is(err, sql.ErrNoRows):
		// Someone who is no longer a member may still have messages.
		out.ID, err = id, nil
	}
	if out.Name == "" {
		out.Name = out.ID.String()
	}
	return out, err
}
