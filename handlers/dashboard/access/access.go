// Package access holds the pages for AI accounts and the connections through which they reach the workspace.
package access

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
}
