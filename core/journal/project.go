package journal

import (
	"cmp"
	"context"

	"postmq/core"
)

// InProject is embedded in an input that may name a project.
type InProject struct {
	ProjectID core.ID `json:"project_id"`
}

var errOtherProject = core.Forbidden.Errorf("This credential is bound to another project. Leave project_id out.").About("project_id")

// named returns the project that the input names or the caller is bound to, if any.
func (j *Journal) named(ctx context.Context, call *core.Call, in InProject) (core.ID, error) {
	switch bound := call.Project(); {
	case in.ProjectID.IsZero() || in.ProjectID == bound:
		return bound, nil
	case !bound.IsZero():
		return core.ID{}, errOtherProject
	}
	var id core.ID
	err := j.core.DB.GetContext(ctx, &id, `
		SELECT project_id FROM projects WHERE workspace_id = $1 AND project_id = $2`, call.Workspace.ID, in.ProjectID)
	return id, core.OrMissing(err, "project")
}

// home is named, or else the workspace's default project.
func (j *Journal) home(ctx context.Context, call *core.Call, in InProject) (core.ID, error) {
	id, err := j.named(ctx, call, in)
	return cmp.Or(id, call.Workspace.DefaultProjectID), err
}

// within starts the conditions of a read: the named project, or else the whole workspace.
func (j *Journal) within(ctx context.Context, call *core.Call, in InProject) (*core.Where, error) {
	id, err := j.named(ctx, call, in)
	return confined(call, id), err
}

func confined(call *core.Call, projectID core.ID) *core.Where {
	var where core.Where
	where.And("t.workspace_id = ?", call.Workspace.ID)
	where.AndIf(!projectID.IsZero(), "t.project_id = ?", projectID)
	return &where
}

// requireOpen refuses an archived project, and keeps an open one from being
// archived until the transaction ends.
func requireOpen(ctx context.Context, tx *core.Tx, projectID core.ID) error {
	var archived bool
	err := tx.GetContext(ctx, &archived, `SELECT archived_at IS NOT NULL FROM projects WHERE project_id = $1 FOR SHARE`, projectID)
	if archived {
		return core.ResourceConflict.Errorf("The project is archived, so its journal cannot change. Unarchive it first.")
	}
	return core.OrMissing(err, "project")
}
