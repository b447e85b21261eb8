package core

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Time is an instant as the API spells it: UTC, with three fraction digits.
// The zero Time means "none": null in JSON and NULL in SQL.
type Time struct {
	t time.Time
}

const timeLayout = "2006-01-02T15:04:05.000Z"

// At returns t to the millisecond, so that what is stored is what is shown.
func At(t time.Time) Time {
	return Time{t.UTC().Truncate(time.Millisecond)}
}

// Std returns the instant as a time.Time.
func (t Time) Std() time.Time { return t.t }

// IsZero reports whether t means "none".
func (t Time) IsZero() bool { return t.t.IsZero() }

// Equal reports whether both are the same instant.
func (t Time) Equal(other Time) bool { return t.t.Equal(other.t) }

// Reached reports whether t is set and is not after now.
func (t Time) Reached(now time.Time) bool { return !t.IsZero() && !t.t.After(now) }

// String returns the API's spelling, or "" for the zero Time.
func (t Time) String() string {
	if t.IsZero() {
		return ""
	}
	var buf [len(timeLayout)]byte
	return string(t.append(buf[:0]))
}

// append builds on RFC 3339, which package time formats several times faster
// than any other layout.
func (t Time) append(buf []byte) []byte {
	buf = t.t.AppendFormat(buf, time.RFC3339)
	ms := t.t.Nanosecond() / int(time.Millisecond)
	return append(buf[:len(buf)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

// MarshalJSONTo writes the API's spelling, or null for the zero Time.
func (t Time) MarshalJSONTo(enc *jsontext.Encoder) error {
	if t.IsZero() {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteValue(append(t.append(append(enc.AvailableBuffer(), '"')), '"'))
}

var errNotTime = errors.New("must be an RFC 3339 time with its zone, such as 2027-01-02T09:44:00Z")

// UnmarshalText reads any RFC 3339 time, and empty text as the zero Time.
func (t *Time) UnmarshalText(text []byte) error {
	s := []byte(strings.ToUpper(strings.TrimSpace(string(text))))
	if len(s) == 0 {
		*t = Time{}
		return nil
	}
	// RFC 3339 allows a space for the T, and a + typed into a query arrives as one.
	const date, zone = len("2006-01-02"), len("+00:00")
	if len(s) > date+zone {
		if s[date] == ' ' {
			s[date] = 'T'
		}
		if s[len(s)-zone] == ' ' {
			s[len(s)-zone] = '+'
		}
	}
	parsed, err := time.Parse(time.RFC3339, string(s))
	if err != nil {
		return errNotTime
	}
	// An instant too early to store or to tell from "none" is as good as 1970.
	if epoch := time.Unix(0, 0); parsed.Before(epoch) {
		parsed = epoch
	}
	// A zone can push the last day into a year that RFC 3339 cannot spell.
	if last := time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC); parsed.After(last) {
		parsed = last
	}
	*t = At(parsed)
	return nil
}

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return nil, nil
	}
	return t.t, nil
}

// Scan implements sql.Scanner.
func (t *Time) Scan(src any) error {
	switch v := src.(type) {
	case nil:
		*t = Time{}
	case time.Time:
		*t = At(v)
	default:
		return fmt.Errorf("cannot read a time from %T", src)
	}
	return nil
}
