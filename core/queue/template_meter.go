package queue

import (
	"errors"
	"net/url"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A check may apply this many subschemas, plus some for each byte of the payload.
const (
	baseSteps    = 50_000
	stepsPerByte = 2
)

var errTooCostly = errors.New("too costly to check against this template; nest the payload less deeply")

// meter bounds the work of checking a payload. Where two alternatives of a
// schema both recurse, each level of nesting doubles the time and the memory,
// and the validator cannot be cancelled.
type meter struct {
	// mu makes checks take turns, since the validator passes no state to its hooks.
	mu   sync.Mutex
	left int
}

// newMeter hooks each subschema's format, which is tested before anything that recurses.
func newMeter(roots []*jsonschema.Schema) *meter {
	m := &meter{}
	eachSchema(reflect.ValueOf(roots), map[*jsonschema.Schema]bool{}, func(schema *jsonschema.Schema) {
		format := jsonschema.Format{Validate: func(any) error { return nil }}
		if schema.Format != nil {
			format = *schema.Format
		}
		// An alternative that fails on its type never reaches its own hook, so its parent pays for it.
		steps := 1 + (len(schema.AnyOf)+len(schema.OneOf)+len(schema.AllOf))/4
		schema.Format = &jsonschema.Format{Name: format.Name, Validate: func(value any) error {
			if m.left -= steps; m.left < 0 {
				return errTooCostly
			}
			return format.Validate(value)
		}}
	})
	return m
}

// dynamicTargets returns the subschemas that a $dynamicRef may lead to, which no exported field does.
func dynamicTargets(compiler *jsonschema.Compiler, document any) (targets []*jsonschema.Schema) {
	eachMember(document, "", func(at jsontext.Pointer, name string, _ any) {
		if name != "$dynamicAnchor" {
			return
		}
		// What does not compile is only data that looks like a schema, as inside a const.
		if target, err := compiler.Compile(schemaURL + "#" + (&url.URL{Fragment: string(at)}).EscapedFragment()); err == nil {
			targets = append(targets, target)
		}
	})
	return targets
}

// validate is schema.Validate within the budget for a payload of this size.
func (m *meter) validate(schema *jsonschema.Schema, value any, bytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left = baseSteps + stepsPerByte*bytes
	err := schema.Validate(value)
	if m.left < 0 {
		// The verdict means nothing: "not" turns a subschema that was cut short into a pass.
		return errTooCostly
	}
	return err
}

// eachSchema visits once every subschema that exported fields lead to.
func eachSchema(v reflect.Value, seen map[*jsonschema.Schema]bool, visit func(*jsonschema.Schema)) {
	if !v.IsValid() || !v.CanInterface() {
		return
	}
	if schema, ok := v.Interface().(*jsonschema.Schema); ok && v.Kind() == reflect.Pointer && schema != nil {
		if seen[schema] {
			return
		}
		seen[schema] = true
		visit(schema)
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		eachSchema(v.Elem(), seen, visit)
	case reflect.Struct:
		for i := range v.NumField() {
			eachSchema(v.Field(i), seen, visit)
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			eachSchema(item, seen, visit)
		}
	default:
	}
}
