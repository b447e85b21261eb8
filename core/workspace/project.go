package workspace

import (
	"context"

	"postmq/core"
)

// Project divides a workspace's messages and records.
type Project struct {
	ID          core.ID   `json:"project_id" db:"project_id"`
	Name        string    `json:"name" db:"name"`
	Description string    `json:"description" db:"description"`
	IsDefault   bool      `json:"is_default" db:"is_default" doc:"Whether work that names no project belongs to this one."`
	CreatedAt   core.Time `json:"created_at" db:"created_at"`
	ArchivedAt  core.Time `json:"archived_at" db:"archived_at"`
}

const selectProjects = `
	SELECT project_id, p.name, description, p.created_at, archived_at, project_id = default_project_id AS is_default
	FROM projects p
	JOIN workspaces USING (workspace_id)`

// ProjectList is a page of projects, newest first.
type ProjectList struct {
	Projects []Project `json:"projects"`
	core.Next
}

// ListProjects declares list_projects.
func (w *Workspace) ListProjects() core.Op[core.Page, ProjectList] {
	return core.Op[core.Page, ProjectList]{
		Spec: core.Spec{
			Name:    "list_projects",
			Summary: "List the projects that you can work in, newest first. Use it to find a project_id.",
			Route:   "GET /v1/projects",
			Access:  core.Access{AnyCredential: true, Role: core.Viewer},
		},
		Run: w.listProjects,
	}
}

func (w *Workspace) listProjects(ctx context.Context, call *core.Call, page core.Page) (out ProjectList, err error) {
	var where core.Where
	where.And("workspace_id = ? AND project_id < ?", call.Workspace.ID, page.Before())
	where.AndIf(!call.Project().IsZero(), "project_id = ?", call.Project())
	query := selectProjects + `
		WHERE ` + where.SQL() + `
		ORDER BY project_id DESC
		LIMIT ` + where.Arg(page.Fetch())
	err = w.core.DB.SelectContext(ctx, &out.Projects, query, where.Args...)
	out.Projects, out.Next = core.Cut(page, out.Projects, func(p Project) core.ID { return p.ID })
	return out, err
}
