package core

import (
	"errors"
	"testing"
	"time"
)

// overlaps maps text to its window, or to zero where it is refused.
var overlaps = map[string]time.Duration{
	"": 5 * time.Minute, "PT1S": time.Second, "pt30m": 30 * time.Minute, "PT1,5S": 1500 * time.Millisecond,
	"PT1H30M": 90 * time.Minute, "P0.5D": 12 * time.Hour, "P1D": 24 * time.Hour, "PT86400S": 24 * time.Hour,
	"P": 0, "PT": 0, "PT0.9S": 0, "PT86401S": 0, "P1M": 0, "-PT5M": 0, "PT5M5M": 0, "PT5S1M": 0, "PT5": 0, "5m": 0, "P585Y": 0,
}

func TestParseOverlap(t *testing.T) {
	t.Parallel()
	for text, want := range overlaps {
		if got, err := ParseOverlap(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzParseOverlap(f *testing.F) {
	for text := range overlaps {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		window, err := ParseOverlap(text)
		if refusal, refused := errors.AsType[*Error](err); refused && refusal.Details.Field == "overlap_window" {
			return
		}
		if err != nil || window < time.Second || window > 24*time.Hour {
			t.Fatalf("%q gave %v, %v", text, window, err)
		}
	})
}
