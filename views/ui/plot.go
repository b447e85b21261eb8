package ui

import (
	"fmt"
	"strings"
)

// A plot is drawn in these units and stretched to its box. Its labels are HTML
// around it, so that they keep their size on a phone.
const (
	stepWidth  = 10
	plotHeight = 100
)

// Plot lays out counts over equal steps of time.
type Plot struct {
	// Steps has at least one step.
	Steps []PlotStep
	// Most is the largest count that will be drawn.
	Most int64
	// Summary stands for the picture, for someone who cannot see it.
	Summary string
	// Empty is written across a plot whose Most is 0.
	Empty string
	// End labels the right edge.
	End string
}

// PlotStep is what a step says on hover. Its Label may also mark the axis.
type PlotStep struct {
	Label, Detail string
}

// top returns the count at the top edge: a round number whose half is round too.
func (p Plot) top() int64 {
	for scale := int64(1); scale < 1e18; scale *= 10 {
		for _, top := range []int64{2, 4, 6, 10} {
			if top*scale >= p.Most {
				return top * scale
			}
		}
	}
	return p.Most
}

func (p Plot) viewBox() string {
	return fmt.Sprintf("0 0 %d %d", len(p.Steps)*stepWidth, plotHeight)
}

// y keeps one in a million visible.
func (p Plot) y(n int64) float64 {
	if n == 0 {
		return plotHeight
	}
	return plotHeight - max(1.5, float64(n)*plotHeight/float64(p.top()))
}

// Bars returns the path of a bar for each step, whose width is in tenths of a step.
func (p Plot) Bars(width int, count func(step int) int64) string {
	var path strings.Builder
	for i := range p.Steps {
		if n := count(i); n > 0 {
			fmt.Fprintf(&path, "M%d %dV%.1fh%dV%dz", i*stepWidth+(stepWidth-width)/2, plotHeight, p.y(n), width, plotHeight)
		}
	}
	return path.String()
}

// Line returns the points of a polyline through the middle of each step.
func (p Plot) Line(count func(step int) int64) string {
	var points strings.Builder
	for i := range p.Steps {
		fmt.Fprintf(&points, "%d,%.1f ", i*stepWidth+stepWidth/2, p.y(count(i)))
	}
	return points.String()
}
