package human

import (
	"context"
	"strconv"

	"postmq/core"
)

// RemoveMemberInput is the input of remove_member.
type RemoveMemberInput struct {
	MemberRef
	RevokeIssued bool `json:"revoke_issued" doc:"Also revoke the credentials that they issued, and all that those did."`
}

// RemovedMember is the result of remove_member and leave_workspace.
type RemovedMember struct {
	Member     Colleague `json:"member"`
	RevokedIDs []core.ID `json:"revoked_credential_ids"`
}

// RemoveMember declares remove_member.
func (h *Human) RemoveMember() core.Op[RemoveMemberInput, RemovedMember] {
	return core.Op[RemoveMemberInput, RemovedMember]{
		Spec: core.Spec{
			Name:    "remove_member",
			Summary: "Take a person out of the workspace and cancel their links. Removing an owner needs a step-up.",
			Access:  core.Access{Role: core.Admin},
			Codes:   []core.Code{core.ResourceConflict, core.StepUpRequired},
		},
		Run: removeMember,
	}
}

// LeaveWorkspace declares leave_workspace.
func (h *Human) LeaveWorkspace() core.Op[core.None, RemovedMember] {
	return core.Op[core.None, RemovedMember]{
		Spec: core.Spec{
			Name:    "leave_workspace",
			Summary: "Take yourself out of the workspace. An owner needs a step-up.",
			Access:  core.Access{Role: core.Viewer},
			Codes:   []core.Code{core.ResourceConflict, core.StepUpRequired},
		},
		Run: func(ctx context.Context, call *core.Call, _ core.None) (RemovedMember, error) {
			return removeMember(ctx, call, RemoveMemberInput{MemberRef: MemberRef{call.Person.ID}})
		},
	}
}

func removeMember(ctx context.Context, call *core.Call, in RemoveMemberInput) (out RemovedMember, err error) {
	err = call.Change(ctx, func(tx *core.Tx) error {
		if out.Member, err = loadColleague(ctx, tx, tx.WorkspaceID, in.UserID); err != nil {
			return err
		}
		if err := checkRemoval(ctx, tx, call, out.Member); err != nil {
			return err
		}
		// An invitation to their own address would let them straight back in.
		err := cancelLinks(ctx, tx, "member_removed", `($2 IN (maker_id, user_id) OR email = (SELECT email FROM users WHERE user_id = $2))`, in.UserID)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM memberships WHERE workspace_id = $1 AND user_id = $2`, tx.WorkspaceID, in.UserID); err != nil {
			return err
		}
		if in.RevokeIssued {
			if out.RevokedIDs, err = tx.RevokeIssuedBy(ctx, in.UserID, "issuer_removed"); err != nil {
				return err
			}
		}
		event := "member.removed"
		if in.UserID == call.Person.ID {
			event = "member.left"
		}
		facts := core.Facts{"role": string(out.Member.Role), "credentials_revoked": strconv.Itoa(len(out.RevokedIDs))}
		return tx.Audit(ctx, event, out.Member.subject(), facts)
	})
	return out, err
}

func checkRemoval(ctx context.Context, tx *core.Tx, call *core.Call, member Colleague) error {
	if member.UserID == call.Person.ID {
		if member.Role != core.Owner {
			return nil
		}
		// Anyone else who may remove an owner is an owner too.
		if err := checkNotLastOwner(ctx, tx, member); err != nil {
			return err
		}
	}
	return checkManages(call, member.Role)
}
