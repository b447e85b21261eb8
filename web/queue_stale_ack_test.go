package web_test

import (
	"testing"

	"postmq/web/webtest"
)

func TestAStaleAckDoesNotHideItsMessage(t *testing.T) {
	t.Parallel()
	bob := webtest.Start(t, webtest.Options{}).Workspace().Agent("bob").REST()
	id := bob.Call("send", webtest.Args{"to": "bob", "payload": 1, "priority": "high"}).OK().String("message_id")
	bob.Call("send", webtest.Args{"to": "bob", "payload": 2, "priority": "low"}).OK()
	lease := bob.Call("get_pending", webtest.Args{"max_messages": 1}).OK().String("messages.0.lease_id")
	bob.Call("nack", webtest.Args{"message_id": id, "lease_id": lease, "delay_seconds": 0}).OK()

	bob.Call("get_pending", webtest.Args{"ack": []webtest.Args{{"message_id": id, "lease_id": lease}}}).OK().
		Has("not_held.0", id).Has("messages.0.message_id", id)
}
