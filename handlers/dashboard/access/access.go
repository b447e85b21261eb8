// Package access holds the pages for AI accounts and the connections through which they reach the workspace.
package access

import (
	"postmq/core/catalog"
	"postmq/handlers/dashboard/page"
	view "postmq/views/access"
)

var tools = view.ToolsOf(catalog.Declared())

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	site.Handle("GET /connect", connectPage)
	site.Handle("POST /connect", connect)
	site.Handle("GET /connect/{credential_id}", firstCallPage)

	site.Handle("GET /connections", connectionsPage)
	site.Handle("GET /connections/new", issuePage)
	site.Handle("POST /connections/new", issue)
	site.Handle("GET /connections/{credential_id}", credentialPage)
	site.Handle("GET /connections/{credential_id}/edit", editPage)
	site.Handle("POST /connections/{credential_id}/edit", edit)
	site.Handle("POST /connections/{credential_id}/rotate", rotate)
	site.Handle("POST /connections/{credential_id}/revoke", revoke)
	site.Handle("POST /connections/{grant_id}/disconnect", disconnect)

	site.Handle("GET /accounts", accountsPage)
	site.Handle("GET /accounts/new", newAccountPage)
	site.Handle("POST /accounts/new", createAccount)
	site.Handle("GET /accounts/{ai_account_id}", accountPage)
	site.Handle("POST /accounts/{ai_account_id}", renameAccount)
	site.Handle("POST /accounts/{ai_account_id}/freeze",
		changeAccount(site.Core.FreezeAccount(), "%s is frozen. Its calls are refused within a second."))
	site.Handle("POST /accounts/{ai_account_id}/unfreeze",
		changeAccount(site.Core.UnfreezeAccount(), "%s can work again."))
	site.Handle("POST /accounts/{ai_account_id}/revoke",
		changeAccount(site.Core.RevokeAccount(), "%s is revoked, with all its credentials."))
}
