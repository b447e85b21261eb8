package mail

import (
	"crypto/rand"
	"errors"
	"net/url"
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
