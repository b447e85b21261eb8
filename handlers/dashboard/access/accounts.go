package access

import (
	"fmt"
	"net/url"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/access"
	"postmq/views/ui"
)

func accountsPage(r *page.Request) error {
	list, err := page.Submit(r, r.Site.Core.ListAccounts(), "status", "search", "cursor")
	if err != nil {
		return err
	}
	return r.Render("AI accounts", view.Accounts(list, r.Values()))
}

func newAccountPage(r *page.Request) error { return showNewAccount(r, ui.Form{}) }

func showNewAccount(r *page.Request, form ui.Form) error {
	if !r.Site.Core.CreateAccount().Spec.Access.Admits(r.Call.Principal) {
		return r.Redirect("/accounts", "")
	}
	return r.Render("New AI account", view.NewAccount(form))
}

func createAccount(r *page.Request) error {
	created, err := page.Submit(r, r.Site.Core.CreateAccount(), "friendly_name", "description")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showNewAccount(r, form) })
	}
	return r.Redirect(view.AccountPath(created.Account.ID), "Created "+created.Account.FriendlyName+". Issue it a credential next.")
}

func accountPage(r *page.Request) error { return showAccount(r, ui.Form{}) }

// showAccount fills an empty form from the account.
func showAccount(r *page.Request, form ui.Form) error {
	found, err := page.Submit(r, r.Site.Core.GetAccount(), "ai_account_id")
	if err != nil {
		return err
	}
	account := found.Account
	connections, err := listConnections(r, "", "ai_account_id")
	if err != nil {
		return err
	}
	if form.Values == nil {
		form.Values = url.Values{"friendly_name": {account.FriendlyName}, "description": {account.Description}}
	}
	return r.Render(account.FriendlyName, view.Account(account, connections, form))
}

func renameAccount(r *page.Request) error {
	renamed, err := page.Submit(r, r.Site.Core.RenameAccount(), "ai_account_id", "friendly_name", "description")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showAccount(r, form) })
	}
	return r.Redirect(view.AccountPath(renamed.Account.ID), "Saved.")
}

// changeAccount runs an operation on the path's account. The notice has a %s for its name.
func changeAccount(op core.Op[core.AccountRef, core.AccountResult], notice string) page.Handler {
	return func(r *page.Request) error {
		changed, err := page.Submit(r, op, "ai_account_id")
		if err != nil {
			return err
		}
		return r.Redirect(view.AccountPath(changed.Account.ID), fmt.Sprintf(notice, changed.Account.FriendlyName))
	}
}
