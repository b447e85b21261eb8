package insight

import (
	"fmt"
	"slices"
	"strings"

	"postmq/core/queue"
	"postmq/views/ui"
)

// The chart is drawn in these units and stretched to its box. Its labels are
// HTML around it, so that they keep their size on a phone.
const (
	stepWidth   = 10
	chartHeight = 100
)

// chart lays out a period's traffic.
type chart struct {
	queue.Traffic
	// top is the count at the top edge.
	top int64
}

func newChart(traffic queue.Traffic) chart {
	var most int64
	for _, step := range traffic.Steps {
		most = max(most, step.Sent, step.Acked, step.Failed)
	}
	return chart{traffic, roundUp(most)}
}

// roundUp returns a round number, at least n, whose half is round too.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, top := range []int64{2, 4, 6, 10} {
			if top*scale >= n {
				return top * scale
			}
		}
	}
}

func (c chart) viewBox() string {
	return fmt.Sprintf("0 0 %d %d", len(c.Steps)*stepWidth, chartHeight)
}

// y keeps one message in a million visible.
func (c chart) y(n int64) float64 {
	if n == 0 {
		return chartHeight
	}
	return chartHeight - max(1.5, float64(n)*chartHeight/float64(c.top))
}

// bars is the path of a bar for each step.
func (c chart) bars(width int, count func(queue.Flow) int64) string {
	var path strings.Builder
	for i, step := range c.Steps {
		if n := count(step.Flow); n > 0 {
			fmt.Fprintf(&path, "M%d %dV%.1fh%dV%dz", i*stepWidth+(stepWidth-width)/2, chartHeight, c.y(n), width, chartHeight)
		}
	}
	return path.String()
}

func (c chart) sentBars() string { return c.bars(8, func(f queue.Flow) int64 { return f.Sent }) }

func (c chart) failedBars() string { return c.bars(4, func(f queue.Flow) int64 { return f.Failed }) }

func (c chart) ackedLine() string {
	var points strings.Builder
	for i, step := range c.Steps {
		fmt.Fprintf(&points, "%d,%.1f ", i*stepWidth+stepWidth/2, c.y(step.Acked))
	}
	return points.String()
}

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
