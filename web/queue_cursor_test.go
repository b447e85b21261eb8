package web_test

import (
	"slices"
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

func TestABoundCredentialsCursorIsNoMessagesID(t *testing.T) {
	t.Parallel()
	w := webtest.Start(t, webtest.Options{}).Workspace()
	alice := w.Issue(w.Account("alice"), core.IssueInput{ProjectID: w.Project("mine")}).REST()
	var sent []string
	for i := range 3 {
		sent = append(sent, alice.Call("send", webtest.Args{"to": "alice", "payload": i}).OK().String("message_id"))
	}

	cursor := ""
	for _, want := range slices.Backward(sent) {
		page := alice.Call("list_messages", webtest.Args{"limit": 1, "cursor": cursor}).OK().Has("messages.0.message_id", want)
		if cursor = page.String("next_cursor"); slices.Contains(sent, cursor) {
			t.Errorf("the cursor %s is a message's id", cursor)
		}
	}
	if cursor != "" {
		t.Errorf("the last page has the cursor %s", cursor)
	}
}
