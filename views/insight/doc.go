// Package insight holds the views of the overview, the limits and the audit log.
package insight
