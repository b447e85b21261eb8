package core

import (
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"postmq/core/coretest"
)

// fleet is instances on one database and one clock, whose steps the test takes itself.
type fleet struct {
	t         *testing.T
	now       time.Time
	instances []*Core
	caller    *Principal
}

func newFleet(t *testing.T, size int) *fleet {
	t.Helper()
	f := &fleet{t: t, now: testEpoch}
	cfg := Config{DatabaseURL: coretest.Database(t), Key: NewSecretKey(), Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return f.now }}
	for range size {
		c, err := Open(t.Context(), cfg)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = c.Close() })
		f.instances = append(f.instances, c)
	}
	f.caller = &Principal{Credential: &Credential{LineageID: NewID(f.now)}}
	err := f.instances[0].ServerTransact(t.Context(), ID{}, func(tx *Tx) (err error) {
		f.caller.Workspace, err = tx.CreateWorkspace(t.Context(), "Test")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fleet) send(instance, tokens int) *Error {
	_, refusal := f.instances[instance].limiter.charge(f.caller, BucketSend, 0, tokens, f.now)
	return refusal
}

// pass moves the clock, and has each instance take a step in turn.
func (f *fleet) pass(d time.Duration) {
	f.t.Helper()
	f.now = f.now.Add(d)
	for _, c := range f.instances {
		if err := c.reconcile(f.t.Context()); err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f *fleet) hasLeft(instance, want int) {
	f.t.Helper()
	if got := f.instances[instance].limiter.read(f.caller, BucketSend, f.now).Credential.Remaining; got != want {
		f.t.Errorf("instance %d has %d tokens, want %d", instance, got, want)
	}
}

func TestSpendElsewhereIsChargedBackWithinAnInterval(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	f.pass(0)
	f.pass(59 * time.Second)
	_ = f.send(0, 80)
	f.pass(0)
	f.hasLeft(1, 200)
	f.pass(1200 * time.Millisecond)
	f.hasLeft(0, 122)
	f.hasLeft(1, 122)
	if got := f.instances[1].limiter.read(f.caller, BucketSend, f.now).Workspace.Remaining; got != 1940 {
		t.Errorf("the workspace's bucket has %d tokens, want 1940", got)
	}
}

func TestOvershootIsDebtOfAtMostOneBurstAndIsNeverRefunded(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	f.pass(0)
	for instance := range f.instances {
		if refusal := f.send(instance, 200); refusal != nil {
			t.Fatalf("instance %d refused its burst: %v", instance, refusal)
		}
	}
	// An empty bucket does not wait for the interval. 400 were overspent, and 200 are owed.
	f.pass(0)
	if refusal := f.send(2, 1); refusal == nil || refusal.RetryAfter != 121 {
		t.Fatalf("got %+v, want a wait of 121 s", refusal)
	}
	for _, wait := range []int{61, 1} {
		f.pass(time.Minute)
		for instance := range f.instances {
			if refusal := f.send(instance, 1); refusal == nil || refusal.RetryAfter != wait {
				t.Errorf("instance %d gave %+v, want a wait of %d s", instance, refusal, wait)
			}
		}
	}
	f.pass(time.Minute)
	f.hasLeft(0, 100)
}

func TestAClientWithinItsLimitIsNeverRefusedAcrossInstances(t *testing.T) {
	t.Parallel()
	f, random := newFleet(t, 3), rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded on purpose.
	instance := 0
	for second := 0; second < 900; second += 3 {
		// It stays with one instance for a while, as behind a load balancer, at exactly 100 a minute.
		if random.IntN(12) == 0 {
			instance = random.IntN(len(f.instances))
		}
		if refusal := f.send(instance, 5); refusal != nil {
			t.Fatalf("refused after %d s: %+v", second, refusal.Details)
		}
		f.pass(3 * time.Second)
	}
}

func TestAClientOverItsLimitIsPacedAcrossInstances(t *testing.T) {
	t.Parallel()
	f, admitted := newFleet(t, 3), 0
	const minutes = 10
	for range minutes * 10 {
		// Each instance alone sees only the limit.
		for instance := range f.instances {
			if f.send(instance, 10) == nil {
				admitted += 10
			}
		}
		f.pass(6 * time.Second)
	}
	if most := minutes*100 + 2*200; admitted > most || admitted < minutes*100 {
		t.Errorf("%d sends were admitted in %d minutes, want from %d to %d", admitted, minutes, minutes*100, most)
	}
}

func TestReconcilingAloneChangesNothing(t *testing.T) {
	t.Parallel()
	f, random, untouched := newFleet(t, 1), rand.New(rand.NewPCG(3, 4)), newLimiter() //nolint:gosec // Seeded on purpose.
	for step := range 200 {
		if step == 100 {
			f.caller.Workspace.Limits.Send = new(5000)
		}
		tokens := 1 + random.IntN(90)
		_ = f.send(0, tokens)
		_, _ = untouched.charge(f.caller, BucketSend, 0, tokens, f.now)
		f.pass(time.Duration(random.IntN(50_000)) * time.Millisecond)
		f.hasLeft(0, untouched.read(f.caller, BucketSend, f.now).Credential.Remaining)
	}
}
