// Package workspace holds what a workspace keeps about itself: its projects,
// and the reading of its audit trail.
package workspace
