package core

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSpendingAgreesWithALedger(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var spent spending
		now, ledger := testEpoch, map[time.Time]int64{}
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) { now = now.Add(time.Duration(rapid.IntRange(0, 400).Draw(t, "s")) * time.Second) },
			"spend": func(t *rapid.T) {
				tokens := rapid.IntRange(1, 100).Draw(t, "tokens")
				spent.add(tokens, now)
				ledger[now.Truncate(time.Minute)] += int64(tokens)
			},
			"": func(t *rapid.T) {
				var want int64
				for minute, tokens := range ledger {
					if now.Sub(minute) < SpendingMinutes*time.Minute {
						want += tokens
					}
				}
				if got := spent.recent(now); got != want {
					t.Fatalf("got %d, want %d", got, want)
				}
			},
		})
	})
}
