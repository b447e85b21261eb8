// Package mail holds the pages for messages and templates.
package mail

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
}
