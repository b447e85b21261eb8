package mail

import (
	"fmt"
	"net/url"

	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
	"postmq/views/ui"
)

const starterSchema = `{
  "type": "object",
  "required": ["title"],
  "properties": {
    "title": {"type": "string"}
  }
}`

// startTemplate starts from the latest version of the template that the address names, if it names one.
func startTemplate(r *page.Request) error {
	if err := r.Site.Queue.PublishTemplate().Spec.Access.Check(r.Call); err != nil {
		return err
	}
	values := url.Values{"schema": {starterSchema}}
	if r.Form.Get("name") != "" {
		found, err := page.Submit(r, r.Site.Queue.GetTemplate(), "name")
		if err != nil {
			return noSuchTemplate(err)
		}
		t := found.Template
		values = url.Values{"name": {t.Name}, "description": {t.Description}, "schema": {ui.Indent(t.Schema)}, "example": {ui.Indent(t.Example)}}
	}
	return showPublish(r, freshForm(values))
}

func showPublish(r *page.Request, form ui.Form) error {
	return r.Render("Publish a template", view.Publish(form))
}

func publishTemplate(r *page.Request) error {
	published, err := page.Submit(r, r.Site.Queue.PublishTemplate(), "name", "description", "schema", "example", "idempotency_key")
	if err != nil {
		return retry(r, err, func(form ui.Form) error { return showPublish(r, form) })
	}
	t := published.Template
	return r.Redirect(view.TemplatePath(t.Name, t.Version), fmt.Sprintf("Published version %d of %s.", t.Version, t.Name))
}
