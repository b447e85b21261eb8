package insight

import (
	"slices"
	"strings"

	"postmq/core/queue"
	"postmq/views/ui"
)

// chart lays out a period's traffic.
type chart struct {
	queue.Traffic
	plot ui.Plot
}

func newChart(traffic queue.Traffic) chart {
	period := "the last " + string(traffic.Period)
	c := chart{traffic, ui.Plot{Summary: "In " + period + ": " + describe(traffic.Total), Empty: "No messages in " + period, End: "Now"}}
	for _, step := range traffic.Steps {
		c.plot.Most = max(c.plot.Most, step.Sent, step.Acked, step.Failed)
		c.plot.Steps = append(c.plot.Steps, ui.PlotStep{Label: c.label(step), Detail: describe(step.Flow)})
	}
	return c
}

func (c chart) sent(step int) int64 { return c.Steps[step].Sent }

func (c chart) acked(step int) int64 { return c.Steps[step].Acked }

func (c chart) failed(step int) int64 { return c.Steps[step].Failed }

func (c chart) label(step queue.TrafficStep) string {
	if c.Period == queue.Hour {
		return step.From.Std().Format("15:04")
	}
	return step.From.Std().Format("Mon 15:04")
}

func (c chart) stepName() string {
	if c.StepMinutes >= 60 {
		return ui.Count(c.StepMinutes/60, "hour")
	}
	return strings.TrimPrefix(ui.Count(c.StepMinutes, "minute"), "1 ")
}

// busySteps returns the steps in which anything happened, newest first.
func (c chart) busySteps() []queue.TrafficStep {
	busy := slices.DeleteFunc(slices.Clone(c.Steps), func(step queue.TrafficStep) bool { return step.Flow == queue.Flow{} })
	slices.Reverse(busy)
	return busy
}

func describe(flow queue.Flow) string {
	return ui.Number(flow.Sent) + " sent, " + ui.Number(flow.Acked) + " acked, " + ui.Number(flow.Failed) + " failed"
}
