package insight

import (
	"net/url"
	"strings"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/views/ui"
)

var auditFilters = []ui.Field{
	{Name: "type", Label: "Type", Placeholder: "credential.revoked, or credential"},
	{Name: "actor", Label: "Actor", Placeholder: "Name, email or id"},
	{Name: "subject_id", Label: "Subject", Placeholder: "Id"},
	{Name: "since", Label: "Since", Placeholder: "3 days ago, or 2027-01-31"},
	{Name: "until", Label: "Until", Placeholder: "31 Jan 14:30"},
}

// filterQuery returns the filters that were filled in.
func filterQuery(form ui.Form) url.Values {
	query := url.Values{}
	for _, field := range auditFilters {
		if value := strings.TrimSpace(form.Values.Get(field.Name)); value != "" {
			query.Set(field.Name, value)
		}
	}
	return query
}

func exportAddress(form ui.Form) string {
	return (&url.URL{Path: "/audit/export", RawQuery: filterQuery(form).Encode()}).String()
}

const exactTime = "2 Jan 2006, 15:04:05 UTC"

// timeRange says how the dates were understood, or "" if none was given.
func timeRange(filter workspace.BrowseInput) string {
	var bounds []string
	if !filter.Since.IsZero() {
		bounds = append(bounds, "from "+filter.Since.Std().Format(exactTime))
	}
	if !filter.Until.IsZero() {
		bounds = append(bounds, "before "+filter.Until.Std().Format(exactTime))
	}
	return strings.Join(bounds, " and ")
}

var subjectPages = map[string]string{"ai_account": "/accounts/", "credential": "/connections/", "message": "/messages/", "resource": "/resources/"}

var kindNames = map[string]string{"ai_account": "AI account"}

func kindName(kind string) string {
	if name, special := kindNames[kind]; special {
		return name
	}
	return ui.Sentence(kind)
}

// actorFilter prefers the id, which outlasts a change of name.
func actorFilter(actor core.Actor) string {
	if actor.ID.IsZero() {
		return actor.Name
	}
	return actor.ID.String()
}
