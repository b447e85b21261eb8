package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestEveryWorkloadRunsOnTheRealProgram(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	if err := run(t.Context(), []string{"--rounds", "1", "--duration", "100ms", "--json"}, &out, t.Output()); err != nil {
		t.Fatal(err)
	}
	var got report
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	systems := len(knownSystems(""))
	idle := slices.ContainsFunc(got.Results, func(r result) bool { return r.PerSecond <= 0 })
	if idle || len(got.Results) != systems*len(cycleWorkloads) || len(got.Latency) != systems {
		t.Errorf("figures are missing from %s", &out)
	}
}

func TestAnyChangedByteIsNoticed(t *testing.T) {
	t.Parallel()
	payload := messageID(42).appendPayload(nil)
	if id, err := identify(payload); id != 42 || err != nil || len(payload) != 520 || !json.Valid(payload) {
		t.Fatalf("identify(%s) = %d, %v", payload, id, err)
	}
	for i := range payload {
		changed := slices.Clone(payload)
		changed[i] ^= 1
		for _, bad := range [][]byte{changed, payload[:i]} {
			if _, err := identify(bad); err == nil {
				t.Errorf("accepted %s", bad)
			}
		}
	}
}

func TestBalance(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		client   int
		received []messageID
		ok       bool
	}{
		"in any order":          {0, []messageID{2, 1}, true},
		"by the inbox's other":  {inboxCount, []messageID{1, 2}, true},
		"in another inbox":      {1, []messageID{1, 2}, false},
		"one lost":              {0, []messageID{1}, false},
		"one in another's turn": {0, []messageID{1, 1}, false},
	} {
		ledgers := make([]ledger, clientCount)
		ledgers[0].sent, ledgers[c.client].received = []messageID{1, 2}, c.received
		if total, err := balance(ledgers); (err == nil) != c.ok || c.ok && total != 2 {
			t.Errorf("%s: got %d, %v", name, total, err)
		}
	}
}

func TestMedianAndPercentile(t *testing.T) {
	t.Parallel()
	r := rounds{{"a", "odd"}: {9, 1, 2}, {"a", "even"}: {9, 1, 2, 4}}
	got := []float64{r.median("a", "odd"), r.median("a", "even"), percentile([]float64{3, 1, 2, 4}, 50), percentile([]float64{3, 1, 2, 4}, 99)}
	if want := []float64{2, 3, 2, 4}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
