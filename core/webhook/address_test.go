package webhook_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"postmq/core"
	"postmq/core/webhook"
	"postmq/web/webtest"
)

// TestTheAddressRule opens no connection and looks up no name.
func TestTheAddressRule(t *testing.T) {
	t.Parallel()
	office := webhook.Config{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for url, want := range map[string]struct{ byDefault, inOffice bool }{
		"https://example.com/a?b=c":  {true, true},
		"HTTPS://example.com:8443":   {true, true},
		"https://93.184.215.14":      {true, true},
		"http://example.com":         {false, true}, // Until its address is known, at the dial.
		"https://10.1.2.3":           {false, true},
		"http://10.1.2.3:8080":       {false, true},
		"http://[::ffff:10.1.2.3]":   {false, true},
		"http://93.184.215.14":       {},
		"https://10.2.0.1":           {},
		"https://127.0.0.1":          {},
		"https://0.0.0.0":            {},
		"https://169.254.1.1":        {},
		"https://100.64.0.1":         {},
		"https://[::1]":              {},
		"https://[::ffff:127.0.0.1]": {},
		"https://[fe80::1%25eth0]":   {},
		"https://[fd00::1]":          {},
		"https://a:b@example.com":    {},
		"https://example.com:70000":  {},
		"ftp://example.com":          {},
		"example.com/hook":           {},
		"https:///hook":              {},
	} {
		_, byDefault := webhook.Config{}.CheckURL(url)
		_, inOffice := office.CheckURL(url)
		if (byDefault == nil) != want.byDefault || (inOffice == nil) != want.inOffice {
			t.Errorf("%s: by default %v; with a network allowed %v", url, byDefault, inOffice)
		}
	}
}

func TestANameIsCheckedAtTheDial(t *testing.T) {
	t.Parallel()
	elsewhere := webhook.Config{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	h := hook{Receiver: webtest.Receive(t), t: t, admin: webtest.Start(t, webtest.Options{Webhook: elsewhere}).Workspace().Unlimited().Admin.REST()}
	h.admin.Call("create_webhook", webtest.Args{"url": h.URL, "event_types": []string{"*"}}).Refused(core.MalformedRequest)
	for _, scheme := range []string{"http", "https"} {
		url := strings.Replace(h.URL, "http://127.0.0.1", scheme+"://localhost", 1)
		h.id = h.admin.Call("create_webhook", webtest.Args{"url": url, "event_types": []string{"message.dead"}}).OK().String("webhook.webhook_id")
		h.call("test_webhook").OK()
		if problem := h.attempted(1).String("error"); !strings.Contains(problem, "not allowed") || h.Count() > 0 {
			t.Errorf("over %s: %q, after %d requests", scheme, problem, h.Count())
		}
	}
}

func TestARedirectIsAFailure(t *testing.T) {
	t.Parallel()
	h, onward := subscribe(t, webtest.Start(t, webtest.LoopbackWebhooks).Workspace().Unlimited(), "message.dead"), webtest.Receive(t)
	h.Answer(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, onward.URL, http.StatusTemporaryRedirect)
	})
	h.call("test_webhook").OK()
	h.attempted(1).Has("state", "pending").Has("response_status", 307)
	if onward.Count() > 0 {
		t.Error("the redirect was followed")
	}
	for _, types := range [][]string{{}, {"message.send"}, {"mess*"}, {""}} {
		h.call("update_webhook", "event_types", types).Refused(core.MalformedRequest).Has("error.details.field", "event_types")
	}
}
