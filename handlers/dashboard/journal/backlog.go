package journal

import (
	"strings"

	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
	"postmq/views/ui"
)

func loadBacklog(r *page.Request) (p view.BacklogPage, err error) {
	if p.BacklogList, err = query(r.Site.Journal.ListBacklogItems(), "search", "status", "priority", "category")(r); err != nil {
		return p, err
	}
	counted, err := page.Submit(r, r.Site.Journal.CountBacklogItems(), "project_id")
	p.Counts = counted.Counts
	return p, err
}

func showItem(r *page.Request) error { return renderItem(r, ui.Form{}) }

func renderItem(r *page.Request, form ui.Form) error {
	found, err := page.Submit(r, r.Site.Journal.GetBacklogItem(), "backlog_item_id")
	if err != nil {
		return err
	}
	return render(r, found.Item.Title, form, view.BacklogItem, found.Item)
}

func triage(r *page.Request) error {
	done, err := page.Submit(r, r.Site.Journal.TriageBacklogItem(), "backlog_item_id", "status", "closing_notes", "closing_pr_url", "dismissal_reason")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error {
			refusal := *form.Refusal
			refusal.Message = strings.Replace(refusal.Message, "or closing_pr_url is", "or a pull request are", 1)
			form.Refusal = &refusal
			return renderItem(r, form)
		})
	}
	return r.Redirect(view.Backlog.Of(done.Item.ID), "The item is now "+strings.ReplaceAll(done.Item.Status, "_", " ")+".")
}
