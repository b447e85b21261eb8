package core

import (
	"sync"
	"time"
)

const (
	maxStreams      = 4
	streamRetryWait = 30 * time.Second
)

// streamCounts counts the streams that each lineage has open on this instance.
type streamCounts struct {
	mu   sync.Mutex
	open map[ID]int
}

// HoldStream takes one of the credential's places for an open stream, until
// release is called.
func (call *Call) HoldStream() (release func(), err error) {
	s, lineage := &call.core.streams, call.Credential.LineageID
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[lineage] >= maxStreams {
		return nil, TooFast(streamRetryWait)
	}
	if s.open == nil {
		s.open = map[ID]int{}
	}
	s.open[lineage]++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.open[lineage]--; s.open[lineage] == 0 {
			delete(s.open, lineage)
		}
	}), nil
}
