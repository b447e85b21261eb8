package journal

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"postmq/core"
)

// UsageSummaryInput is the input of get_usage_summary.
type UsageSummaryInput struct {
	GroupBy   string    `json:"group_by" enum:"day,agent,model,project,ai_account" doc:"Default day, in UTC."`
	Since     core.Time `json:"since"`
	Until     core.Time `json:"until"`
	SessionID core.ID   `json:"build_session_id"`
	InProject
}

// UsageGroup is the usage of one day, agent, model, project or AI account.
type UsageGroup struct {
	Key string  `json:"key" db:"key" doc:"The date or name. Models that shared a report are joined by \" + \"."`
	ID  core.ID `json:"id,omitzero" db:"id" doc:"The project's or AI account's id."`
	Counts
}

// UsageSummary is usage in groups: days in order, and anything else largest first.
type UsageSummary struct {
	GroupBy   string       `json:"group_by"`
	Groups    []UsageGroup `json:"groups"`
	Total     Counts       `json:"total"`
	Truncated bool         `json:"truncated,omitzero" doc:"Only the latest or largest 1,000 groups are shown. The total covers all."`
}

const maxGroups = 1000

// grouping is the SQL of one way to group usage.
type grouping struct{ key, id, join, order string }

const largestFirst = `sum(input_tokens + cache_write_5m_tokens + cache_write_1h_tokens + cache_read_tokens + output_tokens) DESC, 1`

var groupings = map[string]grouping{
	"day":     {`to_char(used_at AT TIME ZONE 'UTC', 'YYYY-MM-DD')`, `NULL::uuid`, ``, `1 DESC`},
	"agent":   {`coalesce(nullif(agent, ''), 'unknown')`, `NULL::uuid`, ``, largestFirst},
	"model":   {`coalesce(nullif(array_to_string(models, ' + '), ''), 'unknown')`, `NULL::uuid`, ``, largestFirst},
	"project": {`p.name`, `p.project_id`, `JOIN projects p USING (project_id)`, largestFirst},
	"ai_account": {
		`a.friendly_name`, `a.ai_account_id`,
		`JOIN build_sessions s USING (build_session_id) JOIN ai_accounts a ON a.ai_account_id = s.author_id`, largestFirst,
	},
}

// sums adds up each of Counts, stopping at the largest bigint.
var sums = func() string {
	var columns []string
	for _, field := range core.FieldsOf(reflect.TypeFor[Counts]()) {
		columns = append(columns, `least(coalesce(sum(`+field.Name+`), 0), 9223372036854775807)::bigint AS `+field.Name)
	}
	return strings.Join(columns, ", ")
}()

// GetUsageSummary declares get_usage_summary.
func (j *Journal) GetUsageSummary() core.Op[UsageSummaryInput, UsageSummary] {
	return core.Op[UsageSummaryInput, UsageSummary]{
		Spec: core.Spec{
			Name:    "get_usage_summary",
			Summary: "Add up reported token usage.",
			Route:   "GET /v1/usage",
			Access:  readers,
		},
		Run: j.getUsageSummary,
	}
}

func (j *Journal) getUsageSummary(ctx context.Context, call *core.Call, in UsageSummaryInput) (out UsageSummary, err error) {
	where, err := j.within(ctx, call, in.InProject)
	if err != nil {
		return out, err
	}
	where.AndIf(!in.Since.IsZero(), "used_at >= ?", in.Since)
	where.AndIf(!in.Until.IsZero(), "used_at < ?", in.Until)
	where.AndIf(!in.SessionID.IsZero(), "t.build_session_id = ?", in.SessionID)
	out.GroupBy = cmp.Or(in.GroupBy, "day")
	by := groupings[out.GroupBy]

	// The empty grouping set gives the total, in a first row that is always there.
	query := `
		SELECT coalesce(` + by.key + `, '') AS key, ` + by.id + ` AS id, ` + sums + `
		FROM build_session_usage t ` + by.join + `
		WHERE ` + where.SQL() + `
		GROUP BY GROUPING SETS ((` + by.key + `, ` + by.id + `), ())
		ORDER BY grouping(` + by.key + `) DESC, ` + by.order + `
		LIMIT ` + where.Arg(1+maxGroups+1)
	var rows []UsageGroup
	if err := j.core.DB.SelectContext(ctx, &rows, query, where.Args...); err != nil {
		return out, err
	}
	out.Total = rows[0].Counts
	out.Groups, out.Truncated = first(maxGroups, rows[1:])
	if out.GroupBy == "day" {
		slices.Reverse(out.Groups)
	}
	return out, nil
}

// first returns at most n rows, and whether there were more.
func first[T any](n int, rows []T) ([]T, bool) { return rows[:min(n, len(rows))], len(rows) > n }
