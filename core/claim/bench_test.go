package claim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"postmq/core/claim"
)

func reportMedian(b *testing.B, took []time.Duration) {
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(0, "ns/op") // It would count the setting up of each round.
}

// BenchmarkHandOver times from sending a release to the next waiter's long poll returning, over HTTP.
func BenchmarkHandOver(b *testing.B) {
	b.Run("one instance", func(b *testing.B) {
		f := setUp(b)
		handOver(b, f, f.bob)
	})
	b.Run("two instances", func(b *testing.B) {
		f := setUp(b)
		handOver(b, f, f.bob.At(f.peer().Endpoint))
	})
}

func handOver(b *testing.B, f *fixture, next agent) {
	holder := f.lock(f.alice, "db", claim.Admitted)
	var took []time.Duration
	for b.Loop() {
		waiter, woken := holder.on.queue(next), make(chan time.Time, 1)
		go func() {
			defer close(woken)
			waiter.call(waiter.owner, "get_claim", "wait", 20).Has("claim.state", claim.Admitted)
			woken <- time.Now()
		}()
		time.Sleep(20 * time.Millisecond) // For the poll to be waiting.
		began := time.Now()
		holder.call(holder.owner, "release_claim").OK()
		took = append(took, (<-woken).Sub(began))
		holder, next = waiter, holder.owner
	}
	reportMedian(b, took)
}

// BenchmarkClaim times a claim of a free lock, over HTTP, with and without a long history.
func BenchmarkClaim(b *testing.B) {
	for _, ended := range []int{0, 100_000} {
		b.Run(fmt.Sprint("ended=", ended), func(b *testing.B) {
			f := setUp(b)
			c := f.lock(f.alice, "db", claim.Admitted)
			c.call(f.alice, "release_claim").OK()
			f.copyClaim(c, ended)
			var took []time.Duration
			for b.Loop() {
				f.pass(5)
				began := time.Now()
				c = f.lock(f.alice, "db", claim.Admitted)
				took = append(took, time.Since(began))
				c.call(f.alice, "release_claim").OK()
			}
			reportMedian(b, took)
		})
	}
}
