package core

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var strict = json.RejectUnknownMembers(true)

func decodeBody(body []byte, in reflect.Value) error {
	err := json.Unmarshal(body, in.Addr().Interface(), strict)
	if err == nil {
		return nil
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
