package ui

import (
	"net/url"
	"slices"
	"strings"

	"postmq/core"
)

// Form is what a form shows: its values, and why it was refused, if it was.
type Form struct {
	// ID tells the fields of two forms on one page apart.
	ID      string
	Values  url.Values
	Refusal *core.Error
}

// Field describes one control.
type Field struct {
	Name, Label, Hint string
	// Type is an input's type. The default is text.
	Type         string
	Placeholder  string
	Autocomplete string
	Required     bool
	Autofocus    bool
	// Rows is a textarea's height.
	Rows int
	Mono bool
}

// Option is one choice of a select, a set of boxes or a row of tabs.
type Option struct {
	Value, Label, Hint string
}

// Has reports whether a value is among a field's.
func (f Form) Has(name, value string) bool { return slices.Contains(f.Values[name], value) }

// WithChosen adds a field's value to its options if they lack it, so that a select never swaps it for another.
func (f Form) WithChosen(name string, options []Option) []Option {
	value := f.Values.Get(name)
	if value == "" || slices.ContainsFunc(options, func(o Option) bool { return o.Value == value }) {
		return options
	}
	return append(options, Option{Value: value, Label: value})
}

func (f Form) id(name string) string { return "field-" + f.ID + name }

// faultyField returns the control that the refusal is about: scopes, for scopes[2].
func (f Form) faultyField() string {
	if f.Refusal == nil || f.Refusal.Details == nil {
		return ""
	}
	name, _, _ := strings.Cut(f.Refusal.Details.Field, "[")
	return name
}

// problem returns the refusal's message if it is about the field, worded with its label.
func (f Form) problem(field Field) string {
	if f.faultyField() != field.Name {
		return ""
	}
	if rest, ok := strings.CutPrefix(f.Refusal.Message, f.Refusal.Details.Field+" "); ok {
		return field.Label + " " + rest
	}
	return f.Refusal.Message
}

// value never puts a password back into a page.
func (f Form) value(field Field) string {
	if field.Type == "password" {
		return ""
	}
	return f.Values.Get(field.Name)
}
