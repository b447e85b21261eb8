package core

import (
	"bytes"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/oklog/ulid/v2"
)

// ID is a ULID. The zero ID means "none": null in JSON and NULL in SQL.
type ID [16]byte

// An id ends in this process's random tag and a number that only ever rises. The
// ULID library's own sequence starts afresh whenever the millisecond changes,
// which concurrent calls, each with its own time, would make it do out of order.
// The number follows the clock, not a count, which would show how busy others are.
var idTail = struct {
	sync.Mutex
	began       time.Time
	tag         uint16
	first, last uint64
}{began: time.Now(), tag: uint16(rand.Uint32()), first: rand.Uint64() >> 1} //nolint:gosec // Seeded by the system, and no secret.

// NewID returns a fresh ID that sorts by t, and within a millisecond by order
// of creation. It is unique but guessable, so it must never serve as a secret.
func NewID(t time.Time) ID {
	id := FirstID(t)
	idTail.Lock()
	defer idTail.Unlock()
	idTail.last = max(idTail.last+1, idTail.first+uint64(time.Since(idTail.began)))
	binary.BigEndian.PutUint16(id[6:], idTail.tag)
	binary.BigEndian.PutUint64(id[8:], idTail.last)
	return id
}

// FirstID returns the lowest ID that NewID could return for t, so that a range
// of times can be searched as a range of ids.
func FirstID(t time.Time) ID {
	var id ulid.ULID
	_ = id.SetTime(min(uint64(max(t.UnixMilli(), 1)), ulid.MaxTime())) // Clamped, so it cannot fail.
	return ID(id)
}

// LastID sorts after every other ID.
var LastID = ID(bytes.Repeat([]byte{0xff}, 16))

var errNotID = errors.New("must be an id of 26 letters and digits, exactly as PostMQ returned it")

// ParseID reads an ID in either case, ignoring spaces around it.
func ParseID(s string) (ID, error) {
	id, err := ulid.ParseStrict(strings.TrimSpace(s))
	if err != nil || ID(id).IsZero() {
		return ID{}, errNotID
	}
	return ID(id), nil
}

// Time returns when the ID was made, to the millisecond.
func (id ID) Time() time.Time { return ulid.ULID(id).Timestamp() }

// IsZero reports whether id means "none".
func (id ID) IsZero() bool { return id == ID{} }

// Compare orders ids as PostgreSQL does.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// String returns the upper-case ULID, or "" for the zero ID.
func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	return ulid.ULID(id).String()
}

// MarshalJSONTo writes the ULID, or null for the zero ID.
func (id ID) MarshalJSONTo(enc *jsontext.Encoder) error {
	if id.IsZero() {
		return enc.WriteToken(jsontext.Null)
	}
	var quoted [ulid.EncodedSize + 2]byte
	quoted[0], quoted[len(quoted)-1] = '"', '"'
	if err := ulid.ULID(id).MarshalTextTo(quoted[1 : len(quoted)-1]); err != nil {
		return err
	}
	return enc.WriteValue(append(enc.AvailableBuffer(), quoted[:]...))
}

// UnmarshalText reads an ID as ParseID does, and empty text as the zero ID.
func (id *ID) UnmarshalText(text []byte) (err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		*id = ID{}
		return nil
	}
	*id, err = ParseID(string(text))
	return err
}

// Value implements driver.Valuer for uuid parameters.
func (id ID) Value() (driver.Value, error) {
	if id.IsZero() {
		return nil, nil
	}
	return hex.EncodeToString(id[:]), nil
}

// Scan implements sql.Scanner for uuid columns.
func (id *ID) Scan(src any) error {
	switch text := src.(type) {
	case nil:
		*id = ID{}
		return nil
	case []byte:
		var digits [36]byte
		hexOnly := digits[:0]
		for _, c := range text {
			if c != '-' {
				hexOnly = append(hexOnly, c)
			}
		}
		if len(hexOnly) == 2*len(id) {
			_, err := hex.Decode(id[:], hexOnly)
			return err
		}
	}
	return fmt.Errorf("cannot read an id from %T", src)
}
