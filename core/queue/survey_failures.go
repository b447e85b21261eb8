package queue

import (
	"context"

	"postmq/core"
)

// FailureSurvey is the mail that was never delivered, and that nobody has retried or discarded.
type FailureSurvey struct {
	Dead    Capped `json:"dead"`
	Expired Capped `json:"expired"`
	// Newest holds the few of them that were sent last.
	Newest []Summary `json:"newest"`
}

const surveyedFailures = 5

// SurveyFailures declares survey_failures.
func (q *Queue) SurveyFailures() core.Op[core.None, FailureSurvey] {
	return core.Op[core.None, FailureSurvey]{
		Spec: core.Spec{
			Name:    "survey_failures",
			Summary: "Count the dead and the expired messages, and show the newest.",
			Access:  core.Access{Role: core.Viewer},
		},
		Run: q.surveyFailures,
	}
}

func (q *Queue) surveyFailures(ctx context.Context, call *core.Call, _ core.None) (out FailureSurvey, err error) {
	if err := q.catchUp(ctx); err != nil {
		return out, err
	}
	const newestFirst = ` FROM queue WHERE workspace_id = $1 AND state = $2 ORDER BY message_id DESC LIMIT $3`
	var newest []core.ID
	for state, count := range map[queueState]*Capped{dead: &out.Dead, expired: &out.Expired} {
		var ids []core.ID
		if err := q.core.DB.SelectContext(ctx, &ids, `SELECT message_id`+newestFirst, call.Workspace.ID, state, surveyedFailures); err != nil {
			return out, err
		}
		n := len(ids)
		if n == surveyedFailures {
			if err := q.core.DB.GetContext(ctx, &n, `SELECT count(*) FROM (SELECT`+newestFirst+`) counted`, call.Workspace.ID, state, MaxCounted); err != nil {
				return out, err
			}
		}
		*count, newest = capped(n, MaxCounted), append(newest, ids...)
	}
	if len(newest) > 0 {
		out.Newest, err = selectSummaries(ctx, q.core.DB, call, newest)
		out.Newest = out.Newest[:min(len(out.Newest), surveyedFailures)]
	}
	return out, err
}
