package page

import (
	"postmq/core"
	"postmq/views/ui"
)

// ProjectOptions lists the workspace's newest projects, after the options given.
func (r *Request) ProjectOptions(first ...ui.Option) ([]ui.Option, error) {
	list, err := Call(r, r.Site.Workspace.ListProjects(), core.Page{Limit: new(200)})
	for _, project := range list.Projects {
		first = append(first, ui.Option{Value: project.ID.String(), Label: project.Name})
	}
	return first, err
}
