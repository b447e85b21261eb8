package cli

import (
	"context"
	"errors"
	"net/http"
	"time"

	"postmq/core"
	"postmq/core/claim"
	"postmq/handlers/cli/client"
	"postmq/handlers/cli/keeper"
)

// lease is what one renewal allows, by this machine's clock.
type lease struct {
	renewAt time.Time
	keeper.Deadline
}

// newLease counts from when the renewal was sent, which is no later than the server counts from.
func newLease(sent time.Time, lasts, grace time.Duration) lease {
	killAt := sent.Add(lasts - min(lasts/10, 2*time.Second))
	return lease{sent.Add(lasts / 3), keeper.Deadline{AskAt: killAt.Add(-min(grace, lasts/3)), KillAt: killAt}}
}

// cutShort starts the grace now, unless it has begun.
func (l lease) cutShort(now time.Time) keeper.Deadline {
	early := max(0, l.AskAt.Sub(now))
	return keeper.Deadline{AskAt: l.AskAt.Add(-early), KillAt: l.KillAt.Add(-early)}
}

func (t *turn) renew(ctx context.Context) (lease, error) {
	out, sent, err := persist(ctx, t.remote, claims.RenewClaim(), t.ref())
	return newLease(sent, out.ExpiresAt.Std().Sub(out.Now.Std()), time.Duration(t.flags.Grace)), err
}

// keepRenewing returns the refusal that loses the claim. While the server is away it
// goes on trying, and it is the keeper that stops the command in time.
func (t *turn) keepRenewing(ctx context.Context, leases chan<- lease) (err error) {
	for current := t.lease; pause(ctx, time.Until(current.renewAt)); {
		if current, err = t.renew(ctx); err != nil {
			return err
		}
		select {
		case leases <- current:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// watch returns as soon as the claim has ended, which the next renewal would learn much later.
func (t *turn) watch(ctx context.Context) error {
	next, err := t.next(ctx, claim.Admitted)
	if err != nil {
		return err
	}
	return ended(next)
}

// next long-polls until the claim has left a state.
func (t *turn) next(ctx context.Context, state claim.State) (claim.Claim, error) {
	for {
		out, sent, err := persist(ctx, t.remote, claims.GetClaim(), claim.GetClaimInput{ClaimRef: t.ref().ClaimRef, Wait: longPoll.Seconds(), While: state})
		if err != nil || out.Claim.State != state {
			return out.Claim, err
		}
		// A server that is shutting down answers at once.
		pause(ctx, time.Second-time.Since(sent))
	}
}

const (
	longPoll = 20 * time.Second
	// answerPatience is short enough to leave a renewal time for another try on a new connection.
	answerPatience = 5 * time.Second
)

// persist repeats a call that is safe to repeat until PostMQ itself answers it, or ctx ends. It also returns when the last try was sent.
func persist[In, Out any](ctx context.Context, remote *client.Client, op core.Op[In, Out], in In) (out Out, sent time.Time, err error) {
	patience := answerPatience
	if op.Spec.Method() == http.MethodGet {
		patience += longPoll
	}
	for {
		attempt, cancel := context.WithTimeout(ctx, patience)
		sent = time.Now()
		out, err = client.Call(attempt, remote, op, in)
		cancel()
		wait := time.Second
		if refusal, ok := errors.AsType[*client.Refusal](err); ok {
			wait = max(wait, refusal.RetryAfter)
		}
		if err == nil || settled(err) || !pause(ctx, wait) {
			return out, sent, err
		}
	}
}

// settled reports whether an error is PostMQ's last word. What a proxy says while the server restarts is not.
func settled(err error) bool {
	if refusal, ok := errors.AsType[*client.Refusal](err); ok {
		return refusal.Code != "" && !client.Passing(err) && !client.InDoubt(err)
	}
	return client.Status(err) == http.StatusUnauthorized
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
