package mail

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
	"postmq/views/ui"
)

const freeform = "freeform"

// startDraft takes a recipient and a template from a link, but never a payload.
func startDraft(r *page.Request) error {
	values := url.Values{}
	for _, name := range []string{"to", "template", "in_reply_to"} {
		values.Set(name, r.Form.Get(name))
	}
	return showExample(r, freshForm(values))
}

// reviseDraft shows a posted draft again, and sends nothing.
func reviseDraft(r *page.Request) error {
	if r.PostForm.Has("fill") {
		return showExample(r, r.Values())
	}
	return showDraft(r, r.Values())
}

func showExample(r *page.Request, form ui.Form) error {
	found, err := page.Call(r, r.Site.Queue.GetTemplate(), queue.GetTemplateInput{Name: cmp.Or(form.Values.Get("template"), freeform)})
	if err != nil {
		return noSuchTemplate(err)
	}
	form.Values.Set("template", found.Template.Name)
	form.Values.Set("format", "json")
	if example := found.Template.Example; example != nil {
		form.Values.Set("payload", ui.Indent(example))
	}
	return showDraft(r, form)
}

func showDraft(r *page.Request, form ui.Form) error {
	if err := r.Site.Queue.Send().Spec.Access.Check(r.Call); err != nil {
		return err
	}
	form.Values.Set("template", cmp.Or(form.Values.Get("template"), freeform))
	draft := view.Draft{Form: form}
	templates, err := page.Call(r, r.Site.Queue.ListTemplates(), queue.ListTemplatesInput{Limit: new(longestPage)})
	if err != nil {
		return err
	}
	for _, template := range templates.Templates {
		if !template.ServerOnly {
			draft.Templates = append(draft.Templates, ui.Option{Value: template.Name, Label: template.Name})
		}
	}
	draft.Templates = form.WithChosen("template", draft.Templates)
	if draft.Projects, err = r.ProjectOptions(ui.Option{Label: "The recipient's own, or else the default"}); err != nil {
		return err
	}
	if draft.Recipients, err = recipientOptions(r, form); err != nil {
		return err
	}
	return r.Render("Compose", view.Compose(draft))
}

// recipientOptions returns nil if the accounts are too many for one list.
func recipientOptions(r *page.Request, form ui.Form) ([]ui.Option, error) {
	list, err := page.Call(r, r.Site.Core.ListAccounts(), core.ListAccountsInput{Page: core.Page{Limit: new(longestPage)}})
	if err != nil || !list.NextCursor.IsZero() {
		return nil, err
	}
	slices.SortFunc(list.Accounts, func(a, b core.Account) int { return cmp.Compare(a.FriendlyName, b.FriendlyName) })
	options := []ui.Option{{Label: "Choose an AI account"}}
	for _, account := range list.Accounts {
		if account.Status == core.StatusRevoked {
			continue
		}
		options = append(options, ui.Option{Value: account.ID.String(), Label: account.FriendlyName})
	}
	// A link may give a name. An id goes on naming the same account after a rename.
	if i := slices.IndexFunc(options, func(o ui.Option) bool { return o.Label == form.Values.Get("to") }); i >= 0 {
		form.Values.Set("to", options[i].Value)
	}
	return form.WithChosen("to", options), nil
}

func send(r *page.Request) error {
	sent, err := submitDraft(r)
	if err != nil {
		return retry(r, err, func(form ui.Form) error { return showDraft(r, form) })
	}
	if sent.Replayed {
		return r.Redirect(view.MessagePath(sent.MessageID), "This message had already been sent.")
	}
	return r.Redirect(view.MessagePath(sent.MessageID), "The message was sent.")
}

func submitDraft(r *page.Request) (queue.Sent, error) {
	input := r.Input("to", "template", "subject", "priority", "project_id", "in_reply_to", "idempotency_key")
	payload := r.Input("payload").Params
	if r.PostForm.Get("format") == view.AsText {
		if cmp.Or(r.PostForm.Get("template"), freeform) != freeform {
			return queue.Sent{}, core.MalformedRequest.Errorf("Plain text needs the freeform template. Choose that, or send JSON.").About("format")
		}
		for i := range payload {
			wrapped, err := wrapText(payload[i].Value)
			if err != nil {
				return queue.Sent{}, core.Malformed("payload", "is not valid UTF-8")
			}
			payload[i].Value = string(wrapped)
		}
	}
	input.Params = append(input.Params, payload...)
	return core.Submit(r.Context(), r.Call, r.Site.Queue.Send(), input)
}

// wrapText leaves blank text as no payload at all, for send to refuse.
func wrapText(text string) (core.JSON, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	return core.Marshal(struct {
		Text string `json:"text"`
	}{text})
}
