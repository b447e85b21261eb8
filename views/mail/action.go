package mail

import (
	"slices"

	"postmq/core"
	"postmq/core/queue"
	"postmq/views/ui"
)

// Action is something that an admin can do to messages.
type Action struct {
	Verb, Done string
	// Warning says what will be lost. An action without one needs no confirmation.
	Warning string
	from    []queue.State
}

// The actions.
var (
	Retry  = Action{Verb: "retry", Done: "retried", from: queue.Retriable}
	Cancel = Action{
		Verb: "cancel", Done: "cancelled", from: queue.Cancellable,
		Warning: "A cancelled message leaves its inbox at once and is never delivered. Its sender is not told. This cannot be undone.",
	}
	Discard = Action{
		Verb: "discard", Done: "discarded", from: queue.Discardable,
		Warning: "A discarded message is deleted at once, with its payload and its attempts. This cannot be undone.",
	}
)

// actionsFor returns the actions that any of the states allows.
func actionsFor(states ...queue.State) []Action {
	return slices.DeleteFunc([]Action{Retry, Cancel, Discard}, func(a Action) bool {
		return !slices.ContainsFunc(states, func(state queue.State) bool { return slices.Contains(a.from, state) })
	})
}

func (a Action) label(object string) string { return ui.Sentence(a.Verb) + " " + object }

// MessagePath is the address of a message's page.
func MessagePath(id core.ID) string { return "/messages/" + id.String() }

// Title is what a message is called: its subject, if it has one.
func Title(m queue.Summary) string {
	if m.Subject != "" {
		return string(m.Subject)
	}
	return "No subject"
}
