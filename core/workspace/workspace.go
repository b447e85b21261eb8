package workspace

import "postmq/core"

// Workspace declares the feature's operations.
type Workspace struct {
	core *core.Core
}

// New returns the feature.
func New(c *core.Core) *Workspace { return &Workspace{core: c} }

// Operations lists the feature's operations, for the catalogue.
func (w *Workspace) Operations() []core.Operation {
	return []core.Operation{w.CreateProject(), w.ListProjects(), w.BrowseAuditLog()}
}
