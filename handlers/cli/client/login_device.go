package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"postmq/core/oauth"
)

// pollStep is RFC 8628's default interval, and what slow_down adds to it.
const pollStep = 5 * time.Second

// SignIn registers a client and runs the device grant. show tells the person
// what to do. A login that it replaces is revoked.
func (l *Login) SignIn(ctx context.Context, name, scope string, show func(oauth.DeviceAuthorization)) error {
	metadata, err := json.Marshal(oauth.Metadata{Name: name, GrantTypes: []string{oauth.GrantDevice, oauth.GrantRefresh}, AuthMethod: "none"})
	if err != nil {
		return err
	}
	registered, err := decoded[oauth.Registration](ctx, l.server, Request{Method: http.MethodPost, Path: "/oauth/register", Body: metadata})
	if err != nil {
		return err
	}
	device, err := decoded[oauth.DeviceAuthorization](ctx, l.server,
		formRequest("/oauth/device_authorization", url.Values{"client_id": {registered.ClientID}, "scope": {scope}}))
	if err != nil {
		return err
	}
	show(device)
	next, err := l.awaitApproval(ctx, registered.ClientID, device)
	if err != nil {
		return err
	}
	return l.locked(context.WithoutCancel(ctx), func() error {
		old, none := l.read()
		if err := l.write(next); err != nil || none != nil {
			return err
		}
		if err := l.revoke(ctx, old); err != nil && oauthCode(err) != oauth.InvalidClient {
			return fmt.Errorf("signed in, but the earlier login was not revoked; disconnect it under Connections: %w", err)
		}
		return nil
	})
}

func (l *Login) awaitApproval(ctx context.Context, clientID string, device oauth.DeviceAuthorization) (stored, error) {
	interval := max(time.Second, time.Duration(device.Interval)*time.Second)
	for expires := time.Now().Add(time.Duration(device.ExpiresIn) * time.Second); time.Now().Before(expires); {
		if err := sleep(ctx, interval); err != nil {
			return stored{}, err
		}
		s, err := l.exchange(ctx, clientID, url.Values{"grant_type": {oauth.GrantDevice}, "device_code": {device.DeviceCode}})
		switch code := oauthCode(err); {
		case code == oauth.AuthorizationPending:
		case code == oauth.SlowDown, Passing(err):
			interval += pollStep
		case code != "":
			return s, SignedOut(err.Error())
		default:
			return s, err
		}
	}
	return stored{}, SignedOut("the code has expired; run postmq login again")
}

// SignOut revokes the grant and forgets its tokens. It reports whether there
// were any. While the server cannot be told they are kept, to try again.
func (l *Login) SignOut(ctx context.Context) (existed bool, err error) {
	err = l.locked(ctx, func() error {
		s, err := l.read()
		if _, none := errors.AsType[SignedOut](err); none {
			return os.RemoveAll(l.path)
		}
		if existed = true; err == nil {
			err = l.revoke(ctx, s)
		}
		if err != nil && oauthCode(err) != oauth.InvalidClient {
			return err
		}
		return os.Remove(l.path)
	})
	return existed, err
}

func (l *Login) revoke(ctx context.Context, s stored) error {
	_, err := l.server.fetch(ctx, formRequest("/oauth/revoke", url.Values{"client_id": {s.ClientID}, "token": {s.RefreshToken}}), "")
	return err
}

func formRequest(path string, form url.Values) Request {
	return Request{
		Method: http.MethodPost, Path: path, Body: []byte(form.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}
}

func decoded[Out any](ctx context.Context, server *Server, r Request) (out Out, err error) {
	body, err := server.fetch(ctx, r, "")
	if err == nil && json.Unmarshal(body, &out) != nil {
		err = fmt.Errorf("the answer from %s%s is not PostMQ's; check POSTMQ_API_URL", server, r.Path)
	}
	return out, err
}

func oauthCode(err error) oauth.Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return oauth.Code(refusal.Code)
	}
	return ""
}
