package mail

import (
	"slices"

	"postmq/core/queue"
	"postmq/views/ui"
)

// Listing is a page of messages, with the filters that found it.
type Listing struct {
	queue.MessageList
	Filters  ui.Form
	Projects []ui.Option
}

func (l Listing) filtered() bool {
	for _, values := range l.Filters.Values {
		if slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
			return true
		}
	}
	return false
}

func (l Listing) actions() []Action {
	states := make([]queue.State, len(l.Messages))
	for i, m := range l.Messages {
		states[i] = m.State
	}
	return actionsFor(states...)
}

var stateTabs = []ui.Option{
	{Label: "All"},
	{Value: string(queue.Pending), Label: "Pending"},
	{Value: string(queue.Leased), Label: "Leased"},
	{Value: string(queue.Acked), Label: "Acked"},
	{Value: string(queue.Dead), Label: "Dead"},
	{Value: string(queue.Expired), Label: "Expired"},
	{Value: string(queue.Cancelled), Label: "Cancelled"},
}

var directions = []ui.Option{{Label: "Everyone's"}, {Value: "received", Label: "To me"}, {Value: "sent", Label: "From me"}}

func sendCommand(origin string) string {
	return "curl " + origin + `/v1/messages \
  -H "Authorization: Bearer $POSTMQ_CREDENTIAL" \
  -H "Content-Type: application/json" \
  -d '{"to": "ACCOUNT_NAME", "payload": {"text": "Hello"}}'`
}
