package journal

import (
	"cmp"
	"slices"
	"strconv"

	"postmq/core"
	"postmq/core/journal"
	"postmq/views/ui"
)

// SessionPage is a build session with one page of its decisions.
type SessionPage struct {
	journal.Session
	Decisions journal.DecisionList
	// Cursor is where the page of decisions starts.
	Cursor core.ID
	Usage  journal.Counts
}

// SessionTitle names a build session.
func SessionTitle(s journal.SessionHeader) string { return cmp.Or(string(s.Intent), s.Branch) }

func sessionStatus(s journal.SessionHeader) string {
	if s.Silent {
		return "silent"
	}
	return s.Status
}

// moment is a decision, or else an event of the session's own.
type moment struct {
	at       core.Time
	tone     ui.Tone
	text     string
	decision *journal.DecisionRow
}

// timeline returns the decisions, newest first, among the events of the stretch of time that they cover.
func (p SessionPage) timeline() []moment {
	var moments []moment
	rows := p.Decisions.Decisions
	add := func(at core.Time, tone ui.Tone, text string) {
		newer := !p.Cursor.IsZero() && !at.Std().Before(p.Cursor.Time())
		older := !p.Decisions.NextCursor.IsZero() && at.Std().Before(p.Decisions.NextCursor.Time())
		if !at.IsZero() && !newer && !older {
			moments = append(moments, moment{at: at, tone: tone, text: text})
		}
	}
	add(p.ClosedAt, ui.Neutral, "Closed")
	if p.Silent {
		add(p.LastSeenAt, ui.Warn, "Last heard from")
	}
	add(p.StateUpdatedAt, ui.Neutral, "Hand-over note written")
	for i := range rows {
		moments = append(moments, moment{at: rows[i].CreatedAt, tone: ui.Accent, decision: &rows[i]})
	}
	add(p.CreatedAt, ui.Good, "Started")
	slices.SortStableFunc(moments, func(a, b moment) int { return b.at.Std().Compare(a.at.Std()) })
	return moments
}

func pullRequestName(pr journal.PullRequest) string {
	if pr.Number == 0 {
		return pr.Repository
	}
	return pr.Repository + " #" + strconv.Itoa(pr.Number)
}
