// Package team holds the pages for members, invitations and the workspace's settings.
package team

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
}
