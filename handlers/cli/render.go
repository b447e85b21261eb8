package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"postmq/core"
)

// entry is one value of a record, under a dotted name. Both are printable.
type entry struct{ name, value string }

// record is a JSON object, flattened. Values that are null or empty are left out.
type record struct {
	entries []entry
	lists   []list
	// whole says that it holds a caller's JSON, which a table would cut.
	whole bool
}

type list struct {
	name  string
	items []record
}

// render lays out a result of the type out for a person. A width of 0 has no limit.
func render(body core.JSON, out reflect.Type, width int) string {
	var result record
	result.add("", body, out, true)
	var text strings.Builder
	result.write(&text, width)
	return cmp.Or(strings.TrimLeft(text.String(), "\n"), "Done.\n")
}

// add takes in a value, whose type t is nil where this program does not know it.
func (r *record) add(name string, value core.JSON, t reflect.Type, top bool) {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[core.JSON]():
		r.entries, r.whole = append(r.entries, entry{name, Printable(string(value))}), true
	case value.Kind() == '{':
		dec := jsontext.NewDecoder(bytes.NewReader(value), asSent)
		for _, err := dec.ReadToken(); err == nil && dec.PeekKind() == '"'; {
			key, _ := dec.ReadToken() // The whole answer has been checked.
			member := key.String()
			var inner core.JSON
			inner, err = dec.ReadValue()
			r.add(strings.TrimPrefix(name+"."+Printable(member), "."), inner, memberType(t, member), name == "" && top)
		}
	case value.Kind() == '[':
		r.addList(name, value, memberType(t, ""), top)
	case value.Kind() != 'n' && string(value) != `""`:
		r.entries = append(r.entries, entry{name, scalar(value)})
	}
}

func (r *record) addList(name string, array core.JSON, item reflect.Type, top bool) {
	var values []core.JSON
	_ = json.Unmarshal(array, &values, asSent) // The whole answer has been checked.
	l := list{name: name}
	var words []string
	for _, value := range values {
		if value.Kind() != '{' {
			words = append(words, scalar(value))
			continue
		}
		var one record
		one.add("", value, item, false)
		l.items = append(l.items, one)
	}
	switch {
	case words != nil:
		r.entries = append(r.entries, entry{name, strings.Join(words, ", ")})
	case l.items != nil, top && item != nil && item.Kind() == reflect.Struct:
		r.lists = append(r.lists, l)
	}
}

func memberType(t reflect.Type, name string) reflect.Type {
	switch {
	case t == nil:
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		return t.Elem()
	case t.Kind() == reflect.Struct:
		fields := core.FieldsOf(t)
		if i := slices.IndexFunc(fields, func(f core.Field) bool { return f.Name == name }); i >= 0 {
			return fields[i].Type
		}
	}
	return nil
}

func scalar(value core.JSON) string {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		value = text
	}
	return Printable(string(value))
}

func (r record) write(out *strings.Builder, width int) {
	if r.entries != nil {
		out.WriteString("\n")
	}
	columns := tabwriter.NewWriter(out, 0, 0, gap, ' ', 0)
	for _, e := range r.entries {
		fmt.Fprintf(columns, "%s\t%s\n", e.name, e.value)
	}
	_ = columns.Flush() // A Builder takes any write.

	for _, l := range r.lists {
		switch {
		case l.items == nil:
			fmt.Fprintf(out, "\nNo %s.\n", strings.ReplaceAll(l.name, "_", " "))
		case slices.ContainsFunc(l.items, func(item record) bool { return item.whole || item.lists != nil }):
			for _, item := range l.items {
				item.write(out, width)
			}
		default:
			writeTable(out, l.items, width)
		}
	}
}
