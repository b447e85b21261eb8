package core

import (
	"net/netip"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestFailureLimitAgreesWithAFullHistory(t *testing.T) {
	t.Parallel()
	const window, block = time.Minute, 5 * time.Minute
	// Each row holds spellings of one source.
	sources := [][]string{
		{"192.0.2.1", "::ffff:192.0.2.1"},
		{"192.0.2.2"},
		{"2001:db8::1", "2001:db8::ffff:0:0:2"},
		{"2001:db8:0:1::1"},
	}
	rapid.Check(t, func(t *rapid.T) {
		allowed := rapid.IntRange(1, 4).Draw(t, "allowed")
		limit, now := NewFailureLimit(allowed, window, block), testEpoch
		history, until := make([][]time.Time, len(sources)), make([]time.Time, len(sources))

		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) {
				now = now.Add(rapid.SampledFrom([]time.Duration{1, time.Second, window / 2, window - 1, block - 1}).Draw(t, "wait"))
			},
			"prune": func(*rapid.T) { limit.Prune(now) },
			"fail": func(t *rapid.T) {
				i := rapid.IntRange(0, len(sources)-1).Draw(t, "source")
				if until[i].After(now) {
					return // A blocked caller is refused before it can fail.
				}
				history[i] = append(history[i], now)
				blocks := len(history[i]) > allowed && now.Sub(history[i][len(history[i])-allowed-1]) < window
				if blocks {
					until[i] = now.Add(block)
				}
				address := netip.MustParseAddr(rapid.SampledFrom(sources[i]).Draw(t, "address"))
				if got := limit.Fail(address, now); got != blocks {
					t.Fatalf("Fail(%s) = %v", address, got)
				}
			},
			"": func(t *rapid.T) {
				for i, spellings := range sources {
					for _, address := range spellings {
						if got, want := limit.Blocked(netip.MustParseAddr(address), now), max(0, until[i].Sub(now)); got != want {
							t.Fatalf("%s is blocked for %v, want %v", address, got, want)
						}
					}
				}
			},
		})
	})
}

func TestCallWithNoAddressIsNeverBlocked(t *testing.T) {
	t.Parallel()
	limit := NewFailureLimit(0, time.Minute, time.Minute)
	if limit.Fail(netip.Addr{}, testEpoch) || limit.Blocked(netip.Addr{}, testEpoch) > 0 {
		t.Error("the zero address was blocked")
	}
}

func TestFloodOfAddressesIsBoundedAndLiftsNoBlock(t *testing.T) {
	t.Parallel()
	limit, blocked := NewFailureLimit(1, time.Minute, time.Minute), netip.MustParseAddr("192.0.2.1")
	limit.Fail(blocked, testEpoch)
	limit.Fail(blocked, testEpoch)
	address := netip.MustParseAddr("10.0.0.0")
	for range 2 * maxAddresses {
		address = address.Next()
		limit.Fail(address, testEpoch)
	}
	if len(limit.addresses) > maxAddresses || limit.Blocked(blocked, testEpoch) == 0 {
		t.Errorf("%d addresses are held, and the block has %v left", len(limit.addresses), limit.Blocked(blocked, testEpoch))
	}
}
