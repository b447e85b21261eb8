package core

import (
	"context"
	"maps"
	"sync"
	"time"
)

// Throttle lets one lineage do an operation to one object once a window.
type Throttle[In any] struct {
	Window time.Duration
	Code   Code
	// Object picks the message, resource or claim out of the input.
	Object func(In) ID
	// Find replaces Object where the input may name the object in several ways.
	// It may note in the input what it found, so that Run need not look again.
	Find func(context.Context, *Call, *In) (ID, error)
	// EvenIfRefused starts the window at any attempt, not only at a success.
	EvenIfRefused bool
}

type throttleKey struct {
	operation       string
	lineage, object ID
}

// throttles holds open windows. Each was opened by a call that was charged, so
// their number is bounded by the buckets.
type throttles struct {
	mu    sync.Mutex
	until map[throttleKey]time.Time
}

func newThrottles() *throttles { return &throttles{until: map[throttleKey]time.Time{}} }

// reserve opens a window, or returns how long the open one still lasts. Opening
// it before the operation runs is what stops two at once from both passing.
func (t *throttles) reserve(key throttleKey, window time.Duration, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := t.until[key]; until.After(now) {
		return until.Sub(now)
	}
	t.until[key] = now.Add(window)
	return 0
}

func (t *throttles) release(key throttleKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.until, key)
}

func (t *throttles) prune(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.until, func(_ throttleKey, until time.Time) bool { return !until.After(now) })
}

func throttled(code Code, operation string, wait time.Duration) *Error {
	seconds := wholeSeconds(wait)
	refusal := code.Errorf("%s was just called for this. Nothing was changed; wait %d s before another.", operation, seconds)
	refusal.RetryAfter, refusal.Details = seconds, &Details{RetryAfterSeconds: seconds}
	return refusal
}
