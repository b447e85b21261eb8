// Package access draws the pages for AI accounts and their connections.
package access
