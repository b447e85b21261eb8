package queue

import (
	"strings"
	"testing"

	"postmq/core"
)

func TestSchemasBeyondTheLibrarysDefaults(t *testing.T) {
	t.Parallel()
	// The override is reached only through the $dynamicRef, and doubles the work at each level.
	const dynamic = `{"$ref": "inner", "$defs": {
		"inner": {"$id": "inner", "$dynamicRef": "#node", "$defs": {"plain": {"$dynamicAnchor": "node"}}},
		"override": {"$dynamicAnchor": "node", "type": "array", "anyOf": [
			{"items": {"$ref": "#/$defs/override"}}, {"items": {"$ref": "#/$defs/override"}}]}}}`
	for _, c := range []struct{ schema, payload, problem string }{
		{`{"pattern": "^[\\u0041-\\u005a]+$"}`, `"AZ"`, ""},
		{`{"pattern": "^[\\u0041-\\u005a]+$"}`, `"az"`, "does not match"},
		{`{"pattern": "^\\\\u0041$"}`, `"\\u0041"`, ""},
		{`{"format": "idn-hostname"}`, `"bücher.example"`, ""},
		{`{"format": "idn-hostname"}`, `"hello world @@"`, "idn-hostname"},
		{`{"format": "idn-email"}`, `"jörg@bücher.example"`, ""},
		{`{"format": "idn-email"}`, `"hello world @@"`, "idn-email"},
		{dynamic, strings.Repeat("[", 18) + "1" + strings.Repeat("]", 18), "too costly"},
	} {
		template, err := compile(Template{Schema: core.JSON(c.schema)})
		if err != nil {
			t.Fatalf("%s: %v", c.schema, err)
		}
		problems := template.check(core.JSON(c.payload))
		if (len(problems) == 0) != (c.problem == "") || len(problems) > 0 && !strings.Contains(problems[0].Message, c.problem) {
			t.Errorf("%s on %s: %v, want %q", c.schema, c.payload, problems, c.problem)
		}
	}
}

func TestSchemasThatWouldBeMisreadAreRefused(t *testing.T) {
	t.Parallel()
	for schema, cause := range map[string]string{
		`{"pattern": "^(?!x)"}`:               "RE2",
		`{"minLength": 18446744073709551616}`: "too large",
	} {
		_, err := compile(Template{Schema: core.JSON(schema)})
		if body, _ := core.Marshal(err); !strings.Contains(string(body), cause) {
			t.Errorf("%s gave %s, want a refusal that says %q", schema, body, cause)
		}
	}
}
