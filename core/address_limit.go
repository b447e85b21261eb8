package core

import (
	"maps"
	"net/netip"
	"sync"
	"time"
)

// AddressLimit paces what anyone may do without a credential: a token bucket for
// each address, which holds twice its per-minute limit.
type AddressLimit struct {
	perMinute int

	mu      sync.Mutex
	buckets map[netip.Addr]*tokenBucket
}

// NewAddressLimit returns a limit of so many calls a minute.
func NewAddressLimit(perMinute int) *AddressLimit {
	return &AddressLimit{perMinute: perMinute, buckets: map[netip.Addr]*tokenBucket{}}
}

// Take spends one of the address's tokens, or refuses with the wait for the next.
func (l *AddressLimit) Take(address netip.Addr, now time.Time) *Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	source := Source(address)
	bucket := l.buckets[source]
	if bucket == nil {
		for other := range l.buckets {
			if len(l.buckets) < maxAddresses {
				break
			}
			delete(l.buckets, other)
		}
		bucket = &tokenBucket{}
		l.buckets[source] = bucket
	}
	bucket.refill(l.perMinute, now)
	if wait := bucket.wait(1); wait > 0 {
		return TooFast(wait)
	}
	bucket.add(-1)
	return nil
}

// Prune forgets addresses whose buckets are full.
func (l *AddressLimit) Prune(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.buckets, func(_ netip.Addr, b *tokenBucket) bool { return b.full(now) })
}
