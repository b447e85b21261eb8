package insight

import (
	"errors"
	"testing"
	"time"
)

var testNow = time.Date(2027, 1, 2, 9, 44, 0, 0, time.UTC)

func TestDatesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	eve := time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC)
	afternoon, today := eve.Add(14*time.Hour+30*time.Minute), eve.Add(2*day)
	for want, spellings := range map[span][]string{
		{}: {"", "  "},
		lasting(eve, day): {
			"2026-12-31", " 2026/12/31\r\n", "2026.12.31", "20261231", "31 Dec 2026", "31-DEC-2026", "December 31st, 2026",
			"dec 31", "31 december", "31/12/2026", "12/31/2026", "31.12.2026", "2026-12-31 UTC",
		},
		lasting(afternoon, time.Minute):                {"2026-12-31 14:30", "2026-12-31T14:30", "31 Dec 2026 at 2:30 PM", "31 Dec 14:30 utc", "2026-12-31T14:30Z"},
		lasting(afternoon, time.Second):                {"31 Dec 2026, 14:30:00 UTC", "2026-12-31T14:30:00"},
		lasting(afternoon, time.Millisecond):           {"2026-12-31T14:30:00Z", "2026-12-31 16:30:00+02:00"},
		lasting(today, day):                            {"Today", "2027-1-2", "2 jan"},
		lasting(today.Add(-day), day):                  {"yesterday", "1/1/2027"},
		lasting(today.Add(9*time.Hour), time.Minute):   {"9:00", "9am", "today 09:00"},
		lasting(testNow.Add(-3*day), time.Millisecond): {"3 days ago", "3d", "72 Hours"},
		lasting(time.Unix(0, 0).UTC(), day):            {"0001-01-01"},
	} {
		for _, text := range spellings {
			if got, err := parseSpan(text, testNow); err != nil || !got.start.Equal(want.start) || !got.end.Equal(want.end) {
				t.Errorf("%q is %v to %v (%v), want %v to %v", text, got.start, got.end, err, want.start, want.end)
			}
		}
	}
	for text, want := range map[string]error{
		"1/2/2027": errAmbiguous, "01.02.2027 10:00": errAmbiguous,
		"2027-02-30": errNotDate, "soon": errNotDate, "2 jan 25:00": errNotDate, "3 months ago": errNotDate, "2027": errNotDate,
	} {
		if _, err := parseSpan(text, testNow); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", text, err, want)
		}
	}
}

func FuzzParseSpan(f *testing.F) {
	for _, seed := range []string{"2026-12-31T14:30", "9999 weeks ago", "Dec 31st 2:30 pm UTC", "0001-01-01", "1/2/2027"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseSpan(text, testNow)
		if err == nil && got != (span{}) && (got.start.Unix() < 0 || !got.end.After(got.start)) {
			t.Fatalf("%q is %v to %v", text, got.start, got.end)
		}
	})
}
