package main

import (
	"net"
	"strings"
	"testing"
	"time"
)

// spans maps text to its length, or to zero where it is refused.
var spans = map[string]time.Duration{
	"30d": 30 * day, "720h": 30 * day, "P30D": 30 * day, " 30 Days ": 30 * day, "p1m": 30 * day, "1mo": 30 * day,
	"2w": 14 * day, "1y": 365 * day, "1.5h": 90 * time.Minute, "1h30m": 90 * time.Minute, "720h0m0s": 30 * day,
	"PT6M": 6 * time.Minute, "6min": 6 * time.Minute, "P1DT12H": 36 * time.Hour, "2s": 2 * time.Second,
	"": 0, "30": 0, "6m": 0, "6M": 0, "0d": 0, "-1d": 0, "P": 0, "P1H": 0, "30 fortnights": 0, "585y": 0, "forever": 0,
}

func TestDurationsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for text, want := range spans {
		var got span
		if err := got.UnmarshalText([]byte(text)); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v; want %v", text, time.Duration(got), err, want)
		}
	}
}

// FuzzSpan checks that what is accepted is in range, and agrees with package time where both read it.
func FuzzSpan(f *testing.F) {
	for text := range spans {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var read span
		if read.UnmarshalText([]byte(text)) != nil {
			return
		}
		got := time.Duration(read)
		std, notStd := time.ParseDuration(text)
		if got < time.Second || got > 100*365*day || notStd == nil && (got-std).Abs() > time.Millisecond {
			t.Fatalf("%q gave %v", text, got)
		}
	})
}

func TestPublicURLIsAnOrigin(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		" HTTPS://PostMQ.Example.com/ ":  "https://postmq.example.com",
		"https://postmq.example.com:443": "https://postmq.example.com",
		"http://[::1]:8080":              "http://[::1]:8080",

		"example.com:8080": "", "ftp://example.com": "", "https://example.com/postmq": "", "https://me@example.com": "",
	} {
		var got origin
		if err := got.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && got.url.String() != want {
			t.Errorf("%q gave %v, %v; want %q", text, got.url, err, want)
		}
	}
}

func TestPublicURLComesFromListenUnlessThatIsAWildcard(t *testing.T) {
	t.Parallel()
	if got, err := originOf("localhost:0", &net.TCPAddr{IP: net.IPv6loopback, Port: 4321}, false); err != nil || got.String() != "http://localhost:4321" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := originOf(":8080", &net.TCPAddr{IP: net.IPv6unspecified, Port: 8080}, false); err == nil || !strings.Contains(err.Error(), "--public-url") {
		t.Errorf("got %v, want to be asked for --public-url", err)
	}
}

func TestOriginsAreSpelledAsBrowsersSpellThem(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"HTTPS://A.example:443/, http://b.example:8080": "https://a.example http://b.example:8080",

		"a.example": "", "*": "", "https://*.example": "", "null": "", "https://a.example/app": "",
	} {
		var got origins
		if err := got.UnmarshalText([]byte(text)); (err != nil) != (want == "") || strings.Join(got.list, " ") != want {
			t.Errorf("%q gave %v, %v; want %q", text, got.list, err, want)
		}
	}
}
