package core

import "time"

// SpendingMinutes is how many minutes of spending the limiter remembers, the current one included.
const SpendingMinutes = 5

// spending counts the tokens that a lineage spent in each recent minute.
type spending [SpendingMinutes]struct{ minute, tokens int64 }

func (s *spending) add(tokens int, now time.Time) {
	minute := now.Unix() / 60
	slot := &s[minute%SpendingMinutes]
	if slot.minute != minute {
		slot.minute, slot.tokens = minute, 0
	}
	slot.tokens += int64(tokens)
}

func (s *spending) recent(now time.Time) (tokens int64) {
	for _, slot := range s {
		if now.Unix()/60-slot.minute < SpendingMinutes {
			tokens += slot.tokens
		}
	}
	// A refund can outlast the charge that it undid.
	return max(0, tokens)
}
