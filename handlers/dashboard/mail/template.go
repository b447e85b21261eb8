package mail

import (
	"net/url"
	"strconv"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
	"postmq/views/ui"
)

func listTemplates(r *page.Request) error {
	list, err := page.Submit(r, r.Site.Queue.ListTemplates(), "cursor", "limit")
	if err != nil {
		return err
	}
	return r.Render("Templates", view.Templates(list))
}

func noSuchTemplate(err error) error {
	if hasCode(err, queue.TemplateNotFound) {
		return core.NotFound.Errorf("There is no such template, or no such version of it.")
	}
	return err
}

// loadVersion reads the version that the address names, which by default is the latest.
func loadVersion(r *page.Request) (view.Version, error) {
	name := core.Param{Name: "name", Value: r.PathValue("name")}
	version := core.Param{Name: "version", Value: r.URL.Query().Get("version")}
	found, err := core.Submit(r.Context(), r.Call, r.Site.Queue.GetTemplate(), core.Input{Params: []core.Param{name, version}})
	if err != nil {
		return view.Version{}, noSuchTemplate(err)
	}
	latest, err := page.Call(r, r.Site.Queue.GetTemplate(), queue.GetTemplateInput{Name: name.Value})
	// The latest is cached, and may be a moment behind what another instance published.
	return view.Version{Template: found.Template, Latest: max(latest.Template.Version, found.Template.Version)}, err
}

func showTemplate(r *page.Request) error {
	version, err := loadVersion(r)
	if err != nil {
		return err
	}
	version.Trial.Values = url.Values{"payload": {ui.Indent(version.Example)}}
	return r.Render(version.Name, view.Template(version))
}

func tryPayload(r *page.Request) error {
	version, err := loadVersion(r)
	if err != nil {
		return err
	}
	show := func(form ui.Form) error {
		version.Trial = form
		return r.Render(version.Name, view.Template(version))
	}
	input := r.Input("payload")
	input.Params = append(input.Params,
		core.Param{Name: "template", Value: version.Name}, core.Param{Name: "template_version", Value: strconv.Itoa(version.Version)})
	result, err := core.Submit(r.Context(), r.Call, r.Site.Queue.Validate(), input)
	if err != nil {
		return retry(r, err, show)
	}
	form := r.Values()
	if version.Matches = result.Valid; !result.Valid {
		form.Refusal = &core.Error{Message: mismatch, Details: &core.Details{Field: "payload", Errors: result.Errors}}
	}
	return show(form)
}
