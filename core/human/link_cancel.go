package human

import (
	"context"

	"postmq/core"
)

// LinkRef names a link of the caller's workspace.
type LinkRef struct {
	LinkID core.ID `json:"link_id" is:"required"`
}

// CancelLink declares cancel_link.
func (h *Human) CancelLink() core.Op[LinkRef, Link] {
	return core.Op[LinkRef, Link]{
		Spec: core.Spec{
			Name:    "cancel_link",
			Summary: "Stop an invitation or a password-reset link from working.",
			Access:  core.Access{Role: core.Admin},
		},
		Run: cancelLink,
	}
}

func cancelLink(ctx context.Context, call *core.Call, in LinkRef) (link Link, err error) {
	err = call.Change(ctx, func(tx *core.Tx) error {
		err := tx.GetContext(ctx, &link, selectLinks+` AND workspace_id = $2 AND link_id = $3`, tx.Now, tx.WorkspaceID, in.LinkID)
		if err != nil {
			return core.OrMissing(err, "link")
		}
		if !Manages(call.Person.Role, link.Role) {
			return errOwnersOnly
		}
		return cancelLinks(ctx, tx, "requested", `link_id = $2`, link.ID)
	})
	return link, err
}

// cancelLinks cancels the workspace's links that meet a condition on the value $2.
func cancelLinks[V core.ID | Email](ctx context.Context, tx *core.Tx, reason, condition string, value V) error {
	var links []Link
	err := tx.SelectContext(ctx, &links, `
		DELETE FROM member_links WHERE workspace_id = $1 AND `+condition+` RETURNING link_id, kind, email`, tx.WorkspaceID, value)
	for _, link := range links {
		if err == nil {
			err = link.audit(ctx, tx, "cancelled", core.Facts{"reason": reason})
		}
	}
	return err
}
