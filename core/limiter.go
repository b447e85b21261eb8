package core

import (
	"sync"
	"time"
)

// limiter holds this instance's buckets. One lock covers them all, because a
// call is charged to two of them together or to neither.
type limiter struct {
	mu         sync.Mutex
	workspaces map[ID]*workspaceBuckets
}

type workspaceBuckets struct {
	aggregate tokenBucket
	lineages  map[ID]*lineage
	// calls counts metered calls that the fair-use figure does not hold yet.
	calls int64
}

// lineage is what a credential shares with its rotated successors.
type lineage struct {
	buckets [bucketCount]tokenBucket
	spent   spending
}

// idle reports whether the lineage is the same as a new one.
func (l *lineage) idle(now time.Time) bool {
	for b := range l.buckets {
		if !l.buckets[b].full(now) {
			return false
		}
	}
	return l.spent.recent(now) == 0
}

// Reading is the state of the two buckets that a call draws on.
type Reading struct {
	Credential, Workspace BucketState
}

func newLimiter() *limiter { return &limiter{workspaces: map[ID]*workspaceBuckets{}} }

func (l *limiter) workspace(id ID) *workspaceBuckets {
	w := l.workspaces[id]
	if w == nil {
		w = &workspaceBuckets{lineages: map[ID]*lineage{}}
		l.workspaces[id] = w
	}
	return w
}

func (w *workspaceBuckets) lineage(id ID) *lineage {
	own := w.lineages[id]
	if own == nil {
		own = new(lineage)
		w.lineages[id] = own
	}
	return own
}

// buckets returns the caller's two buckets, refilled, and its spending. The lock must be held.
func (l *limiter) buckets(p *Principal, b Bucket, now time.Time) (*workspaceBuckets, *tokenBucket, *spending) {
	w := l.workspace(p.Workspace.ID)
	own := w.lineage(p.Credential.LineageID)
	w.aggregate.refill(p.Workspace.Limits.PerWorkspace(), now)
	own.buckets[b].refill(p.Workspace.Limits.PerCredential(b), now)
	return w, &own.buckets[b], &own.spent
}

func (l *limiter) read(p *Principal, b Bucket, now time.Time) Reading {
	l.mu.Lock()
	defer l.mu.Unlock()
	w, own, _ := l.buckets(p, b, now)
	return Reading{own.state(), w.aggregate.state()}
}

// charge moves a call's cost from one number of tokens to another, in both
// buckets. If either cannot pay, the call ends up costing nothing.
func (l *limiter) charge(p *Principal, b Bucket, from, to int, now time.Time) (Reading, *Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w, own, spent := l.buckets(p, b, now)
	own.add(from)
	w.aggregate.add(from)
	w.calls -= int64(min(from, 1))
	change := -from

	var refusal *Error
	if to > from {
		refusal = refuse(own, &w.aggregate, to)
	}
	if refusal == nil {
		own.add(-to)
		w.aggregate.add(-to)
		w.calls += int64(min(to, 1))
		change += to
	}
	spent.add(change, now)
	own.unshared += change
	w.aggregate.unshared += change
	return Reading{own.state(), w.aggregate.state()}, refusal
}

// refuse names the bucket with the longer wait, or returns nil if both can pay.
func refuse(own, aggregate *tokenBucket, tokens int) *Error {
	need := float64(tokens)
	if most := min(own.burst(), aggregate.burst()); need > most {
		// No wait would ever admit it, so a 429 would mislead.
		return Malformed("messages", "needs %d tokens, but the rate limit admits at most %.0f at once; send smaller batches", tokens, most)
	}
	name, empty := "credential", own
	if aggregate.wait(need) > own.wait(need) {
		name, empty = "workspace", aggregate
	}
	wait := empty.wait(need)
	if wait == 0 {
		return nil
	}
	refusal := TooFast(wait)
	refusal.Details = &Details{Bucket: name, RetryAfterSeconds: refusal.RetryAfter, Limit: empty.limit, Window: "60s"}
	return refusal
}

// prune forgets whatever is the same as new.
func (l *limiter) prune(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for workspaceID, w := range l.workspaces {
		for lineageID, own := range w.lineages {
			if own.idle(now) {
				delete(w.lineages, lineageID)
			}
		}
		if len(w.lineages) == 0 && w.calls == 0 && w.aggregate.full(now) {
			delete(l.workspaces, workspaceID)
		}
	}
}

// cost sets what the call costs in all. People, the operator and [Call.Unmetered] calls pay nothing.
func (call *Call) cost(tokens int) error {
	if call.Credential == nil || tokens == call.charged || call.unmetered {
		return nil
	}
	reading, refusal := call.core.limiter.charge(call.Principal, call.bucket, call.charged, tokens, call.core.Now())
	call.reading = reading
	if refusal != nil {
		call.charged = 0
		return refusal
	}
	call.charged = tokens
	return nil
}

// Refund gives back what the call was charged beyond the tokens that it used.
func (call *Call) Refund(used int) {
	_ = call.cost(min(used, call.charged)) // Lowering a cost is never refused.
}

// Reading returns the buckets as the call left them. For a call that never
// reached the limiter it reads the send bucket, without charging. It reports
// false for a caller who is not metered.
func (call *Call) Reading() (Reading, bool) {
	switch {
	case call.Credential == nil:
		return Reading{}, false
	case call.reading.Credential.Limit == 0:
		return call.core.limiter.read(call.Principal, BucketSend, call.core.Now()), true
	}
	return call.reading, true
}
