package mail

import (
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strings"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/dashboard/page"
	"postmq/views/ui"
)

// longestPage is the most rows that a list gives at once.
const longestPage = 200

// freshForm has an idempotency key of its own, so that submitting it twice does its work once.
func freshForm(values url.Values) ui.Form {
	values.Set("idempotency_key", rand.Text())
	return ui.Form{Values: values}
}

// retry is [page.Request.Retry], with the refusals that tell an agent what to call worded for a person.
func retry(r *page.Request, err error, show func(ui.Form) error) error {
	return r.Retry(err, func(form ui.Form) error {
		refusal := *form.Refusal
		switch refusal.Code {
		case queue.RecipientNotFound:
			refusal.Message = "No active AI account has that name."
		case queue.TemplateNotFound:
			refusal.Message = "No template has that name."
		case queue.PayloadInvalid:
			refusal.Message = mismatch
		case core.IdempotencyConflict:
			form = freshForm(form.Values)
			refusal.Message = "This form was already submitted with other content. Submit it again to send this as well."
		default:
			refusal.Message = strings.Replace(refusal.Message, "; see details.errors", "", 1)
		}
		form.Refusal = &refusal
		return show(form)
	})
}

const mismatch = "The payload does not match the template."

func hasCode(err error, code core.Code) bool {
	refusal, ok := errors.AsType[*core.Error](err)
	return ok && refusal.Code == code
}

// projectOptions lists the newest projects, after an option for none.
func projectOptions(r *page.Request, none string) ([]ui.Option, error) {
	list, err := page.Call(r, r.Site.Workspace.ListProjects(), core.Page{Limit: new(longestPage)})
	options := []ui.Option{{Label: none}}
	for _, project := range list.Projects {
		options = append(options, ui.Option{Value: project.ID.String(), Label: project.Name})
	}
	return options, err
}

// withChosen adds a field's value to its options if they lack it, so that a select never swaps it for another.
func withChosen(options []ui.Option, form ui.Form, field string) []ui.Option {
	value := form.Values.Get(field)
	if value == "" || slices.ContainsFunc(options, func(o ui.Option) bool { return o.Value == value }) {
		return options
	}
	return append(options, ui.Option{Value: value, Label: value})
}
