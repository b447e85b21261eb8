package access

import (
	"cmp"
	"slices"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/access"
)

func connectionsPage(r *page.Request) (err error) {
	list := view.ConnectionList{Filter: r.Values()}
	if r.Form.Get("ai_account_id") != "" {
		found, err := page.Submit(r, r.Site.Core.GetAccount(), "ai_account_id")
		if err != nil {
			return err
		}
		list.Account = found.Account.FriendlyName
	}

	status := cmp.Or(r.Form.Get("status"), "usable")
	if status == "all" {
		status = ""
	}
	if list.ConnectionPage, err = listConnections(r, status, "ai_account_id", "search", "cursor"); err != nil {
		return err
	}
	return r.Render("Connections", view.Connections(list))
}

// listConnections merges credentials with grants. Both are listed newest first
// by id, so one cursor serves for both.
func listConnections(r *page.Request, status string, filters ...string) (list view.ConnectionPage, err error) {
	shared := append(r.Input(filters...).Params, core.Param{Name: "status", Value: status})
	own := append(r.Input("tier").Params, core.Param{Name: "origin", Value: core.OriginIssued})
	credentials, err := core.Submit(r.Context(), r.Call, r.Site.Core.ListCredentials(), core.Input{Params: slices.Concat(shared, own)})
	if err != nil {
		return list, err
	}
	rows, more := view.CredentialRows(credentials.Credentials), !credentials.NextCursor.IsZero()

	if slices.Contains([]string{"", "usable", "ended"}, status) && !r.Values().Has("tier", string(core.Administrative)) {
		grants, err := core.Submit(r.Context(), r.Call, r.Site.OAuth.ListGrants(), core.Input{Params: shared})
		if err != nil {
			return list, err
		}
		for _, grant := range grants.Grants {
			rows = append(rows, view.GrantRow(grant))
		}
		more = more || !grants.NextCursor.IsZero()
	}

	slices.SortFunc(rows, func(a, b view.Connection) int { return b.ID.Compare(a.ID) })
	list.Rows = rows[:min(len(rows), core.Page{}.Size())]
	if more || len(list.Rows) < len(rows) {
		list.Next = list.Rows[len(list.Rows)-1].ID
	}
	return list, nil
}
