package journal

import (
	"context"

	"postmq/core"
)

// TriageInput is the input of triage_backlog_item.
type TriageInput struct {
	BacklogRef
	Status          string `json:"status" is:"required" enum:"open,in_progress,resolved,dismissed"`
	ClosingNotes    string `json:"closing_notes" is:"bytes" max:"262144" doc:"Resolving needs this or closing_pr_url."`
	ClosingPRURL    string `json:"closing_pr_url"`
	DismissalReason string `json:"dismissal_reason" max:"4000" doc:"Dismissing needs this."`
}

// TriageBacklogItem declares triage_backlog_item.
func (j *Journal) TriageBacklogItem() core.Op[TriageInput, BacklogResult] {
	return core.Op[TriageInput, BacklogResult]{
		Spec: core.Spec{
			Name:    "triage_backlog_item",
			Summary: "Change a backlog item's status. Resolved and dismissed are final.",
			Route:   "POST /v1/backlog/{backlog_item_id}/triage",
			Access:  editors,
			Codes:   changeCodes,
		},
		Run: triage,
	}
}

func (in TriageInput) closes() bool { return in.Status == "resolved" || in.Status == "dismissed" }

func (in TriageInput) check() error {
	explained := in.ClosingNotes != "" || in.ClosingPRURL != ""
	switch {
	case in.Status == "resolved" && !explained:
		return core.Malformed("closing_notes", "or closing_pr_url is required to resolve an item")
	case in.Status == "dismissed" && in.DismissalReason == "":
		return core.Malformed("dismissal_reason", "is required to dismiss an item")
	case in.Status != "dismissed" && in.DismissalReason != "":
		return core.Malformed("dismissal_reason", "goes only with the status dismissed")
	case !in.closes() && explained:
		return core.Malformed("closing_notes", "and closing_pr_url go only with a status that closes the item")
	}
	return checkLink("closing_pr_url", in.ClosingPRURL)
}

func triage(ctx context.Context, call *core.Call, in TriageInput) (out BacklogResult, err error) {
	if err := in.check(); err != nil {
		return out, err
	}
	out.Item, err = change(ctx, call, backlog, in.ID, func(tx *core.Tx, old BacklogItem, r *row) error {
		stored := TriageInput{in.BacklogRef, old.Status, string(old.ClosingNotes), string(old.ClosingPRURL), string(old.DismissalReason)}
		switch {
		case in == stored:
			return nil
		case stored.closes():
			return core.ResourceConflict.Errorf("This item is %s, which is final. File a new one.", old.Status)
		}
		r.set("status", in.Status)
		r.set("closing_notes", core.Text(in.ClosingNotes))
		r.set("closing_pr_url", core.Text(in.ClosingPRURL))
		r.set("dismissal_reason", core.Text(in.DismissalReason))
		r.set("triaged_by", tx.Actor.Name)
		r.set("updated_at", tx.Now)
		r.setIf(in.closes(), "closed_at", tx.Now)
		return nil
	})
	return out, err
}
