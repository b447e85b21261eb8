package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	isoSpan  = regexp.MustCompile(`^p([\d.ymwd]*)(?:t([\d.hms]+))?$`)
	spanTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]+)\s*`)

	errNotSpan = errors.New("must be a length of time with its unit, such as 30d, 720h or P30D")
)

// span is a positive length of time as people type it: 30d, 30 days, 1h30m or P30D.
type span time.Duration

func (s *span) UnmarshalText(text []byte) error {
	rest := strings.ToLower(strings.TrimSpace(string(text)))
	if iso := isoSpan.FindStringSubmatch(rest); iso != nil {
		rest = strings.ReplaceAll(iso[1], "m", "mo") + strings.ReplaceAll(iso[2], "m", "min")
	}
	// Guessing minutes for someone who meant months would delete their data.
	if term := spanTerm.FindStringSubmatch(rest); term != nil && term[0] == rest && term[2] == "m" {
		return fmt.Errorf("could mean minutes or months; write %[1]smin or %[1]smo", term[1])
	}

	var total float64
	for rest != "" {
		term := spanTerm.FindStringSubmatch(rest)
		if term == nil || unitOf(term[2]) == 0 {
			return errNotSpan
		}
		count, _ := strconv.ParseFloat(term[1], 64) // Too many digits give infinity, which is refused below.
		total += count * float64(unitOf(term[2]))
		rest = rest[len(term[0]):]
	}
	if total < float64(time.Second) || total > float64(100*unitOf("y")) {
		return errors.New("must be from a second to 100 years")
	}
	*s = span(total)
	return nil
}

func unitOf(name string) time.Duration {
	switch name {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	case "mo", "month", "months":
		return 30 * day
	case "y", "year", "years":
		return 365 * day
	}
	return 0
}

// spanOrForever is a span, or zero for no end.
type spanOrForever span

func (s *spanOrForever) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "forever", "for ever", "0":
		*s = 0
		return nil
	}
	return (*span)(s).UnmarshalText(text)
}
