package journal

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
	"postmq/views/ui"
)

func showSession(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Journal.GetSession(), "build_session_id")
	if err != nil {
		return err
	}
	p := view.SessionPage{Session: found.Session}
	if p.Decisions, err = page.Submit(r, r.Site.Journal.ListDecisions(), "build_session_id", "limit", "cursor"); err != nil {
		return err
	}
	p.Cursor, _ = core.ParseID(r.Form.Get("cursor")) // The list has checked it, and the first page has none.
	usage, err := page.Submit(r, r.Site.Journal.GetUsageSummary(), "build_session_id")
	if err != nil {
		return err
	}
	p.Usage = usage.Total
	return render(r, view.SessionTitle(p.SessionHeader), ui.Form{}, view.Session, p)
}

func showDecision(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Journal.GetDecision(), "decision_id")
	if err != nil {
		return err
	}
	return render(r, found.Decision.Title, ui.Form{}, view.Decision, found.Decision)
}
