package insight

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	site.Handle("GET /{$}", showOverview)
	site.Handle("GET /limits", showLimits)
	site.Handle("GET /audit", showAudit)
	site.Handle("GET /audit/export", exportAudit)
}
