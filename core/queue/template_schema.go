package queue

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"postmq/core"
)

// compiledTemplate is a Template that is ready to check payloads.
type compiledTemplate struct {
	Template
	// schema is nil for freeform, which need not even parse a payload.
	schema *jsonschema.Schema
	// meter is nil for a built-in, which does not recurse.
	meter *meter
}

// noLoader keeps a $ref from reading a file or the network. The standard
// metaschemas are built into the compiler and never reach it.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

const schemaURL = "postmq:///template"

func compile(template Template) (*compiledTemplate, error) {
	if problem := oversizedNumber(template.Schema); problem != nil {
		return nil, core.Malformed("schema", "at %s: %s", core.Quote(problem.Path), problem.Message)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(template.Schema))
	if err != nil {
		return nil, core.Malformed("schema", "is not valid JSON")
	}
	if err := checkCounts(document); err != nil {
		return nil, err
	}
	compiler := newCompiler()
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, schemaRefusal(err)
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, schemaRefusal(err)
	}
	compiled := &compiledTemplate{Template: template, schema: schema}
	if !template.BuiltIn {
		compiled.meter = newMeter(append(dynamicTargets(compiler, document), schema))
	}
	return compiled, nil
}

func schemaRefusal(err error) *core.Error {
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return core.Malformed("schema", "refers to %s, but a template never reads a file or the network; put that schema under $defs",
			core.Quote(strings.TrimPrefix(outside.URL, "postmq:///")))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		refusal := core.Malformed("schema", "is not a valid JSON Schema; see details.errors")
		refusal.Details.Errors = problemsOf(invalid.Err)
		return refusal
	}
	return core.Malformed("schema", "is not a valid JSON Schema: %s", core.Excerpt(strings.ReplaceAll(err.Error(), schemaURL, "")))
}

// check returns the ways in which a payload does not match.
func (t *compiledTemplate) check(payload core.JSON) []core.Problem {
	if t.schema == nil {
		return nil
	}
	if problem := oversizedNumber(payload); problem != nil {
		return []core.Problem{*problem}
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
	switch {
	case err != nil:
	case t.meter != nil:
		err = t.meter.validate(t.schema, value, len(payload))
	default:
		err = t.schema.Validate(value)
	}
	return problemsOf(err)
}

const maxProblems = 20

var english = message.NewPrinter(language.English)

// problemsOf returns the leaves of a tree of validation errors, in a stable order.
func problemsOf(err error) []core.Problem {
	if err == nil {
		return nil
	}
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []core.Problem{{Message: core.Excerpt(err.Error())}}
	}
	var problems []core.Problem
	for pending := []*jsonschema.ValidationError{root}; len(pending) > 0 && len(problems) < maxProblems; pending = pending[1:] {
		e := pending[0]
		if pending = append(pending, e.Causes...); len(e.Causes) > 0 {
			continue
		}
		var path jsontext.Pointer
		for _, token := range e.InstanceLocation {
			path = path.AppendToken(core.Redact(token))
		}
		problems = append(problems, core.Problem{Path: string(path), Message: describe(e.ErrorKind)})
	}
	slices.SortFunc(problems, func(a, b core.Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// describe words a validation error, keeping both ends of one that quotes a long value.
func describe(kind jsonschema.ErrorKind) string {
	const end = 150
	text := core.Redact(kind.LocalizedString(english))
	if len(text) > 2*end {
		text = text[:end] + "…" + text[len(text)-end:]
	}
	return strings.ToValidUTF8(text, "")
}

// maxDigits bounds a number's length and its exponent. The validator compares
// numbers exactly, so the nine bytes of 1e999999 would cost it a million digits.
const maxDigits = 400

func oversizedNumber(value core.JSON) *core.Problem {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return nil
		}
		if token.Kind() != '0' {
			continue
		}
		digits, exponent, hasExponent := strings.Cut(strings.ToLower(token.String()), "e")
		power, err := strconv.Atoi(exponent)
		if len(digits) > maxDigits || hasExponent && (err != nil || power > maxDigits || power < -maxDigits) {
			return &core.Problem{
				Path:    core.Excerpt(string(dec.StackPointer())),
				Message: fmt.Sprintf("a number may have at most %d digits, and an exponent within ±%[1]d", maxDigits),
			}
		}
	}
}

// schemaCache keeps compiled versions, which never change, by template id.
type schemaCache struct {
	mu   sync.Mutex
	byID map[core.ID]*compiledTemplate
}

const maxCompiled = 1000

func (c *schemaCache) compiled(id core.ID, template Template) (*compiledTemplate, error) {
	c.mu.Lock()
	known := c.byID[id]
	c.mu.Unlock()
	if known != nil {
		return known, nil
	}
	compiled, err := compile(template)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil || len(c.byID) >= maxCompiled {
		c.byID = map[core.ID]*compiledTemplate{}
	}
	c.byID[id] = compiled
	return compiled, nil
}
