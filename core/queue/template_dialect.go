package queue

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/net/idna"

	"postmq/core"
)

// newCompiler returns a compiler of JSON Schema 2020-12, with the parts that the library leaves out.
func newCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(compilePattern)
	compiler.RegisterFormat(stringFormat("idn-hostname", checkHostname))
	compiler.RegisterFormat(stringFormat("idn-email", func(text string) error {
		if address, err := mail.ParseAddress(text); err != nil || address.Name != "" || strings.ContainsAny(text, "<>") {
			return errNotEmail
		}
		return checkHostname(text[strings.LastIndexByte(text, '@')+1:])
	}))
	return compiler
}

var (
	errNotEmail = errors.New("not an email address")
	hostnames   = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))
)

func checkHostname(text string) error {
	_, err := hostnames.ToASCII(text)
	return err
}

func stringFormat(name string, check func(string) error) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		if text, ok := value.(string); ok {
			return check(text)
		}
		return nil
	}}
}

var patternEscape = regexp.MustCompile(`\\(?:u[0-9A-Fa-f]{4}|.)`)

// compilePattern uses Go's engine, whose time is linear in the text. It has no
// look-around or back-references, and spells \u0041 as \x{0041}.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(patternEscape.ReplaceAllStringFunc(pattern, func(escape string) string {
		if len(escape) == len(`\u0041`) {
			return `\x{` + escape[2:] + `}`
		}
		return escape
	}))
	if err != nil {
		return nil, fmt.Errorf("patterns are RE2, with no look-around or back-references: %w", err)
	}
	return compiled, nil
}

// eachMember visits every object member of a decoded JSON document, with the object's own pointer.
func eachMember(node any, at jsontext.Pointer, visit func(at jsontext.Pointer, name string, value any)) {
	switch node := node.(type) {
	case map[string]any:
		for name, value := range node {
			visit(at, name, value)
			eachMember(value, at.AppendToken(name), visit)
		}
	case []any:
		for i, item := range node {
			eachMember(item, at.AppendToken(strconv.Itoa(i)), visit)
		}
	}
}

var countKeyword = regexp.MustCompile(`^(min|max)(Length|Items|Properties|Contains)$`)

// checkCounts refuses a bound so large that the library would wrap it round.
func checkCounts(document any) (refusal error) {
	eachMember(document, "", func(at jsontext.Pointer, name string, value any) {
		if number, ok := value.(json.Number); ok && countKeyword.MatchString(name) {
			if n, _ := number.Float64(); n > 1<<53 {
				refusal = core.Malformed("schema", "at %s: the bound is too large; leave it out", core.Quote(string(at.AppendToken(name))))
			}
		}
	})
	return refusal
}
