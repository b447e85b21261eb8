package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"postmq/core"
	"postmq/core/claim"
	"postmq/handlers/cli/client"
)

// claims is asked only for the declarations of its operations.
var claims claim.Claims

// turn is one run's claim, from the queue to its release.
type turn struct {
	flags *Run
	// remote makes one attempt at each call.
	remote *client.Client
	claim  claim.Claim
	// adapter is true once the server has taken the account for one.
	adapter bool
	// lease is the one that the command starts on.
	lease lease
}

func newTurn(flags *Run, remote *client.Client) *turn {
	remote.RetryFor = 0
	return &turn{flags: flags, remote: remote}
}

// await returns once the claim is admitted and freshly renewed.
func (t *turn) await(ctx context.Context) (err error) {
	giveUpAt := time.Now().Add(time.Duration(t.flags.Wait))
	if err := t.join(ctx); err != nil {
		return err
	}
	if t.claim.State == claim.Queued {
		note("waiting for %s, at place %d in the queue", t.claim.ResourceName, core.ValueOr(t.claim.Position, 1))
		if err := t.outwait(ctx, claim.Queued, giveUpAt); err != nil {
			return err
		}
	}
	if t.claim.State == claim.Granted {
		if err := t.admit(ctx); err != nil {
			return err
		}
	}
	switch t.claim.State {
	case claim.Admitted:
	case claim.Queued, claim.Granted, claim.TimedOut:
		return Exit{ExitNoTurn, fmt.Errorf("no turn at %s came in time", t.claim.ResourceName)}
	default:
		return Exit{ExitNoTurn, fmt.Errorf("no turn at %s: %w", t.claim.ResourceName, ended(t.claim))}
	}
	// The answer to a long poll does not say when it was made by our clock. That to a renewal does.
	ctx, cancel := context.WithTimeout(ctx, time.Duration(t.flags.TTL))
	defer cancel()
	t.lease, err = t.renew(ctx)
	return err
}

// join makes the claim. The client gives it an idempotency key, so a retry never makes a second.
func (t *turn) join(ctx context.Context) error {
	host, _ := os.Hostname() // It only helps people to tell holders apart.
	job, err := core.Marshal(struct {
		// The arguments are left out, since they may hold secrets.
		Command string `json:"command"`
	}{filepath.Base(t.flags.Command[0])})
	if err != nil {
		return err
	}
	in := claim.Input{
		TTLSeconds:     new(t.flags.TTL.seconds()),
		MaxWaitSeconds: t.flags.Wait.seconds(),
		HolderInstance: fmt.Sprintf("%.64s:%d:%.8s", host, os.Getpid(), rand.Text()),
		Job:            job,
	}
	if in.ResourceID, err = core.ParseID(t.flags.Resource); err != nil {
		in.ResourceName = t.flags.Resource
	}
	// An answer that is on its way is worth waiting for: without it, the claim cannot be cancelled.
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()

	patient := *t.remote
	patient.RetryFor = max(time.Duration(t.flags.Wait), t.flags.RetryFor)
	out, err := client.Call(lingering, &patient, claims.Claim(), in)
	if refusedWith(err, claim.Denied) || client.Status(err) == http.StatusTooManyRequests {
		return Exit{ExitNoTurn, err}
	}
	t.claim = out.Claim
	return err
}

// outwait reads the claim until it leaves a state, or it is time to give up.
func (t *turn) outwait(ctx context.Context, state claim.State, giveUpAt time.Time) error {
	bounded, cancel := context.WithDeadline(ctx, giveUpAt)
	defer cancel()
	next, err := t.next(bounded, state)
	if err == nil {
		t.claim = next
	} else if bounded.Err() != nil {
		return ctx.Err()
	}
	return err
}

// admit admits the claim if the account is an adapter, and otherwise waits for one to.
func (t *turn) admit(ctx context.Context) error {
	// The server ends a claim that is not admitted in three minutes.
	giveUpAt := time.Now().Add(4 * time.Minute)
	bounded, cancel := context.WithDeadline(ctx, giveUpAt)
	defer cancel()
	report := claim.Report{ClaimRef: t.ref().ClaimRef, Fence: t.claim.Fence, Source: t.source()}
	_, _, err := persist(bounded, t.remote, claims.ReportAdmission(), claim.AdmissionInput{Report: report, Result: string(claim.Admitted)})
	switch {
	case err == nil, refusedWith(err, claim.NotGranted):
		t.adapter = true
	case refusedWith(err, core.ScopeInsufficient):
		note("waiting for an adapter of %s to admit the claim", t.claim.ResourceName)
	default:
		return err
	}
	return t.outwait(ctx, claim.Granted, giveUpAt)
}

func (t *turn) ref() claim.HeldRef {
	return claim.HeldRef{ClaimRef: claim.ClaimRef{ClaimID: t.claim.ID}, Fence: t.claim.Fence}
}

func (t *turn) source() claim.Source {
	return claim.Source{Provider: "generic", ProviderHostKey: t.flags.HostKey, ObservedAt: core.At(time.Now())}
}

func ended(c claim.Claim) error {
	if c.EndReason == "" || string(c.EndReason) == string(c.State) {
		return fmt.Errorf("the claim is %s", c.State)
	}
	return fmt.Errorf("the claim is %s (%s)", c.State, c.EndReason)
}

func refusedWith(err error, code core.Code) bool {
	refusal, ok := errors.AsType[*client.Refusal](err)
	return ok && refusal.Code == code.Name
}

func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "postmq:", Explain(fmt.Errorf(format, args...)))
}
