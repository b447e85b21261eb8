package coretest

import (
	"sync/atomic"
	"time"
)

// Clock stands still until it is moved. Give its Now to [core.Config].
type Clock struct {
	start time.Time
	moved atomic.Int64
}

// NewClock returns a clock that shows the present, to the second.
func NewClock() *Clock { return &Clock{start: time.Now().UTC().Truncate(time.Second)} }

// Now returns the time that the clock shows.
func (c *Clock) Now() time.Time { return c.start.Add(time.Duration(c.moved.Load())) }

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) { c.moved.Add(int64(d)) }
