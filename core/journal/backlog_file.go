package journal

import (
	"cmp"
	"context"

	"postmq/core"
)

// FileBacklogInput is the input of file_backlog_item.
type FileBacklogInput struct {
	Prose
	Priority string `json:"priority" enum:"critical,high,medium,low" doc:"Default medium."`
	Category string `json:"category" is:"lower" max:"64"`
	IssueURL string `json:"issue_url"`
	InProject
	core.Idempotent
}

// NewBacklogItem is a backlog item that was just filed.
type NewBacklogItem struct {
	Item BacklogItem `json:"backlog_item"`
	core.Replay
}

// FileBacklogItem declares file_backlog_item.
func (j *Journal) FileBacklogItem() core.Op[FileBacklogInput, NewBacklogItem] {
	return core.Op[FileBacklogInput, NewBacklogItem]{
		Spec: core.Spec{
			Name:    "file_backlog_item",
			Summary: "File work that you noticed and will not do now.",
			Route:   "POST /v1/backlog",
			Access:  writers,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.fileBacklogItem,
	}
}

func (j *Journal) fileBacklogItem(ctx context.Context, call *core.Call, in FileBacklogInput) (out NewBacklogItem, err error) {
	projectID, err := j.home(ctx, call, in.InProject)
	if err := cmp.Or(err, checkLink("issue_url", in.IssueURL)); err != nil {
		return out, err
	}
	request := creation[FileBacklogInput]{backlog, "file_backlog_item", in.IdempotencyKey, projectID, in}
	out.Item, out.Replay, err = create[BacklogItem](ctx, call, request, func(tx *core.Tx) (core.ID, error) {
		var r row
		r.setProse(in.Prose)
		r.set("priority", cmp.Or(in.Priority, "medium"))
		r.set("category", core.Text(in.Category))
		r.set("issue_url", core.Text(in.IssueURL))
		r.set("updated_at", tx.Now)
		return r.insert(ctx, tx, backlog, projectID)
	})
	return out, err
}

// AmendBacklogInput is the input of amend_backlog_item.
type AmendBacklogInput struct {
	BacklogRef
	Rewording
	Priority string  `json:"priority" enum:"critical,high,medium,low"`
	Category *string `json:"category" is:"lower" max:"64"`
	IssueURL *string `json:"issue_url"`
}

// AmendBacklogItem declares amend_backlog_item.
func (j *Journal) AmendBacklogItem() core.Op[AmendBacklogInput, BacklogResult] {
	return core.Op[AmendBacklogInput, BacklogResult]{
		Spec: core.Spec{
			Name:    "amend_backlog_item",
			Summary: "Change the given fields of a backlog item.",
			Route:   "PATCH /v1/backlog/{backlog_item_id}",
			Access:  editors,
			Codes:   changeCodes,
		},
		Run: amendBacklogItem,
	}
}

func amendBacklogItem(ctx context.Context, call *core.Call, in AmendBacklogInput) (out BacklogResult, err error) {
	issueURL := core.ValueOr(in.IssueURL, "")
	out.Item, err = change(ctx, call, backlog, in.ID, func(tx *core.Tx, old BacklogItem, r *row) error {
		r.setProse(in.of(old.Prose))
		r.setIf(in.Priority != "", "priority", in.Priority)
		r.setIf(in.Category != nil, "category", core.Text(core.ValueOr(in.Category, "")))
		r.setIf(in.IssueURL != nil, "issue_url", core.Text(issueURL))
		r.set("updated_at", tx.Now)
		return checkLink("issue_url", issueURL)
	})
	return out, err
}
