package queue

import (
	"cmp"
	"context"
	"time"

	"postmq/core"
)

// Period is how far back a traffic chart reaches.
type Period string

// The periods.
const (
	Hour Period = "hour"
	Day  Period = "day"
	Week Period = "week"
)

var periods = map[Period]struct{ length, step time.Duration }{
	Hour: {time.Hour, time.Minute},
	Day:  {24 * time.Hour, 30 * time.Minute},
	Week: {7 * 24 * time.Hour, 3 * time.Hour},
}

// TrafficInput is the input of get_traffic.
type TrafficInput struct {
	Period Period `json:"period" enum:"hour,day,week" doc:"Default hour."`
}

// Traffic is a workspace's flow over a period, in equal steps. The last is still under way.
type Traffic struct {
	Period      Period        `json:"period" enum:"hour,day,week"`
	StepMinutes int           `json:"step_minutes"`
	Total       Flow          `json:"total"`
	Steps       []TrafficStep `json:"steps"`
}

// TrafficStep is the flow of the step that begins at From.
type TrafficStep struct {
	From core.Time `json:"from" db:"step"`
	Flow
}

// GetTraffic declares get_traffic.
func (q *Queue) GetTraffic() core.Op[TrafficInput, Traffic] {
	return core.Op[TrafficInput, Traffic]{
		Spec: core.Spec{
			Name:    "get_traffic",
			Summary: "Count the messages that were sent, acked and failed in the last hour, day or week.",
			Access:  core.Access{Role: core.Viewer},
		},
		Run: q.getTraffic,
	}
}

func (q *Queue) getTraffic(ctx context.Context, call *core.Call, in TrafficInput) (Traffic, error) {
	out := Traffic{Period: cmp.Or(in.Period, Hour)}
	period := periods[out.Period]
	out.StepMinutes = int(period.step / time.Minute)
	last := call.Now.Truncate(period.step)
	err := q.core.DB.SelectContext(ctx, &out.Steps, `
		SELECT step, flow.*
		FROM generate_series($2::timestamptz, $3::timestamptz, make_interval(mins => $4)) AS step,
		LATERAL (SELECT coalesce(sum(sent), 0) AS sent, coalesce(sum(acked), 0) AS acked, coalesce(sum(failed), 0) AS failed
		         FROM traffic
		         WHERE workspace_id = $1 AND minute >= step AND minute < step + make_interval(mins => $4)) flow
		ORDER BY step`,
		call.Workspace.ID, last.Add(period.step-period.length), last, out.StepMinutes)
	for _, step := range out.Steps {
		out.Total = out.Total.plus(step.Flow)
	}
	return out, err
}
