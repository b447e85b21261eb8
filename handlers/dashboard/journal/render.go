package journal

import (
	"github.com/a-h/templ"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
	"postmq/views/ui"
)

func render[T any](r *page.Request, title string, form ui.Form, draw func(view.Scope, T) templ.Component, shown T) error {
	projects, err := r.ProjectOptions()
	if err != nil {
		return err
	}
	return r.Render(title, draw(view.Scope{Form: form, Projects: projects}, shown))
}

// list makes the handler of a page whose filters are in its address, and are shown again if refused.
func list[T any](title string, load func(*page.Request) (T, error), draw func(view.Scope, T) templ.Component) page.Handler {
	return func(r *page.Request) error {
		found, err := load(r)
		show := func(filters ui.Form) error { return render(r, title, filters, draw, found) }
		if err != nil {
			return r.Retry(err, show)
		}
		return show(r.Values())
	}
}

// query loads a list by these filters, and by those that every list has.
func query[In, Out any](op core.Op[In, Out], filters ...string) func(*page.Request) (Out, error) {
	filters = append(filters, "project_id", "limit", "cursor")
	return func(r *page.Request) (Out, error) { return page.Submit(r, op, filters...) }
}
