package oauth_test

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/web/webtest"
)

type device struct {
	client         webtest.OAuthClient
	code, userCode string
}

func (s scene) startDevice(client webtest.OAuthClient) device {
	s.t.Helper()
	r := client.Post("/oauth/device_authorization", url.Values{"scope": {"send manage_credentials"}}).HasStatus(200).
		Has("verification_uri", s.URL+"/device").Has("expires_in", 600).Has("interval", 5)
	return device{client, r.String("device_code"), r.String("user_code")}
}

func (d device) poll() webtest.Response {
	return d.client.Post("/oauth/token", url.Values{"grant_type": {oauth.GrantDevice}, "device_code": {d.code}})
}

func (s scene) approveDevice(userCode string) error {
	consent := oauth.Consent{AccountID: s.consent.AccountID, Scopes: core.Scopes{core.ScopeSend}}
	_, err := core.Do(s.t.Context(), s.owner(), s.OAuth.ApproveDevice(), oauth.ApproveDeviceInput{UserCode: oauth.UserCode{Typed: userCode}, Consent: consent})
	return err
}

func TestADeviceWaitsAndThenCollectsItsTokensOnce(t *testing.T) {
	s := newScene(t, webtest.Options{})
	d := s.startDevice(s.From("192.0.2.7").RegisterAs(`{"client_name": "Runner", "grant_types": ["` + oauth.GrantDevice + `"]}`))
	d.poll().HasStatus(400).Has("error", oauth.AuthorizationPending)
	d.poll().HasStatus(400).Has("error", oauth.SlowDown)
	s.Clock.Advance(5 * time.Second)
	d.poll().Has("error", oauth.AuthorizationPending)

	typed := " " + strings.ToLower(strings.ReplaceAll(d.userCode, "-", " "))
	asked, err := core.Do(t.Context(), s.owner(), s.OAuth.FindDeviceRequest(), oauth.UserCode{Typed: typed})
	must(t, err)
	same(t, "what the person sees", asked.Client.Name+" "+asked.Address+" "+asked.Scopes.String(), "Runner 192.0.2.7 send")
	must(t, s.approveDevice(typed))
	same(t, "a second approval is refused", s.approveDevice(typed) != nil, true)

	device{s.client, d.code, ""}.poll().Has("error", oauth.InvalidGrant)
	won := together(4, d.poll)
	same(t, "winners", len(won), 1)
	s.works(s.Holding(d.client, won[0].Has("scope", "send")).Refreshed())
}

func TestADeviceLearnsOfDenialAndExpiry(t *testing.T) {
	s := newScene(t, webtest.Options{})
	denied, ignored, uncollected := s.startDevice(s.client), s.startDevice(s.client), s.startDevice(s.client)
	_, err := core.Do(t.Context(), s.owner(), s.OAuth.DenyDevice(), oauth.UserCode{Typed: denied.userCode})
	must(t, err)
	same(t, "approval after denial is refused", s.approveDevice(denied.userCode) != nil, true)
	denied.poll().Has("error", oauth.AccessDenied)

	must(t, s.approveDevice(uncollected.userCode))
	s.Clock.Advance(10 * time.Minute)
	same(t, "a late approval is refused", s.approveDevice(ignored.userCode) != nil, true)
	ignored.poll().Has("error", oauth.ExpiredToken)
	uncollected.poll().Has("error", oauth.ExpiredToken)
	s.Clock.Advance(time.Hour)
	must(t, s.OAuth.Prune(t.Context()))
	same(t, "requests", s.count("oauth_device_requests"), 0)
}

func TestDeviceRequestsAndWrongCodesAreThrottled(t *testing.T) {
	s := newScene(t, webtest.Options{})
	var d device
	for range 10 {
		d = s.startDevice(s.client)
	}
	s.client.Post("/oauth/device_authorization", nil).HasStatus(429).Has("error", oauth.TemporarilyUnavailable).HasHeader("Retry-After", "12")

	find := func(address, userCode string) (code core.Code) {
		call := s.owner()
		call.Address = netip.MustParseAddr(address)
		_, err := core.Do(t.Context(), call, s.OAuth.FindDeviceRequest(), oauth.UserCode{Typed: userCode})
		if refusal, ok := errors.AsType[*core.Error](err); ok {
			return refusal.Code
		}
		must(t, err)
		return code
	}
	for range 10 {
		same(t, "a wrong code", find("192.0.2.1", "AAAA-AAAA"), core.MalformedRequest)
	}
	same(t, "the right code, too late", find("192.0.2.1", d.userCode), core.RateLimited)
	same(t, "the right code from elsewhere", find("192.0.2.2", d.userCode), core.Code{})
}
