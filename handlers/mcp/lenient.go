package mcp

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"postmq/core"
	"postmq/core/catalog"
)

// lenient rewrites a tool's arguments from the spellings that real clients use
// to the declared types. What it cannot mend it leaves as it came, for core to
// refuse by name.
func lenient(in reflect.Type, arguments []byte) []byte {
	arguments = bytes.TrimSpace(arguments)
	field := catalog.TypeField(in)
	if len(arguments) == 0 || absent(field, arguments) {
		return nil
	}
	return appendMended(make([]byte, 0, len(arguments)), field, arguments)
}

// absent reports whether a value stands for "left out". Core reads an empty
// string, id or time itself, because for some fields it means "clear".
func absent(field core.Field, value jsontext.Value) bool {
	switch field.Kind {
	case core.KindString, core.KindID, core.KindTime:
		return false
	case core.KindJSON:
		return !field.Required && (string(value) == "null" || string(value) == `""`)
	}
	return string(value) == "null" || string(value) == `""` || string(value) == `"null"`
}

func appendMended(out []byte, field core.Field, value jsontext.Value) []byte {
	value = unquoted(field.Kind, value)
	switch {
	case field.Kind == core.KindInteger && value.Kind() == '0' && bytes.ContainsAny(value, ".eE"):
		// Clients that hold every number as a float send 5.0 for 5.
		if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			return strconv.AppendInt(out, int64(n), 10)
		}
	case field.Kind == core.KindObject && value.Kind() == '{':
		if mended, ok := appendObject(out, core.FieldsOf(field.Type), value); ok {
			return mended
		}
	case field.Kind == core.KindArray && value.Kind() == '[':
		if mended, ok := appendArray(out, catalog.ItemOf(field), value); ok {
			return mended
		}
	}
	return append(out, value...)
}

// opensWith is the kind of JSON that a string may hold in place of a field's own.
// A payload can be any JSON, so only the declared type, an object, is decoded.
var opensWith = map[core.Kind]jsontext.Kind{
	core.KindInteger: '0', core.KindNumber: '0', core.KindArray: '[',
	core.KindObject: '{', core.KindMap: '{', core.KindJSON: '{',
}

// unquoted decodes a string once, if it holds a value of the declared kind.
func unquoted(kind core.Kind, value jsontext.Value) jsontext.Value {
	want, decodable := opensWith[kind]
	if value.Kind() != '"' || !decodable && kind != core.KindBoolean {
		return value
	}
	held, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return value
	}
	inner := jsontext.Value(bytes.TrimSpace(held))
	if kind == core.KindBoolean {
		if inner = bytes.ToLower(inner); string(inner) == "true" || string(inner) == "false" {
			return inner
		}
	} else if inner.Kind() == want && inner.IsValid() {
		return inner
	}
	return value
}

// asSent lets through the faults that core can put a field's name to.
var asSent = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// inside returns a decoder that has read the value's opening bracket.
func inside(value jsontext.Value) *jsontext.Decoder {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), asSent...)
	_, _ = dec.ReadToken() // The caller has seen the bracket.
	return dec
}

func appendObject(out []byte, fields []core.Field, object jsontext.Value) ([]byte, bool) {
	out = append(out, '{')
	for dec := inside(object); dec.PeekKind() != '}'; {
		quoted, err := dec.ReadValue()
		if err != nil {
			return nil, false
		}
		var buf [64]byte
		name, _ := jsontext.AppendUnquote(buf[:0], quoted) // A bad name matches no field.
		i := slices.IndexFunc(fields, func(f core.Field) bool { return f.Name == string(name) })
		before := len(out)
		out = append(append(comma(out), quoted...), ':')

		value, err := dec.ReadValue()
		switch {
		case err != nil:
			return nil, false
		case i < 0 && string(name) == "wait_for_previous", i >= 0 && absent(fields[i], value): // Gemini adds the first.
			out = out[:before]
		case i < 0:
			out = append(out, value...)
		default:
			out = appendMended(out, fields[i], value)
		}
	}
	return append(out, '}'), true
}

func appendArray(out []byte, item core.Field, array jsontext.Value) ([]byte, bool) {
	out = append(out, '[')
	for dec := inside(array); dec.PeekKind() != ']'; {
		value, err := dec.ReadValue()
		if err != nil {
			return nil, false
		}
		out = appendMended(comma(out), item, value)
	}
	return append(out, ']'), true
}

func comma(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}
