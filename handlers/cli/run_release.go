package cli

import (
	"context"

	"postmq/core"
	"postmq/core/claim"
	"postmq/handlers/cli/keeper"
)

// abandon gives up a claim whose command never started, whatever state it has reached.
func (t *turn) abandon() {
	if !t.claim.Live() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerPatience)
	defer cancel()
	_, _, err := persist(ctx, t.remote, claims.CancelClaim(), t.ref().ClaimRef)
	if refusedWith(err, core.ResourceConflict) {
		// It was admitted, perhaps since we last looked.
		if t.claim, err = t.next(ctx, claim.Queued); err == nil {
			_ = t.release(keeper.Report{Stopped: true, Clean: true}) // With no command run, a lost claim is no loss.
		}
	}
	if err != nil && !refusedWith(err, claim.NotHeld) {
		note("could not cancel the claim, which is left to run out: %w", err)
	}
}

// release gives the resource back. It returns an error only if the claim turns out to have been lost.
func (t *turn) release(report keeper.Report) error {
	patience := max(t.flags.RetryFor, answerPatience)
	if report.Stopped {
		patience = answerPatience
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if !report.Clean {
		note("some of the command's processes may still be running")
	}
	out, _, err := persist(ctx, t.remote, claims.ReleaseClaim(), claim.ReleaseInput{HeldRef: t.ref(), Receipt: t.receipt(report)})
	switch {
	case refusedWith(err, claim.ClaimExpired):
		return err
	case err != nil:
		note("could not release the claim, which is left to expire: %w", err)
	case out.Claim.Occupancy != claim.Vacant:
		note("%s is %s until an adapter or an administrator frees it", t.claim.ResourceName, out.Claim.Occupancy)
	}
	return nil
}

// receipt vouches for the resource only if the account is its adapter. A plain lock ignores it.
func (t *turn) receipt(report keeper.Report) *claim.Receipt {
	receipt := &claim.Receipt{Cleanup: "unknown", Execution: "completed", Source: t.source()}
	switch {
	case !report.Clean:
		receipt.Cleanup = "cleanup_failed"
	case t.adapter:
		receipt.Cleanup = "verified_clean"
	}
	switch {
	case report.Stopped || report.Failure != "":
		receipt.Execution = "aborted"
	case report.Status != 0:
		receipt.Execution = "failed"
	}
	return receipt
}
