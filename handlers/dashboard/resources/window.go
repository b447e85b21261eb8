package resources

import (
	"time"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/resources"
)

// pickedTime is what a datetime-local control sends. It names no zone, and the form says that it is UTC.
const pickedTime = "2006-01-02T15:04"

func addWindow(r *page.Request) error {
	input := r.Input("resource_id", "label", "starts_at", "ends_at")
	for i, param := range input.Params {
		if at, err := time.Parse(pickedTime, param.Value); err == nil && param.Name != "label" {
			input.Params[i].Value = at.Format(time.RFC3339)
		}
	}
	_, err := core.Submit(r.Context(), r.Call, r.Site.Claims.AddWindow(), input)
	return finish(r, view.WindowForm, "The window was added.", err)
}
