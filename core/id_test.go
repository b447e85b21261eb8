package core

import (
	"slices"
	"testing"
	"time"
)

func TestIDsOfAMillisecondSortByCreationWhateverComesBetween(t *testing.T) {
	t.Parallel()
	later := testEpoch.Add(time.Millisecond)
	made := []ID{FirstID(testEpoch)}
	for range 100 {
		made = append(made, NewID(testEpoch))
		NewID(later)
	}
	made = append(made, FirstID(later))
	if !slices.IsSortedFunc(made, ID.Compare) || len(slices.Compact(slices.Clone(made))) != len(made) {
		t.Errorf("out of order or repeated: %v", made)
	}
}
