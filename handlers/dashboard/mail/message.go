package mail

import (
	"net/url"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
)

func showMessage(r *page.Request) error {
	id, err := r.ID("message_id")
	if err != nil {
		return err
	}
	found, err := page.Call(r, r.Site.Queue.GetMessage(), queue.MessageRef{MessageID: id})
	if err != nil {
		return err
	}
	detail := view.Detail{Message: found.Message, Project: found.Message.ProjectID.String()}
	if detail.Thread, err = page.Call(r, r.Site.Queue.GetThread(), queue.MessageRef{MessageID: id}); err != nil {
		return err
	}
	projects, err := r.ProjectOptions()
	if err != nil {
		return err
	}
	for _, project := range projects {
		if project.Value == detail.ProjectID.String() {
			detail.Project = project.Label
		}
	}
	detail.ReplyTo = agentOf(detail.Summary)
	detail.Reply = freshForm(url.Values{"in_reply_to": {id.String()}, "to": {detail.ReplyTo.AccountID.String()}, "format": {view.AsText}})
	return r.Render(view.Title(detail.Summary), view.Message(detail))
}

// agentOf returns the agent that a reply goes to: the sender, or the recipient of what a person or the server sent.
func agentOf(m queue.Summary) queue.Party {
	if m.Sender.Kind == core.ActorAgent {
		return m.Sender
	}
	return m.Recipient
}
