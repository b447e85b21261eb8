package mail

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/queue"
	"postmq/views/ui"
)

// Detail is all that a message's page shows.
type Detail struct {
	queue.Message
	Thread  queue.Thread
	Project string
	// ReplyTo has no account if there is no agent to write to.
	ReplyTo queue.Party
	Reply   ui.Form
}

// moment is one line of a timeline.
type moment struct {
	at           core.Time
	tone         ui.Tone
	text, reason string
}

var endings = map[queue.EventKind]moment{
	queue.EventAcked:        {tone: ui.Good, text: "Acked"},
	queue.EventNacked:       {tone: ui.Warn, text: "Nacked"},
	queue.EventLeaseExpired: {tone: ui.Warn, text: "The lease ran out"},
	queue.EventExpired:      {tone: ui.Warn, text: "Expired"},
	queue.EventDead:         {tone: ui.Bad, text: "Became a dead letter"},
	queue.EventRetried:      {tone: ui.Accent, text: "Retried"},
	queue.EventCancelled:    {tone: ui.Neutral, text: "Cancelled"},
}

func timeline(m queue.Message) []moment {
	moments := []moment{{at: m.SentAt, tone: ui.Neutral, text: "Sent"}}
	end := func(kind queue.EventKind, at core.Time, reason core.Text) {
		ending := endings[kind]
		ending.at, ending.reason = at, string(reason)
		moments = append(moments, ending)
	}
	for _, a := range m.Attempts {
		moments = append(moments, moment{at: a.LeasedAt, tone: ui.Accent, text: "Leased, attempt " + strconv.Itoa(a.Attempt)})
		if !a.EndedAt.IsZero() {
			end(a.Outcome, a.EndedAt, a.Reason)
		}
	}
	for _, e := range m.Events {
		end(e.Type, e.At, e.Reason)
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.at.Std().Compare(b.at.Std()) })
	return moments
}

// plainText returns the text of a payload that holds nothing else, and otherwise "".
func plainText(payload core.JSON) string {
	var note struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(payload, &note, json.RejectUnknownMembers(true)) != nil {
		return ""
	}
	return note.Text
}

func listPath(filter, value string) string {
	return "/messages?" + url.Values{filter: {value}}.Encode()
}
