package web_test

import (
	"strings"

	"postmq/web/webtest"
)

// newWebhook names the test's own server, which the address rule refuses at the dial.
func (st *stage) newWebhook() webtest.Args {
	return webtest.Args{"url": strings.Replace(st.server.URL, "http://127.0.0.1", "https://localhost", 1), "event_types": []string{"message.dead"}}
}

func (st *stage) webhook() webtest.Args {
	return webtest.Args{"webhook_id": st.workspace.Admin.REST().Call("create_webhook", st.newWebhook()).OK().String("webhook.webhook_id")}
}

func (st *stage) webhookDelivery() webtest.Args {
	args := st.webhook()
	args["delivery_id"] = st.workspace.Admin.REST().Call("test_webhook", args).OK().String("delivery.delivery_id")
	return args
}
