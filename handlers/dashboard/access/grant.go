package access

import (
	"postmq/core/oauth"
	"postmq/handlers/dashboard/page"
	view "postmq/views/access"
)

// grantPage shares the address of a credential's page, since to a person both are connections.
func grantPage(r *page.Request) error {
	id, err := r.ID("credential_id")
	if err != nil {
		return err
	}
	found, err := page.Call(r, r.Site.OAuth.GetGrant(), oauth.GrantRef{GrantID: id})
	if err != nil {
		return err
	}
	return r.Render(found.Grant.ClientName, view.Grant(found.Grant, tools))
}

func disconnect(r *page.Request) error {
	ended, err := page.Submit(r, r.Site.OAuth.Disconnect(), "grant_id")
	if err != nil {
		return err
	}
	return r.Redirect(view.CredentialPath(ended.Grant.GrantID), "Disconnected.")
}
