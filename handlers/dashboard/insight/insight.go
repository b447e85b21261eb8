// Package insight holds the pages for the overview, the limits and the audit log.
package insight

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
}
