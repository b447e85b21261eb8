package insight

import (
	"strings"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/handlers/dashboard/page"
	view "postmq/views/insight"
	"postmq/views/ui"
)

func showAudit(r *page.Request) error {
	filter, err := auditFilter(r)
	if err == nil {
		if problem := filter.Cursor.UnmarshalText([]byte(r.Form.Get("cursor"))); problem != nil {
			err = core.Malformed("cursor", "%v", problem)
		}
	}
	var list workspace.EventList
	if err == nil {
		list, err = page.Call(r, r.Site.Workspace.BrowseAuditLog(), filter)
	}
	if err != nil {
		return retryAudit(r, err)
	}
	return r.Render("Audit log", view.Audit(r.Values(), filter, list))
}

func retryAudit(r *page.Request, err error) error {
	return r.Retry(err, func(form ui.Form) error {
		return r.Render("Audit log", view.Audit(form, workspace.BrowseInput{}, workspace.EventList{}))
	})
}

// auditFilter reads the filters that the page and its export share.
func auditFilter(r *page.Request) (filter workspace.BrowseInput, err error) {
	since, err := parseSpan(r.Form.Get("since"), r.Call.Now)
	if err != nil {
		return filter, core.Malformed("since", "%v", err)
	}
	until, err := parseSpan(r.Form.Get("until"), r.Call.Now)
	if err != nil {
		return filter, core.Malformed("until", "%v", err)
	}
	if !until.end.IsZero() && !until.end.After(since.start) {
		return filter, core.Malformed("until", "must be later than Since")
	}
	var subject core.ID
	if text := strings.TrimSpace(r.Form.Get("subject_id")); text != "" {
		if subject, err = core.ParseID(text); err != nil {
			return filter, core.Malformed("subject_id", "%v", err)
		}
	}
	return workspace.BrowseInput{
		Type: r.Form.Get("type"), Actor: r.Form.Get("actor"), SubjectID: subject,
		Since: core.At(since.start), Until: core.At(until.end),
	}, nil
}
