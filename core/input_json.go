package core

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var strict = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFromFunc(wholeNumber)))

// wholeNumber reads 60.0 and 6e1 as 60. JSON Schema counts them as integers, and
// clients whose language has one type of number send them.
func wholeNumber(dec *jsontext.Decoder, n *int) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := dec.ReadValue()
	if err != nil {
		return err
	}
	const exact = 1 << 53
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= exact {
		return strconv.ErrRange
	}
	*n = int(f)
	return nil
}

func decodeBody(body []byte, in reflect.Value) error {
	if err := checkLengths(body, in.Type()); err != nil {
		return err
	}
	err := json.Unmarshal(body, in.Addr().Interface(), strict)
	if err == nil {
		return checkNotBlank(body, in)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		path, _ := locate(in.Type(), syntax.JSONPointer)
		return Malformed(path, "%s", syntaxProblem(syntax))
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Malformed("body", "%s", syntaxProblem(err))
	}
	path, holder := locate(in.Type(), semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return unknownField(path, FieldsOf(holder))
	case errors.Is(err, errNotID), errors.Is(err, errNotTime):
		return Malformed(path, "%v", semantic.Err)
	}
	return Malformed(path, "must be %s", KindOf(holder).noun())
}

// checkNotBlank refuses "" in a field where leaving it out would grant more,
// since that is how an unset shell variable arrives.
func checkNotBlank(body []byte, in reflect.Value) error {
	for _, field := range FieldsOf(in.Type()) {
		if !field.nonblank || !in.FieldByIndex(field.index).IsZero() {
			continue
		}
		var members map[string]JSON
		if json.Unmarshal(body, &members) == nil && members[field.Name].Kind() == '"' {
			return Malformed(field.Name, "is blank; give a value, or leave it out")
		}
	}
	return nil
}

// syntaxProblem words a JSON syntax error to follow a field's name.
func syntaxProblem(err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return "is not valid JSON: it ends too early"
	case !ok:
		return "is not valid JSON"
	}
	return fmt.Sprintf("is not valid JSON: %s, near byte %d", Excerpt(syntax.Err.Error()), syntax.ByteOffset)
}

// locate follows a JSON Pointer into an input type, as far as its declared
// fields go. It returns the field's path, such as "messages[2].payload", and its
// type; for an unknown field, the type of the object that holds it.
func locate(t reflect.Type, pointer jsontext.Pointer) (string, reflect.Type) {
	var path strings.Builder
walk:
	for token := range pointer.Tokens() {
		switch KindOf(t) {
		case KindArray:
			path.WriteString("[" + token + "]")
			t = t.Elem()
		case KindObject:
			path.WriteString("." + token)
			for _, field := range FieldsOf(t) {
				if field.Name == token {
					t = field.Type
					continue walk
				}
			}
			break walk
		default:
			break walk
		}
	}
	if path.Len() == 0 {
		return "body", t
	}
	return Excerpt(strings.TrimPrefix(path.String(), ".")), t
}

// ItemPath names a field inside an item of an array field.
func ItemPath(array string, i int, field string) string {
	return strings.TrimSuffix(array+"["+strconv.Itoa(i)+"]."+field, ".")
}
