package core

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const tooManyItems = "has more than %d items, which is the most that it takes"

// harmlessItems is how many items can be decoded without a second thought.
const harmlessItems = 4096

// checkLengths refuses an array that is over its limit before it is decoded.
// Three bytes of "{}," become a whole struct, so 4 MiB of them would take
// hundreds of megabytes. Whatever else is wrong is left for the decoder to name.
func checkLengths(body []byte, in reflect.Type) error {
	hasArray := slices.ContainsFunc(FieldsOf(in), func(f Field) bool { return f.Kind == KindArray })
	if !hasArray || bytes.Count(body, []byte(",")) < harmlessItems {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body))
	most, err := findLongArray(dec, in, 0)
	if err != nil || most == 0 {
		return nil
	}
	path, _ := locate(in, dec.StackPointer().Parent())
	return Malformed(path, tooManyItems, most)
}

// findLongArray reads one value. It stops inside an array that has more items
// than its limit, and returns that limit.
func findLongArray(dec *jsontext.Decoder, t reflect.Type, limit int) (int, error) {
	kind, next := KindOf(t), dec.PeekKind()
	if (kind != KindArray || next != '[') && (kind != KindObject || next != '{') {
		return 0, dec.SkipValue()
	}
	if _, err := dec.ReadToken(); err != nil {
		return 0, err
	}
	for n := 0; dec.PeekKind() != ']' && dec.PeekKind() != '}'; n++ {
		item := Field{Type: reflect.TypeFor[JSON]()}
		if kind == KindArray {
			if limit > 0 && n == limit {
				return limit, nil
			}
			item.Type = t.Elem()
		} else if name, err := dec.ReadToken(); err != nil {
			return 0, err
		} else if i := slices.IndexFunc(FieldsOf(t), func(f Field) bool { return f.Name == name.String() }); i >= 0 {
			item = FieldsOf(t)[i]
		}
		if most, err := findLongArray(dec, item.Type, item.Max); most > 0 || err != nil {
			return most, err
		}
	}
	_, err := dec.ReadToken()
	return 0, err
}
