package core

import (
	"bytes"
	"encoding"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxRequestBytes is the largest request that any way in reads.
const MaxRequestBytes = 4 << 20

// ErrRequestTooLarge refuses a request of more than MaxRequestBytes.
var ErrRequestTooLarge = PayloadTooLarge.Errorf("The request is larger than 4 MiB. Send less at once.").About("body")

// Input is a caller's input before it has a type.
type Input struct {
	// Body is a JSON object, or empty.
	Body []byte
	// Params are fields given as text: in a path, a query, a header or a form.
	// An array field takes one Param an item.
	Params []Param
}

// Param is one field given as text. Empty text leaves the field out.
type Param struct {
	Name, Value string
}

func (input Input) decode(spec Spec, in reflect.Value) error {
	// Windows tools put a byte order mark before JSON, which RFC 8259 lets a reader ignore.
	body := bytes.TrimSpace(bytes.TrimPrefix(input.Body, []byte("\uFEFF")))
	if len(body) > 0 {
		if err := decodeBody(body, in); err != nil {
			return err
		}
	}
	fields := FieldsOf(in.Type())
	for _, param := range input.Params {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == param.Name })
		if i < 0 {
			return unknownField(param.Name, fields)
		}
		field := &fields[i]
		if param.Value == "" && (!field.Pointer || field.Kind != KindString && field.Kind != KindID) {
			continue
		}
		if err := field.set(in.FieldByIndex(field.index), param.Value); err != nil {
			if field.Kind == KindID && spec.InPath(field.Name) && !errors.Is(err, errGivenTwice) {
				return NotFound.Errorf("No such record: %s %v.", field.Name, err).About(field.Name)
			}
			return Malformed(field.Name, "%v", err)
		}
	}
	return nil
}

func unknownField(name string, known []Field) *Error {
	names := make([]string, len(known))
	for i, field := range known {
		names[i] = field.Name
	}
	if len(names) == 0 {
		return Malformed(Excerpt(name), "is not a field of this operation, which takes none")
	}
	return Malformed(Excerpt(name), "is not a known field; the fields are %s", strings.Join(names, ", "))
}

var errGivenTwice = errors.New("is given twice, with different values")

// set fills a field from text. It refuses to choose between two values.
func (f *Field) set(target reflect.Value, text string) error {
	if f.Kind == KindArray {
		item, err := parseText(f.Type.Elem(), text)
		if err == nil {
			target.Set(reflect.Append(target, item))
		}
		return err
	}
	value, err := parseText(f.Type, text)
	if err != nil {
		return err
	}
	if f.Pointer {
		value = value.Addr()
	}
	if !target.IsZero() && !reflect.DeepEqual(target.Interface(), value.Interface()) {
		return errGivenTwice
	}
	target.Set(value)
	return nil
}

func parseText(t reflect.Type, text string) (reflect.Value, error) {
	value, kind, trimmed := reflect.New(t).Elem(), KindOf(t), strings.TrimSpace(text)
	ok := true
	switch kind {
	case KindString:
		value.SetString(text)
	case KindID, KindTime:
		return value, value.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
	case KindInteger:
		n, err := strconv.ParseInt(trimmed, 10, 64)
		value.SetInt(n)
		ok = err == nil
	case KindNumber:
		n, err := strconv.ParseFloat(trimmed, 64)
		value.SetFloat(n)
		ok = err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	case KindBoolean:
		b, err := strconv.ParseBool(strings.ToLower(trimmed))
		value.SetBool(b)
		ok = err == nil
	case KindJSON:
		raw := JSON(trimmed)
		if _, err := jsontext.AppendFormat(nil, raw); err != nil {
			return value, errors.New(syntaxProblem(err))
		}
		value.SetBytes(raw)
	default:
		return value, errors.New("can only be given in a JSON body")
	}
	if !ok {
		return value, errors.New("must be " + kind.noun())
	}
	return value, nil
}
