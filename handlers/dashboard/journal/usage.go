package journal

import (
	"cmp"
	"time"

	"golang.org/x/sync/errgroup"

	"postmq/core"
	"postmq/core/journal"
	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
)

var periods = map[string]int{"7": 7, "30": 30, "90": 90}

func loadUsage(r *page.Request) (view.UsagePage, error) {
	r.Form.Set("days", cmp.Or(r.Form.Get("days"), "30"))
	days, known := periods[r.Form.Get("days")]
	if !known {
		return view.UsagePage{}, core.Malformed("days", "must be 7, 30 or 90 days")
	}
	until := r.Site.Core.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1)
	since := until.AddDate(0, 0, -days)

	// Each grouping reads the whole period, so they are asked for together.
	groupings := []string{"day", "agent", "model", "project", "ai_account"}
	summaries := make([]journal.UsageSummary, len(groupings))
	var reading errgroup.Group
	for i, grouping := range groupings {
		input := r.Input("project_id")
		input.Params = append(input.Params, core.Param{Name: "group_by", Value: grouping},
			core.Param{Name: "since", Value: core.At(since).String()}, core.Param{Name: "until", Value: core.At(until).String()})
		reading.Go(func() (err error) {
			summaries[i], err = core.Submit(r.Context(), r.Call, r.Site.Journal.GetUsageSummary(), input)
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return view.UsagePage{}, err
	}
	return view.UsagePage{Since: since, Until: until, ByDay: summaries[0], Breakdowns: summaries[1:]}, nil
}
