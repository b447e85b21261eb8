package catalog

import (
	"context"

	"postmq/core"
	"postmq/core/queue"
	"postmq/core/workspace"
)

// advisor tells the queue's wake streams of the operator's advisories.
type advisor struct {
	workspace *workspace.Workspace
}

func (a advisor) Advise(ctx context.Context, call *core.Call, in queue.WakeStreamInput) (queue.AdvisoryEvent, error) {
	hints := workspace.Hints{Client: in.Client, KitVersion: in.KitVersion, Components: workspace.Components(in.Components)}
	tally, err := a.workspace.TallyAdvisories(ctx, call, hints)
	return queue.AdvisoryEvent(tally), err
}
