package mail

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/dashboard/page"
	view "postmq/views/mail"
	"postmq/views/ui"
)

type action struct {
	view.Action
	op core.Op[queue.MessageRef, queue.MessageResult]
}

func (a action) one(r *page.Request) error {
	id, err := r.ID("message_id")
	if err != nil {
		return err
	}
	if _, err := page.Call(r, a.op, queue.MessageRef{MessageID: id}); err != nil {
		return err
	}
	next := view.MessagePath(id)
	if a.Verb == view.Discard.Verb {
		next = "/messages"
	}
	return r.Redirect(next, "The message was "+a.Done+".")
}

// many acts on each ticked message by itself, so that one that has moved on holds up no other.
func (a action) many(r *page.Request) error {
	ids, err := ticked(r)
	if err != nil {
		return err
	}
	next := r.Next()
	if next == "/" {
		next = "/messages"
	}
	if len(ids) == 0 {
		return r.Redirect(next, "Tick the messages to "+a.Verb+" first.")
	}
	done, reasons := 0, map[string]int{}
	for _, id := range ids {
		_, err := page.Call(r, a.op, queue.MessageRef{MessageID: id})
		refusal, refused := errors.AsType[*core.Error](err)
		switch {
		case !refused:
			done++
		case refusal.Code.Status == http.StatusForbidden && done == 0:
			return err
		case refusal.Code == core.NotFound:
			reasons["That message no longer exists."]++
		default:
			reasons[refusal.Message]++
		}
	}
	notice := []string{fmt.Sprintf("%s %d of %s.", ui.Sentence(a.Done), done, ui.Count(len(ids), "message"))}
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		notice = append(notice, fmt.Sprintf("Skipped %d: %s", reasons[reason], reason))
	}
	return r.Redirect(next, strings.Join(notice, " "))
}

func ticked(r *page.Request) (ids []core.ID, err error) {
	values := r.PostForm["message_id"]
	if len(values) > longestPage {
		return nil, core.MalformedRequest.Errorf("Tick at most %d messages at once.", longestPage)
	}
	for _, value := range values {
		id, err := core.ParseID(value)
		if err != nil {
			return nil, core.Malformed("message_id", "%v", err)
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
