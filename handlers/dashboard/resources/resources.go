package resources

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	const one = "/resources/{resource_id}"
	claims := site.Claims
	site.Handle("GET /resources", listResources)
	site.Handle("GET "+one, showResource)
	site.Handle("POST "+one+"/claims/{claim_id}/revoke", revoke)
	site.Handle("POST "+one+"/claims/{claim_id}/override", change(claims.OverrideResource(), "The slot was freed.", "claim_id", "reason"))
	site.Handle("POST "+one+"/withdraw", change(claims.WithdrawResource(), "The resource was withdrawn."))
	site.Handle("POST "+one+"/restore", change(claims.RestoreResource(), "The resource is back in use."))
	site.Handle("POST "+one+"/crosscheck/clear", change(claims.ClearCrosscheck(), "The cross-check was cleared."))
	site.Handle("POST "+one+"/roles", grantRole)
	site.Handle("POST "+one+"/roles/{ai_account_id}/{role}/remove", change(claims.RemoveRole(), "The role was removed.", "ai_account_id", "role"))
	site.Handle("POST "+one+"/windows", addWindow)
	site.Handle("POST "+one+"/windows/{window_id}/remove", change(claims.RemoveWindow(), "The window was removed.", "window_id"))
}
