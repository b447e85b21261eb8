package core

import (
	"math"
	"time"
)

// tokenBucket refills continuously at its per-minute limit, and holds twice
// that. The zero value is full.
type tokenBucket struct {
	limit  int
	tokens float64
	at     time.Time
	// unshared is the spend that other instances have not been told of.
	unshared int
}

// slack absorbs rounding, so that a wait computed for n tokens yields n tokens.
const slack = 1e-6

func (b *tokenBucket) burst() float64 { return 2 * float64(b.limit) }

// refill brings the bucket up to now, under a limit that may have changed.
func (b *tokenBucket) refill(limit int, now time.Time) {
	if elapsed := now.Sub(b.at); elapsed > 0 {
		b.tokens += elapsed.Minutes() * float64(b.limit)
		b.at = now
	}
	// A full bucket is the same as one that was pruned or never made, so it
	// stays full when its limit rises.
	full := b.tokens >= b.burst()
	b.limit = limit
	if full || b.tokens > b.burst() {
		b.tokens = b.burst()
	}
	b.tokens = max(b.tokens, -b.burst())
}

// wait returns how long it will be until the bucket holds n tokens.
func (b *tokenBucket) wait(n float64) time.Duration {
	short := n - b.tokens
	if short <= slack {
		return 0
	}
	return max(1, time.Duration((short-slack/2)/float64(b.limit)*float64(time.Minute)))
}

func (b *tokenBucket) add(n int) { b.tokens = min(b.burst(), b.tokens+float64(n)) }

func (b *tokenBucket) full(now time.Time) bool {
	b.refill(b.limit, now)
	return b.tokens >= b.burst()
}

// BucketState is a bucket as callers see it.
type BucketState struct {
	Limit     int  `json:"limit" doc:"Tokens a minute."`
	Burst     int  `json:"burst" doc:"The most that the bucket holds."`
	Remaining int  `json:"remaining"`
	ResetAt   Time `json:"reset_at" doc:"When the bucket is full again."`
}

func (b *tokenBucket) state() BucketState {
	return BucketState{
		Limit:     b.limit,
		Burst:     int(b.burst()),
		Remaining: max(0, int(math.Floor(b.tokens+slack))),
		ResetAt:   At(b.at.Add(b.wait(b.burst()) + time.Millisecond - 1)),
	}
}
