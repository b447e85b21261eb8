package main

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"postmq/core"
	"postmq/core/catalog"
)

var (
	kindNames = map[core.Kind]string{
		core.KindString: "string", core.KindID: "id", core.KindTime: "time", core.KindInteger: "integer",
		core.KindNumber: "number", core.KindBoolean: "boolean", core.KindJSON: "any JSON",
	}
	maxUnits = map[core.Kind]string{core.KindString: "characters", core.KindArray: "items", core.KindMap: "entries", core.KindJSON: "bytes"}

	cellText = strings.NewReplacer("|", `\|`, "<", "&lt;", "$", `\$`, "*", `\*`)
)

// table lists a struct's fields. spec is the operation whose input it is, if any.
func (p *page) table(heading string, spec core.Spec, object reflect.Type) {
	if fields := core.FieldsOf(object); len(fields) > 0 {
		p.printf("\n| %s | Type | Notes |\n|---|---|---|\n", heading)
		p.rows("", spec, fields)
	}
}

func (p *page) rows(prefix string, spec core.Spec, fields []core.Field) {
	for _, field := range fields {
		p.printf("| `%s%s` | %s | %s |\n", prefix, field.Name, p.typeOf(field), notes(spec, field))
		if field.Kind == core.KindObject && field.Type.Name() == "" {
			p.rows(prefix+field.Name+".", spec, core.FieldsOf(field.Type))
		}
	}
}

func (p *page) typeOf(field core.Field) string {
	switch {
	case field.Kind == core.KindArray:
		return "array of " + p.typeOf(catalog.ItemOf(field))
	case field.Kind == core.KindMap:
		return "map of " + p.typeOf(catalog.ItemOf(field))
	case field.Kind != core.KindObject:
		return kindNames[field.Kind]
	case field.Type.Name() == "":
		return "object"
	}
	if !slices.Contains(p.types, field.Type) {
		p.types = append(p.types, field.Type)
	}
	name := p.typeName(field.Type)
	return fmt.Sprintf("[%s](#%s-object)", name, strings.ToLower(name))
}

// typeName puts its package before the second type of a name.
func (p *page) typeName(t reflect.Type) string {
	first := p.types[slices.IndexFunc(p.types, func(other reflect.Type) bool { return other.Name() == t.Name() })]
	return either(first == t, "", path.Base(t.PkgPath())+"_") + t.Name()
}

func notes(spec core.Spec, field core.Field) string {
	var said []string
	say := func(applies bool, sentence string) {
		if applies {
			said = append(said, sentence)
		}
	}
	say(spec.InPath(field.Name), "In the path.")
	say(field.Required && !spec.InPath(field.Name), "Required.")
	say(field.Header != "" && spec.Route != "", "Header `"+field.Header+"`.")
	say(field.Doc != "", cellText.Replace(field.Doc))
	say(field.Enum != nil, "One of "+codeList(field.Enum)+".")
	if field.Range != nil {
		say(true, "From "+number(field.Range[0])+" to "+number(field.Range[1])+".")
	}
	say(field.Max > 0, fmt.Sprintf("At most %d %s.", field.Max, either(field.InBytes, "bytes", maxUnits[field.Kind])))
	say(field.OmitZero, "May be absent.")
	return strings.Join(said, " ")
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
