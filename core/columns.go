package core

import (
	"reflect"
	"strings"
)

// Columns lists the columns that T's db tags name, as "table.column", so that a
// record's fields are written once. With a prefix, each is renamed to fill the
// field of that name in a row that joins several records.
//
// A nested record takes columns named after it: the field "name" of a field
// "issuer" is the column issuer_name.
func Columns[T any](table, prefix string) string {
	return strings.Join(columnsOf(reflect.TypeFor[T](), table+".", prefix), ", ")
}

func columnsOf(record reflect.Type, source, prefix string) []string {
	var columns []string
	for field := range record.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("db"), ",")
		target := strings.TrimPrefix(prefix+"."+name, ".")
		switch {
		case field.Anonymous && name == "":
			columns = append(columns, columnsOf(field.Type, source, prefix)...)
		case name == "" || name == "-":
		case option == "nested":
			columns = append(columns, columnsOf(field.Type, source+name+"_", target)...)
		default:
			columns = append(columns, source+name+` AS "`+target+`"`)
		}
	}
	return columns
}
