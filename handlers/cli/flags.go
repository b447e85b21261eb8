package cli

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"postmq/core"
	"postmq/core/catalog"
)

// typed is each value that was given for a field, exactly as it was typed.
type typed struct{ values []string }

// Decode implements kong.MapperValue.
func (t *typed) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("a")
	t.values = append(t.values, token.String())
	return err
}

// newFlags returns a struct for kong with a flag for each input field. A field
// of the path is also an argument. The environment sets none of them, since a
// stray POSTMQ_TO or POSTMQ_IDEMPOTENCY_KEY would silently change every call.
func newFlags(d core.Description) reflect.Value {
	var members []reflect.StructField
	for _, field := range core.FieldsOf(d.In) {
		name, kind := CommandName(field.Name), reflect.TypeFor[typed]()
		tag := fmt.Sprintf(`name:%q env:"-" help:%q`, name, literal(fieldHelp(field)))
		if d.InPath(field.Name) {
			help := strings.TrimSpace(literal(field.Doc) + " Required, here or as --" + name + ".")
			members = append(members, reflect.StructField{
				Name: argPrefix + field.Name, Type: kind, Tag: reflect.StructTag(fmt.Sprintf(`arg:"" optional:"" name:%q help:%q`, name, help)),
			})
			tag += ` hidden:""`
		}
		if name != field.Name {
			tag += fmt.Sprintf(` aliases:%q`, field.Name)
		}
		if field.Kind == core.KindBoolean {
			kind = reflect.TypeFor[*bool]()
		} else {
			tag += fmt.Sprintf(` placeholder:%q`, placeholder(field))
		}
		members = append(members, reflect.StructField{Name: flagPrefix + field.Name, Type: kind, Tag: reflect.StructTag(tag)})
	}
	return reflect.New(reflect.StructOf(members)).Elem()
}

const argPrefix, flagPrefix = "Arg_", "Flag_"

// given returns what was typed for a field, as an argument or by flag.
func given(flags reflect.Value, field core.Field) (values []string) {
	for _, prefix := range []string{argPrefix, flagPrefix} {
		member := flags.FieldByName(prefix + field.Name)
		if !member.IsValid() || member.IsZero() {
			continue
		}
		switch value := member.Interface().(type) {
		case typed:
			values = append(values, value.values...)
		case *bool:
			values = append(values, fmt.Sprint(*value))
		}
	}
	return values
}

func placeholder(field core.Field) string {
	switch field.Kind {
	case core.KindString:
		return "TEXT"
	case core.KindID:
		return "ID"
	case core.KindTime:
		return "TIME"
	case core.KindInteger, core.KindNumber:
		return "N"
	case core.KindArray:
		return placeholder(catalog.ItemOf(field))
	}
	return "JSON"
}

func fieldHelp(field core.Field) string {
	help := []string{field.Doc}
	if field.Required {
		help = []string{"Required.", field.Doc}
	}
	item := field
	if field.Kind == core.KindArray {
		item = catalog.ItemOf(field)
	}
	if item.Enum != nil {
		help = append(help, "One of: "+strings.Join(item.Enum, ", ")+".")
	}
	if item.Range != nil {
		help = append(help, fmt.Sprintf("From %.0f to %.0f.", item.Range[0], item.Range[1]))
	}
	if item.Kind == core.KindObject {
		var names []string
		for _, member := range core.FieldsOf(item.Type) {
			names = append(names, member.Name)
		}
		help = append(help, "An object of "+strings.Join(names, ", ")+".")
	}
	if isJSON(item) {
		help = append(help, "@FILE reads a file, and - standard input.")
	}
	switch {
	case field.Kind != core.KindArray:
	case isWord(item):
		help = append(help, "Repeat the flag, or use commas.")
	default:
		help = append(help, "Repeat the flag, or give a JSON array.")
	}
	return strings.TrimSpace(strings.Join(help, " "))
}

// literal keeps kong from reading a variable in a help text.
func literal(help string) string { return strings.ReplaceAll(help, "$", "$$") }
