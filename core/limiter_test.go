package core

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

var testEpoch = time.Date(2027, 1, 2, 9, 44, 0, 0, time.UTC)

// exactBucket is the model: it counts in 60,000ths of a token, of which a
// millisecond adds a whole number, so that nothing is rounded.
type exactBucket struct{ limit, parts int }

const partsPerToken = 60_000

func fullBucket(limit int) *exactBucket { return &exactBucket{limit, 2 * limit * partsPerToken} }

func (b *exactBucket) add(parts int) { b.parts = min(b.parts+parts, 2*b.limit*partsPerToken) }

// secondsUntil is the least whole wait after which the bucket holds the tokens.
func (b *exactBucket) secondsUntil(tokens int) int {
	perSecond := 1000 * b.limit
	return (max(0, tokens*partsPerToken-b.parts) + perSecond - 1) / perSecond
}

func TestLimiterAgreesWithExactArithmetic(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		limits := Limits{Send: new(rapid.IntRange(1, 120).Draw(t, "send")), Aggregate: new(rapid.IntRange(1, 120).Draw(t, "aggregate"))}
		workspace, shared := Workspace{ID: NewID(testEpoch), Limits: limits}, fullBucket(*limits.Aggregate)
		callers, own := [2]*Principal{}, [2]*exactBucket{}
		for i := range callers {
			callers[i] = &Principal{Workspace: workspace, Credential: &Credential{LineageID: NewID(testEpoch)}}
			own[i] = fullBucket(*limits.Send)
		}
		l, now, metered := newLimiter(), testEpoch, int64(0)

		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) {
				ms := rapid.IntRange(0, 70_000).Draw(t, "ms")
				now = now.Add(time.Duration(ms) * time.Millisecond)
				for _, b := range []*exactBucket{own[0], own[1], shared} {
					b.add(ms * b.limit)
				}
			},
			"prune": func(*rapid.T) { l.prune(now) },
			"flush": func(t *rapid.T) {
				if counted := l.takeCalls()[workspace.ID]; counted != metered {
					t.Fatalf("%d calls were counted for fair use, want %d", counted, metered)
				}
				metered = 0
			},
			"call": func(t *rapid.T) {
				i := rapid.IntRange(0, 1).Draw(t, "caller")
				tokens := rapid.IntRange(1, 2*min(*limits.Send, *limits.Aggregate)).Draw(t, "tokens")
				wait := max(own[i].secondsUntil(tokens), shared.secondsUntil(tokens))
				_, refusal := l.charge(callers[i], BucketSend, 0, tokens, now)
				switch {
				case (refusal != nil) != (wait > 0), refusal != nil && refusal.RetryAfter != wait:
					t.Fatalf("got %#v, want a wait of %d s", refusal, wait)
				case refusal != nil:
				case rapid.Bool().Draw(t, "replay"):
					_, _ = l.charge(callers[i], BucketSend, tokens, 0, now)
				default:
					own[i].add(-tokens * partsPerToken)
					shared.add(-tokens * partsPerToken)
					metered++
				}
			},
			"read": func(t *rapid.T) {
				for i, caller := range callers {
					got := l.read(caller, BucketSend, now)
					for state, model := range map[BucketState]*exactBucket{got.Credential: own[i], got.Workspace: shared} {
						ms := (2*model.limit*partsPerToken - model.parts + model.limit - 1) / model.limit
						want := BucketState{model.limit, 2 * model.limit, model.parts / partsPerToken, At(now.Add(time.Duration(ms) * time.Millisecond))}
						if state != want {
							t.Fatalf("got %+v, want %+v", state, want)
						}
					}
				}
			},
		})
	})
}

func TestIdleWorkspaceIsForgotten(t *testing.T) {
	t.Parallel()
	l := newLimiter()
	_, _ = l.charge(&Principal{Credential: &Credential{}}, BucketSend, 0, 1, testEpoch)
	l.takeCalls()
	if l.prune(testEpoch); len(l.workspaces) != 1 {
		t.Fatal("a bucket that is not full was forgotten")
	}
	if l.prune(testEpoch.Add(SpendingMinutes * time.Minute)); len(l.workspaces) != 0 {
		t.Error("full buckets were kept")
	}
}
