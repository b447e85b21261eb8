package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"
)

// Client calls a server with a credential. It is safe for concurrent use.
type Client struct {
	*Server
	Credential Credential
	// RetryFor bounds the time in which a request is tried again.
	RetryFor time.Duration
	// OnRetry, if set, hears of each pause before it begins.
	OnRetry func(cause error, pause time.Duration)
}

// blindRetries bounds the retries that no Retry-After asked for, so that a wrong URL fails soon.
const blindRetries = 3

// Do returns the body of a successful answer.
func (c *Client) Do(ctx context.Context, r Request) (body []byte, err error) {
	err = c.retrying(ctx, r, func(bearer string) (err error) {
		body, err = c.fetch(ctx, r, bearer)
		return err
	})
	return body, err
}

// Open is Do for an answer that is read as it comes. The caller closes it.
func (c *Client) Open(ctx context.Context, r Request) (response *http.Response, err error) {
	err = c.retrying(ctx, r, func(bearer string) (err error) {
		response, err = c.send(ctx, r, bearer) //nolint:bodyclose // It is returned.
		return err
	})
	return response, err
}

func (c *Client) retrying(ctx context.Context, r Request, attempt func(bearer string) error) error {
	deadline := time.Now().Add(c.RetryFor)
	for failures := 0; ; failures++ {
		err := c.authorized(ctx, attempt)
		if !Passing(err) || InDoubt(err) && !r.Repeatable {
			return err
		}
		pause, asked := pauseAfter(err, failures)
		if !asked && failures >= blindRetries || pause > time.Until(deadline) {
			return err
		}
		if err := c.pause(ctx, err, pause); err != nil {
			return err
		}
	}
}

// authorized makes an attempt, and one more if a 401 can be mended.
func (c *Client) authorized(ctx context.Context, attempt func(bearer string) error) error {
	bearer, err := c.Credential.Bearer(ctx, "")
	if err != nil {
		return err
	}
	refused := attempt(bearer)
	if Status(refused) != http.StatusUnauthorized {
		return refused
	}
	switch fresh, err := c.Credential.Bearer(ctx, bearer); {
	case err != nil:
		return err
	case fresh == bearer:
		return refused
	default:
		return attempt(fresh)
	}
}

// pauseAfter is never shorter than a Retry-After, and reports whether there was
// one. The jitter keeps callers that were refused together from returning together.
func pauseAfter(err error, failures int) (pause time.Duration, asked bool) {
	pause = 200 * time.Millisecond << min(failures, 7)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.RetryAfter > 0 {
		pause, asked = refusal.RetryAfter, true
	}
	return pause + rand.N(min(pause/2, 2*time.Second)+1), asked //nolint:gosec // Jitter is no secret.
}

func (c *Client) pause(ctx context.Context, cause error, pause time.Duration) error {
	if c.OnRetry != nil && cause != nil {
		c.OnRetry(cause, pause)
	}
	return sleep(ctx, pause)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
