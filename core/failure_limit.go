package core

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// maxAddresses bounds a FailureLimit's memory, since anyone can add to it.
const maxAddresses = 100_000

// FailureLimit blocks an address that fails more than a number of times in any
// window. IPv6 counts by /64, because one host usually has that many addresses.
type FailureLimit struct {
	allowed       int
	window, block time.Duration

	mu        sync.RWMutex
	addresses map[netip.Addr]*failures
}

type failures struct {
	recent       []time.Time
	blockedUntil time.Time
}

// NewFailureLimit returns a limit that blocks on the failure after the allowed ones.
func NewFailureLimit(allowed int, window, block time.Duration) *FailureLimit {
	return &FailureLimit{allowed: allowed, window: window, block: block, addresses: map[netip.Addr]*failures{}}
}

// Source returns the address under which a client is counted.
func Source(address netip.Addr) netip.Addr {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}

// Blocked returns how long the address is still blocked for, or zero.
func (l *FailureLimit) Blocked(address netip.Addr, now time.Time) time.Duration {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if f := l.addresses[Source(address)]; f != nil && f.blockedUntil.After(now) {
		return f.blockedUntil.Sub(now)
	}
	return 0
}

// Fail counts a failure, and reports whether it blocked the address. A call
// with no address is never counted.
func (l *FailureLimit) Fail(address netip.Addr, now time.Time) bool {
	if !address.IsValid() {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	source := Source(address)
	f := l.addresses[source]
	if f == nil {
		l.makeRoom(now)
		f = &failures{}
		l.addresses[source] = f
	}
	f.recent = append(l.within(f.recent, now), now)
	if len(f.recent) <= l.allowed {
		return false
	}
	f.recent, f.blockedUntil = nil, now.Add(l.block)
	return true
}

func (l *FailureLimit) within(recent []time.Time, now time.Time) []time.Time {
	return slices.DeleteFunc(recent, func(at time.Time) bool { return now.Sub(at) >= l.window })
}

// makeRoom forgets a random address when the table is full, sparing blocked
// ones while it can, so that a flood of new addresses does not lift a block.
func (l *FailureLimit) makeRoom(now time.Time) {
	if len(l.addresses) < maxAddresses {
		return
	}
	spared := 0
	for address, f := range l.addresses {
		if spared++; spared > 16 || !f.blockedUntil.After(now) {
			delete(l.addresses, address)
			return
		}
	}
}

// Prune forgets addresses with no recent failure and no block.
func (l *FailureLimit) Prune(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.addresses, func(_ netip.Addr, f *failures) bool {
		f.recent = l.within(f.recent, now)
		return len(f.recent) == 0 && !f.blockedUntil.After(now)
	})
}
