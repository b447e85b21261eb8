package mail

import (
	"cmp"
	"errors"
	"strings"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
	"postmq/views/ui"
)

func listMessages(r *page.Request) error {
	projects, err := r.ProjectOptions(ui.Option{Label: "Any"})
	if err != nil {
		return err
	}
	list, err := search(r)
	show := func(filters ui.Form) error {
		return r.Render("Messages", view.List(view.Listing{MessageList: list, Filters: filters, Projects: filters.WithChosen("project_id", projects)}))
	}
	if err != nil {
		return r.Retry(err, show)
	}
	return show(r.Values())
}

// search takes a sender or a recipient by name, as the form gives it, or by id,
// as a link does. It leaves the name in the form.
func search(r *page.Request) (queue.MessageList, error) {
	input := r.Input("direction", "state", "correlation_id", "in_reply_to", "project_id", "limit", "cursor")
	for _, side := range []string{"sender", "recipient"} {
		name := cmp.Or(strings.TrimSpace(r.Form.Get(side)), strings.TrimSpace(r.Form.Get(side+"_id")))
		if name == "" {
			continue
		}
		party, err := page.Call(r, r.Site.Queue.FindParty(), queue.FindPartyInput{Name: name})
		if refusal, ok := errors.AsType[*core.Error](err); ok && refusal.Details != nil {
			r.Form.Set(side, name)
			err = refusal.About(side)
		}
		if err != nil {
			return queue.MessageList{}, err
		}
		r.Form.Set(side, party.Name)
		input.Params = append(input.Params, core.Param{Name: side + "_id", Value: party.ID.String()})
	}
	return core.Submit(r.Context(), r.Call, r.Site.Queue.ListMessages(), input)
}
