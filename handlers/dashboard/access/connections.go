package access

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/access"
)

func connectionsPage(r *page.Request) error {
	list := view.ConnectionList{Filter: r.Values()}
	if r.Form.Get("ai_account_id") != "" {
		found, err := page.Submit(r, r.Site.Core.GetAccount(), "ai_account_id")
		if err != nil {
			return err
		}
		list.Account = found.Account.FriendlyName
	}

	input := r.Input("ai_account_id", "tier", "search", "cursor")
	switch status := r.Form.Get("status"); status {
	case "all":
	case "":
		input.Params = append(input.Params, core.Param{Name: "status", Value: "usable"})
	default:
		input.Params = append(input.Params, core.Param{Name: "status", Value: status})
	}
	found, err := core.Submit(r.Context(), r.Call, r.Site.Core.ListCredentials(), input)
	if err != nil {
		return err
	}
	list.Rows, list.Next = view.CredentialRows(found.Credentials), found.NextCursor
	return r.Render("Connections", view.Connections(list))
}
