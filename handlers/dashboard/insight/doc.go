// Package insight holds the pages for the overview, the limits and the audit log.
package insight
