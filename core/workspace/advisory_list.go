package workspace

import (
	"context"

	"postmq/core"
)

// ListAdvisoriesInput is the input of list_advisories.
type ListAdvisoriesInput struct {
	Hints
	InstallID       string `json:"install_id" doc:"Accepted and ignored."`
	InstallRoute    string `json:"install_route" doc:"Accepted and ignored."`
	OriginHash      string `json:"origin_hash" doc:"Accepted and ignored."`
	ProjectHint     string `json:"project_hint" doc:"Accepted and ignored."`
	IncludeReported bool   `json:"include_reported" doc:"Also list those that you have marked as reported."`
	// 25 of the longest advisories fit the 1 MiB that the client kit reads.
	Limit  *int    `json:"limit" range:"1,25" doc:"The most rows to return. Default 25."`
	Cursor core.ID `json:"cursor" doc:"next_cursor from the previous page."`
}

// Receipt says who has dealt with an advisory's current revision.
type Receipt struct {
	ReportedAt     core.Time `json:"reported_at" db:"reported_at" doc:"When your AI account marked it as reported."`
	AcknowledgedAt core.Time `json:"acknowledged_at" db:"acknowledged_at" doc:"When a person acknowledged it for the workspace."`
}

// Advisory is an announcement as one caller sees it.
type Advisory struct {
	Announcement
	Applies       string  `json:"applies" enum:"yes,possibly"`
	AppliesReason string  `json:"applies_reason"`
	Receipt       Receipt `json:"receipt" db:"receipt"`
}

// AdvisoryList is a page of advisories, newest first.
type AdvisoryList struct {
	Advisories []Advisory `json:"advisories"`
	core.Next
	NotShown int `json:"not_shown" doc:"How many active advisories are on no page, because your hints rule them out or you have reported them."`
}

// ListAdvisories declares list_advisories.
func (w *Workspace) ListAdvisories() core.Op[ListAdvisoriesInput, AdvisoryList] {
	return core.Op[ListAdvisoriesInput, AdvisoryList]{
		Spec: core.Spec{
			Name:    "list_advisories",
			Summary: "Read what this server's operator has announced. Tell your person of each, then call mark_advisory_reported.",
			Route:   "GET /v1/advisories",
			Access:  core.Access{AnyCredential: true, Role: core.Viewer},
		},
		Run: w.listAdvisories,
	}
}

func (w *Workspace) listAdvisories(ctx context.Context, call *core.Call, in ListAdvisoriesInput) (out AdvisoryList, err error) {
	var active []Advisory
	err = w.core.DB.SelectContext(ctx, &active, `
		SELECT `+announcementColumns+`, r.reported_at AS "receipt.reported_at", k.acknowledged_at AS "receipt.acknowledged_at"
		FROM advisories a
		LEFT JOIN advisory_reports r ON (r.ai_account_id, r.advisory_id, r.revision) = ($1, a.advisory_id, a.revision)
		LEFT JOIN advisory_acknowledgements k ON (k.workspace_id, k.advisory_id, k.revision) = ($2, a.advisory_id, a.revision)
		WHERE a.ended_at IS NULL
		ORDER BY a.advisory_id DESC`, call.Actor().ID, call.Workspace.ID)
	page := core.Page{Limit: new(core.ValueOr(in.Limit, 25)), Cursor: in.Cursor}
	for _, a := range active {
		a.Applies, a.AppliesReason = in.judge(a.Announcement)
		if a.Applies == appliesNot || !a.Receipt.ReportedAt.IsZero() && !in.IncludeReported {
			out.NotShown++
		} else if a.ID.Compare(page.Before()) < 0 {
			out.Advisories = append(out.Advisories, a)
		}
	}
	out.Advisories, out.Next = core.Cut(page, out.Advisories, func(a Advisory) core.ID { return a.ID })
	return out, err
}
