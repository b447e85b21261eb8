package workspace

import "postmq/core"

// Workspace declares the feature's operations.
type Workspace struct {
	core    *core.Core
	purgers []Purger
}

// New returns the feature. The purgers are those of the features whose rows are
// many, or are not tied to their workspace by a foreign key.
func New(c *core.Core, purgers ...Purger) *Workspace { return &Workspace{core: c, purgers: purgers} }

// Operations lists the feature's operations, for the catalogue.
func (w *Workspace) Operations() []core.Operation {
	return []core.Operation{
		core.Declare(w.Rename()),
		core.Declare(w.Delete()),
		core.Declare(w.CreateProject()),
		core.Declare(w.ListProjects()),
		core.Declare(w.BrowseAuditLog()),
		core.Declare(w.GetPolicies()),
		core.Declare(w.AcknowledgePolicies()),
		core.Declare(w.PublishPolicy()),
		core.Declare(w.RetirePolicy()),
		core.Declare(w.SurveyPolicies()),
		core.Declare(w.SurveyPolicy()),
	}
}
