package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"postmq/core"
)

// silenceLimit is a few missed keep-alives, after which a connection counts as dead.
const silenceLimit = 75 * time.Second

// Listen passes a stream's events to hear until that returns false. It
// reconnects for as long as ctx lasts, and stops at a refusal that will not pass.
// If ctx ends while the server is away, the error says so and is not ctx's.
func (c *Client) Listen(ctx context.Context, r Request, hear func(core.Event) bool) error {
	r.Header = r.Header.Clone()
	var away error
	for failures := 0; ; failures++ {
		var done bool
		err := c.authorized(ctx, func(bearer string) (err error) {
			done, err = c.listenOnce(ctx, r, bearer, func(event core.Event) bool {
				if failures, away = 0, nil; event.ID != "" {
					r.Header.Set("Last-Event-ID", event.ID)
				}
				return event.Name == "" || hear(event)
			})
			return err
		})
		if done {
			return err
		}
		if ctx.Err() == nil {
			if err != nil && !Passing(err) && !InDoubt(err) {
				return err
			}
			away = err
			pause, _ := pauseAfter(err, failures)
			if c.pause(ctx, err, pause) == nil {
				continue
			}
		}
		if away != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return away
		}
		return ctx.Err()
	}
}

func (c *Client) listenOnce(ctx context.Context, r Request, bearer string, hear func(core.Event) bool) (done bool, err error) {
	response, err := c.send(ctx, r, bearer)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if !IsEventStream(response) {
		return true, fmt.Errorf("the answer from %s is not PostMQ's; check POSTMQ_API_URL", c.Server)
	}
	watchdog := time.AfterFunc(silenceLimit, func() { response.Body.Close() })
	defer watchdog.Stop()
	for event, err := range Events(response.Body) {
		watchdog.Reset(silenceLimit)
		switch {
		case err != nil:
			return false, c.unreachable(ctx, err)
		case event.Name == "reconnect":
			return false, nil
		case event.Name == "closed":
			return true, closed(event)
		case !hear(event):
			return true, nil
		}
	}
	return false, nil
}

// closed returns the refusal that a new request would get.
func closed(event core.Event) error {
	var data struct {
		Reason string `json:"reason"`
	}
	_ = json.Unmarshal(event.Data, &data) // The stream is closed, whatever the reason.
	refusal := &Refusal{Status: http.StatusForbidden, Code: data.Reason, Message: "The server closed the stream, because the credential lost its access."}
	if data.Reason == core.Unauthenticated.Name {
		refusal.Status = http.StatusUnauthorized
	}
	return refusal
}
