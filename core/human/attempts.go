package human

import (
	"context"
	"errors"
	"hash/maphash"
	"net/netip"
	"time"

	"postmq/core"
)

// failuresPerAddress is how many sign-ins an address may get wrong in a minute.
const failuresPerAddress = 10

// addressLimit counts failed sign-ins apart from failed bearers, so that one
// mistyped agent locks out no person.
type addressLimit struct {
	failures *core.FailureLimit
	// turns makes an address's attempts run one at a time. Otherwise any number
	// could start before the first had failed.
	turns [256]chan struct{}
	seed  maphash.Seed
}

func newAddressLimit() *addressLimit {
	l := &addressLimit{failures: core.NewFailureLimit(failuresPerAddress-1, time.Minute, time.Minute), seed: maphash.MakeSeed()}
	for i := range l.turns {
		l.turns[i] = make(chan struct{}, 1)
	}
	return l
}

// limitAddress runs an attempt unless the address is blocked, and counts it if it ends in wrong.
func (h *Human) limitAddress(ctx context.Context, address netip.Addr, wrong error, attempt func() error) error {
	l := h.addresses
	turn := l.turns[maphash.Comparable(l.seed, core.Source(address))%uint64(len(l.turns))]
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if wait := l.failures.Blocked(address, h.core.Now()); wait > 0 {
		return tooManyAttempts(wait)
	}
	err := attempt()
	if errors.Is(err, wrong) {
		l.failures.Fail(address, h.core.Now())
	}
	return err
}

const (
	// freeAttempts is how many codes or step-ups a person may get wrong in a row without waiting.
	freeAttempts = 5
	longestWait  = time.Hour
)

// chargeAttempt counts an attempt by a person before it is judged, so that
// neither many at once nor many instances give more guesses. The wait doubles,
// because a six-digit code would fall to a steady rate in the end.
func (h *Human) chargeAttempt(ctx context.Context, userID core.ID) error {
	return h.core.ServerTransact(ctx, core.ID{}, func(tx *core.Tx) error {
		var row struct {
			Attempts int       `db:"attempts"`
			NextAt   core.Time `db:"next_attempt_at"`
		}
		err := tx.GetContext(ctx, &row, `
			UPDATE users SET attempts = attempts + 1 WHERE user_id = $1
			RETURNING attempts, next_attempt_at`, userID)
		switch {
		case err != nil:
			return err
		case row.NextAt.Std().After(tx.Now):
			return tooManyAttempts(row.NextAt.Std().Sub(tx.Now))
		case row.Attempts < freeAttempts:
			return nil
		}
		wait := min(time.Minute<<min(row.Attempts-freeAttempts, 10), longestWait)
		_, err = tx.ExecContext(ctx, `UPDATE users SET next_attempt_at = $2 WHERE user_id = $1`, userID, tx.Now.Add(wait))
		return err
	})
}

func forgiveAttempts(ctx context.Context, tx *core.Tx, userID core.ID) error {
	_, err := tx.ExecContext(ctx, `UPDATE users SET attempts = 0, next_attempt_at = NULL WHERE user_id = $1`, userID)
	return err
}

func tooManyAttempts(wait time.Duration) *core.Error {
	refusal := core.RateLimited.Errorf("Too many attempts. Try again in %d min.", (wait+time.Minute-1)/time.Minute)
	refusal.RetryAfter = core.TooFast(wait).RetryAfter
	return refusal
}
