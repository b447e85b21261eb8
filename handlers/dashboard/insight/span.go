package insight

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"postmq/core"
)

// span is the stretch of time that a person means by a date or a time. "Until
// 2 Jan" takes in all of that day, and "until 14:30" all of that minute.
type span struct{ start, end time.Time }

const day = 24 * time.Hour

var (
	errNotDate   = errors.New("is not a date. Write it as 2027-01-31, 31 Jan 2027 14:30, yesterday or 3 days ago")
	errAmbiguous = errors.New("could have the day or the month first. Name the month, or write it as year-month-day")

	agoPattern     = regexp.MustCompile(`^(\d{1,4}) ?(minute|min|m|hour|hr|h|day|d|week|w)s?(?: ago)?$`)
	clockPattern   = regexp.MustCompile(`(?:^|t| at | )(\d{1,2}(?::\d\d){1,2}(?: ?[ap]m)?|\d{1,2} ?[ap]m)$`)
	zonePattern    = regexp.MustCompile(` ?(?:utc|gmt|z)$`)
	ordinalPattern = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)

	units      = map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}
	separators = strings.NewReplacer("-", " ", "/", " ", ".", " ")
)

// parseSpan reads a date as people type it, in UTC unless it is RFC 3339. Empty text is the zero span.
func parseSpan(text string, now time.Time) (span, error) {
	text = strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " "))), " ")
	var exact core.Time
	switch {
	case text == "":
		return span{}, nil
	case len(text) > 64:
		return span{}, errNotDate
	case text == "now":
		return lasting(now, time.Millisecond), nil
	case exact.UnmarshalText([]byte(text)) == nil:
		return lasting(exact.Std(), time.Millisecond), nil
	}
	if ago := agoPattern.FindStringSubmatch(text); ago != nil {
		n, _ := strconv.Atoi(ago[1]) // The pattern admits only a few digits.
		return lasting(now.Add(-time.Duration(n)*units[ago[2][0]]), time.Millisecond), nil
	}

	text = zonePattern.ReplaceAllString(text, "")
	clock := clockPattern.FindStringSubmatch(text)
	if clock == nil {
		date, err := parseDate(text, now)
		return lasting(date, day), err
	}
	date := now.Truncate(day)
	if rest := strings.TrimSuffix(text, clock[0]); rest != "" {
		var err error
		if date, err = parseDate(rest, now); err != nil {
			return span{}, err
		}
	}
	at, ok := parseAny(strings.ReplaceAll(clock[1], " ", ""), "15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm")
	if !ok {
		return span{}, errNotDate
	}
	length := time.Minute
	if strings.Count(clock[1], ":") == 2 {
		length = time.Second
	}
	return lasting(date.Add(at.Sub(at.Truncate(day))), length), nil
}

// lasting keeps clear of the zero time, which would mean that there is no filter.
func lasting(start time.Time, length time.Duration) span {
	if epoch := time.Unix(0, 0).UTC(); start.Before(epoch) {
		start = epoch
	}
	return span{start, start.Add(length)}
}

func parseDate(text string, now time.Time) (time.Time, error) {
	words := strings.Fields(separators.Replace(ordinalPattern.ReplaceAllString(text, "$1")))
	for i, word := range words {
		if word == "sept" {
			words[i] = "sep"
		}
	}
	switch text = strings.Join(words, " "); text {
	case "today":
		return now.Truncate(day), nil
	case "yesterday":
		return now.Truncate(day).Add(-day), nil
	}
	named := []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	if date, ok := parseAny(text, append(named, "2006 1 2", "2006 Jan 2", "20060102")...); ok {
		return date, nil
	}
	// With no year, it is the latest such day that has begun.
	for year := now.Year(); year >= now.Year()-1; year-- {
		if date, ok := parseAny(text+" "+strconv.Itoa(year), named...); ok && !date.After(now) {
			return date, nil
		}
	}
	dayFirst, isDayFirst := parseAny(text, "2 1 2006")
	monthFirst, isMonthFirst := parseAny(text, "1 2 2006")
	switch {
	case isDayFirst && isMonthFirst && !dayFirst.Equal(monthFirst):
		return time.Time{}, errAmbiguous
	case isDayFirst:
		return dayFirst, nil
	case isMonthFirst:
		return monthFirst, nil
	}
	return time.Time{}, errNotDate
}

func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
