package claim

import (
	"context"

	"postmq/core"
)

// executionObserved is the one event that is not named after the state that a claim has entered.
const executionObserved = "execution_observed"

// claimEvent is a claim just after something befell it. It leaves out the job
// and the receipt, as a message's events leave out the payload.
type claimEvent struct {
	what string

	WorkspaceID        core.ID   `json:"workspace_id"`
	ClaimID            core.ID   `json:"claim_id"`
	ProjectID          core.ID   `json:"project_id"`
	ResourceID         core.ID   `json:"resource_id"`
	ResourceName       string    `json:"resource_name"`
	AccountID          core.ID   `json:"ai_account_id"`
	HolderFriendlyName string    `json:"holder_friendly_name"`
	HolderInstance     string    `json:"holder_instance"`
	State              State     `json:"state"`
	Fence              *int64    `json:"fence"`
	Mode               Mode      `json:"mode"`
	Quantity           int       `json:"quantity"`
	Execution          core.Text `json:"execution"`
	EndReason          core.Text `json:"end_reason"`
}

// move puts a claim in a state, which is an event unless it was in it already.
func (b *board) move(t *ticket, state State) {
	entered := t.State != state
	t.State, t.dirty = state, true
	if entered {
		b.note(t, string(state))
	}
}

func (b *board) note(t *ticket, what string) {
	b.events = append(b.events, claimEvent{
		what: what, WorkspaceID: t.WorkspaceID, ClaimID: t.ID, ProjectID: t.ProjectID,
		ResourceID: t.ResourceID, ResourceName: t.node.DisplayName,
		AccountID: t.AccountID, HolderFriendlyName: t.AccountName, HolderInstance: t.HolderInstance,
		State: t.State, Fence: t.Fence, Mode: t.Mode, Quantity: t.Quantity, Execution: t.Execution, EndReason: t.EndReason,
	})
}

func (b *board) emit(ctx context.Context, tx *core.Tx) (err error) {
	events := make([]core.OutboxEvent, len(b.events))
	for i, e := range b.events {
		if events[i], err = core.NewOutboxEvent(e.WorkspaceID, "claim."+e.what, b.now, e); err != nil {
			return err
		}
	}
	return tx.Emit(ctx, events...)
}
