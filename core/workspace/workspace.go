package workspace

import "postmq/core"

// Workspace declares the feature's operations.
type Workspace struct {
	core    *core.Core
	purgers []Purger

	// Wake streams share these, since each looks whenever its inbox changes.
	active   *core.Cache[core.None, []Announcement]
	reported *core.Cache[core.ID, []AdvisoryRevision]
}

// New returns the feature. The purgers are those of the features whose rows are
// many, or are not tied to their workspace by a foreign key.
func New(c *core.Core, purgers ...Purger) *Workspace {
	w := &Workspace{core: c, purgers: purgers}
	w.active, w.reported = core.NewCache(c, w.loadActive), core.NewCache(c, w.loadReported)
	return w
}

// Operations lists the feature's operations, for the catalogue.
func (w *Workspace) Operations() []core.Operation {
	return []core.Operation{
		core.Declare(w.Rename()),
		core.Declare(w.Delete()),
		core.Declare(w.CreateProject()),
		core.Declare(w.ListProjects()),
		core.Declare(w.GetProject()),
		core.Declare(w.UpdateProject()),
		core.Declare(w.ArchiveProject()),
		core.Declare(w.UnarchiveProject()),
		core.Declare(w.SetDefaultProject()),
		core.Declare(w.Export()),
		core.Declare(w.BrowseAuditLog()),
		core.Declare(w.GetPolicies()),
		core.Declare(w.AcknowledgePolicies()),
		core.Declare(w.PublishPolicy()),
		core.Declare(w.RetirePolicy()),
		core.Declare(w.SurveyPolicies()),
		core.Declare(w.SurveyPolicy()),
		core.Declare(w.ListAdvisories()),
		core.Declare(w.MarkAdvisoryReported()),
		core.Declare(w.AcknowledgeAdvisory()),
		core.Declare(w.PublishAdvisory()),
		core.Declare(w.ReviseAdvisory()),
		core.Declare(w.EndAdvisory()),
		core.Declare(w.FileNotice()),
	}
}
