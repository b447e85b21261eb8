package journal

import (
	"math"
	"time"

	"postmq/core/journal"
	"postmq/views/ui"
)

// UsagePage is the usage of some whole days, in UTC.
type UsagePage struct {
	Since, Until time.Time
	ByDay        journal.UsageSummary
	Breakdowns   []journal.UsageSummary
}

// longestBreakdown is how many groups a breakdown draws.
const longestBreakdown = 10

var groupNames = map[string]string{"agent": "agent", "model": "model", "project": "project", "ai_account": "AI account"}

// sum stops at the largest number, as the counts themselves do.
func sum(counts ...int) (total int64) {
	for _, n := range counts {
		total += min(int64(n), math.MaxInt64-total)
	}
	return total
}

func tokens(c journal.Counts) int64 {
	return sum(c.Input, c.CacheWrite5m, c.CacheWrite1h, c.CacheRead, c.Output)
}

func cacheWrites(c journal.Counts) int64 { return sum(c.CacheWrite5m, c.CacheWrite1h) }

// daily has a step for each day, with usage or not.
type daily struct {
	plot ui.Plot
	days []journal.Counts
}

func (p UsagePage) daily() daily {
	used := map[string]journal.Counts{}
	for _, group := range p.ByDay.Groups {
		used[group.Key] = group.Counts
	}
	d := daily{plot: ui.Plot{Summary: ui.Number(tokens(p.ByDay.Total)) + " tokens in this period", End: "Today"}}
	for day := p.Since; day.Before(p.Until); day = day.AddDate(0, 0, 1) {
		counts := used[day.Format(time.DateOnly)]
		d.days = append(d.days, counts)
		d.plot.Most = max(d.plot.Most, tokens(counts))
		d.plot.Steps = append(d.plot.Steps, ui.PlotStep{Label: day.Format("2 Jan"), Detail: ui.Number(tokens(counts)) + " tokens"})
	}
	d.plot.Empty = "No tokens in this period"
	return d
}

func (d daily) all(step int) int64 { return tokens(d.days[step]) }

func (d daily) uncached(step int) int64 { return d.all(step) - int64(d.days[step].CacheRead) }
