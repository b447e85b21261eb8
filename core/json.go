package core

import (
	"database/sql/driver"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON is a caller's JSON value, kept as text so that no number is rounded.
type JSON = jsontext.Value

var marshalling = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// Marshal encodes a result or an error body. Every way in uses it, so that all
// return the same JSON, with a payload's numbers and escapes as they were sent.
func Marshal[T any](value T) ([]byte, error) {
	return json.Marshal(value, marshalling)
}

// Text is a string that may be absent: "" is null in JSON and NULL in SQL.
type Text string

// MarshalJSONTo writes the string, or null if it is empty.
func (t Text) MarshalJSONTo(enc *jsontext.Encoder) error {
	if t == "" {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(string(t)))
}

// Value implements driver.Valuer.
func (t Text) Value() (driver.Value, error) {
	if t == "" {
		return nil, nil
	}
	return string(t), nil
}

// Scan implements sql.Scanner.
func (t *Text) Scan(src any) error {
	switch v := src.(type) {
	case nil:
		*t = ""
	case string:
		*t = Text(v)
	case []byte:
		*t = Text(v)
	default:
		return fmt.Errorf("cannot read text from %T", src)
	}
	return nil
}
