package core

import (
	"regexp"
	"testing"
	"time"
)

// FuzzTime checks that whatever is accepted is shown in the one spelling, which reads back the same.
func FuzzTime(f *testing.F) {
	for _, seed := range []string{
		"2027-01-02T09:44:00Z", "2027-01-02t09:44:00.123456789-08:00", "2027-01-02 09:44:00 01:00",
		"0001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00", "2027-02-30T00:00:00Z", "tomorrow",
	} {
		f.Add(seed)
	}
	spelling := regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`)
	f.Fuzz(func(t *testing.T, text string) {
		var got, again Time
		err := got.UnmarshalText([]byte(text))
		if std, notTime := time.Parse(time.RFC3339, text); notTime == nil && std.Unix() >= 0 && std.UTC().Year() <= 9999 && !got.Equal(At(std)) {
			t.Fatalf("%q gave %v, %v; want %v", text, got, err, std)
		}
		if err != nil || got.IsZero() {
			return
		}
		if err := again.UnmarshalText([]byte(got.String())); err != nil || again != got || !spelling.MatchString(got.String()) {
			t.Fatalf("%q is shown as %s, which reads back as %s, %v", text, got, again, err)
		}
	})
}
