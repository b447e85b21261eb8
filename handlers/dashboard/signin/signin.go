// Package signin holds the pages for signing in and out, first-run setup, step-up and a person's own security.
package signin

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
}
