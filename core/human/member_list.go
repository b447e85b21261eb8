package human

import (
	"context"

	"postmq/core"
)

// MemberList is the result of list_members.
type MemberList struct {
	Members []Colleague `json:"members"`
	Links   []Link      `json:"links"`
}

// ListMembers declares list_members.
func (h *Human) ListMembers() core.Op[core.None, MemberList] {
	return core.Op[core.None, MemberList]{
		Spec: core.Spec{
			Name:    "list_members",
			Summary: "List the workspace's members, and the links that are waiting to be used.",
			Access:  core.Access{Role: core.Viewer},
		},
		Run: func(ctx context.Context, call *core.Call, _ core.None) (out MemberList, err error) {
			if err = h.core.DB.SelectContext(ctx, &out.Members, selectColleagues+` ORDER BY email`, call.Workspace.ID); err != nil {
				return out, err
			}
			err = h.core.DB.SelectContext(ctx, &out.Links, selectLinks+` AND workspace_id = $2 ORDER BY link_id DESC`, call.Now, call.Workspace.ID)
			return out, err
		},
	}
}

// GetMember declares get_member.
func (h *Human) GetMember() core.Op[MemberRef, Colleague] {
	return core.Op[MemberRef, Colleague]{
		Spec: core.Spec{Name: "get_member", Summary: "Read one member of the workspace.", Access: core.Access{Role: core.Viewer}},
		Run: func(ctx context.Context, call *core.Call, in MemberRef) (Colleague, error) {
			return loadColleague(ctx, h.core.DB, call.Workspace.ID, in.UserID)
		},
	}
}
