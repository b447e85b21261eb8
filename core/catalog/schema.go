package catalog

import (
	"path"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"postmq/core"
	"postmq/core/claim"
)

var jsonTypes = [...]string{
	core.KindString: "string", core.KindID: "string", core.KindTime: "string",
	core.KindInteger: "integer", core.KindNumber: "number", core.KindBoolean: "boolean",
	core.KindJSON: "object", core.KindArray: "array", core.KindObject: "object", core.KindMap: "object",
}

// baseSchema holds what every dialect says of a field. The rules of an array or
// a map apply to its items, so they are left to ItemOf.
func baseSchema(field core.Field) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: jsonTypes[field.Kind], Description: field.Doc}
	if field.Kind == core.KindArray || field.Kind == core.KindMap {
		return s
	}
	for _, value := range field.Enum {
		s.Enum = append(s.Enum, value)
	}
	if field.Range != nil {
		s.Minimum, s.Maximum = &field.Range[0], &field.Range[1]
	}
	return s
}

// ItemOf describes the items of an array field, or the values of a map.
func ItemOf(field core.Field) core.Field {
	item := TypeField(field.Type.Elem())
	item.Enum, item.Range = field.Enum, field.Range
	return item
}

// TypeField describes a whole value of a type, as if it were a required field.
func TypeField(t reflect.Type) core.Field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return core.Field{Type: t, Kind: core.KindOf(t), Required: true}
}

func objectSchema(fields []core.Field, describe func(core.Field) *jsonschema.Schema, required func(core.Field) bool) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range fields {
		s.Properties[field.Name] = describe(field)
		s.PropertyOrder = append(s.PropertyOrder, field.Name)
		if required(field) {
			s.Required = append(s.Required, field.Name)
		}
	}
	return s
}

func mustBeGiven(field core.Field) bool { return field.Required }

// ToolSchema describes an input in the subset that every MCP client accepts:
// inline, with exactly one type for each property. A model pays for every byte
// of it, so limits that a refusal explains well enough are left out.
func ToolSchema(in reflect.Type) *jsonschema.Schema {
	return objectSchema(core.FieldsOf(in), toolField, mustBeGiven)
}

func toolField(field core.Field) *jsonschema.Schema {
	s := baseSchema(field)
	switch field.Kind {
	case core.KindArray:
		s.Items = toolField(ItemOf(field))
	case core.KindObject:
		s = ToolSchema(field.Type)
		s.Description = field.Doc
	}
	return s
}

// preciseSchema adds formats to baseSchema, and describes items with describe.
func preciseSchema(field core.Field, describe func(core.Field) *jsonschema.Schema) *jsonschema.Schema {
	s := baseSchema(field)
	switch field.Kind {
	case core.KindID:
		s.Format = "ulid"
	case core.KindTime:
		s.Format = "date-time"
	case core.KindJSON:
		s.Type, s.Types = "", []string{"object", "array", "string", "number", "boolean", "null"}
	case core.KindArray:
		s.Items = describe(ItemOf(field))
	case core.KindMap:
		s.AdditionalProperties = describe(ItemOf(field))
	}
	return s
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Ref != "":
		return &jsonschema.Schema{Description: s.Description, AnyOf: []*jsonschema.Schema{{Ref: s.Ref}, {Type: "null"}}}
	case s.Type != "":
		s.Type, s.Types = "", []string{s.Type, "null"}
	}
	if s.Enum != nil {
		s.Enum = append(s.Enum, nil)
	}
	return s
}

// BodySchema describes a JSON request body that holds these fields and no other.
func BodySchema(fields []core.Field) *jsonschema.Schema {
	s := objectSchema(fields, func(field core.Field) *jsonschema.Schema {
		if field.Required {
			return ParamSchema(field)
		}
		return orNull(ParamSchema(field))
	}, mustBeGiven)
	s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	return s
}

// ParamSchema describes the value of one input field, when it is given.
func ParamSchema(field core.Field) *jsonschema.Schema {
	s := preciseSchema(field, ParamSchema)
	switch {
	case field.Kind == core.KindObject:
		s = BodySchema(core.FieldsOf(field.Type))
		s.Description = field.Doc
	case field.Kind == core.KindString && field.Max > 0:
		s.MaxLength = &field.Max
	case field.Kind == core.KindArray && field.Max > 0:
		s.MaxItems = &field.Max
	}
	return s
}

// Components collects the schemas of named result types, for OpenAPI.
type Components struct {
	Schemas map[string]*jsonschema.Schema
	names   map[reflect.Type]string
}

// NewComponents returns an empty collection.
func NewComponents() *Components {
	return &Components{Schemas: map[string]*jsonschema.Schema{}, names: map[reflect.Type]string{}}
}

// Result describes a result type, adding the named types that it holds.
func (c *Components) Result(out reflect.Type) *jsonschema.Schema { return c.field(TypeField(out)) }

func (c *Components) field(field core.Field) *jsonschema.Schema {
	s := preciseSchema(field, c.field)
	if field.Kind == core.KindObject {
		s = c.object(field.Type)
		s.Description = field.Doc
	}
	zeroIsNull := field.Pointer || field.Kind == core.KindID || field.Kind == core.KindTime || field.Type == reflect.TypeFor[core.Text]()
	if zeroIsNull && !field.OmitZero && !field.Required {
		return orNull(s)
	}
	return s
}

func (c *Components) object(t reflect.Type) *jsonschema.Schema {
	describe := func() *jsonschema.Schema {
		return objectSchema(core.FieldsOf(t), c.field, func(field core.Field) bool { return !field.OmitZero })
	}
	if t.Name() == "" || strings.Contains(t.Name(), "[") {
		return describe()
	}
	name, known := c.names[t]
	if !known {
		name = t.Name()
		if _, taken := c.Schemas[name]; taken {
			name = path.Base(t.PkgPath()) + "." + name
		}
		c.names[t], c.Schemas[name] = name, nil // Reserved first, for the types inside it.
		c.Schemas[name] = describe()
		if t == reflect.TypeFor[core.Details]() {
			c.addClaimDetails(c.Schemas[name])
		}
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// addClaimDetails describes what the claims' refusals put in core.Details.More.
func (c *Components) addClaimDetails(details *jsonschema.Schema) {
	for _, field := range core.FieldsOf(reflect.TypeFor[claim.RefusalDetails]()) {
		s := c.field(field)
		if common, taken := details.Properties[field.Name]; taken {
			s = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{common, s}}
		} else {
			details.PropertyOrder = append(details.PropertyOrder, field.Name)
		}
		details.Properties[field.Name] = s
	}
}
