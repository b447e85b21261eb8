package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"postmq/core"
	"postmq/core/catalog"
	"postmq/handlers/cli/client"
)

// asSent reads JSON without judging or respelling what is inside it.
var asSent = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// readFlags turns what was typed into JSON. The server judges the values.
func readFlags(ctx context.Context, d core.Description, flags reflect.Value) (client.Fields, error) {
	fields := client.Fields{}
	for _, field := range core.FieldsOf(d.In) {
		var err error
		switch values := given(flags, field); {
		case values == nil && (field.Required || d.InPath(field.Name)):
			err = errors.New("is required")
		case values == nil:
		case field.Kind == core.KindArray:
			fields[field.Name], err = listValue(ctx, catalog.ItemOf(field), values)
		case len(slices.Compact(values)) > 1:
			err = errors.New("is given twice, with different values")
		case field.Kind == core.KindID && d.InPath(field.Name):
			// Any other word might be the name of another route.
			if err = new(core.ID).UnmarshalText([]byte(values[0])); err == nil {
				fields[field.Name], err = oneValue(ctx, field, values[0])
			}
		default:
			fields[field.Name], err = oneValue(ctx, field, values[0])
		}
		if err != nil {
			return nil, fmt.Errorf("--%s %w", CommandName(field.Name), err)
		}
	}
	return fields, nil
}

func isJSON(field core.Field) bool {
	return field.Kind == core.KindJSON || field.Kind == core.KindObject || field.Kind == core.KindMap
}

// isWord reports whether a value can hold no comma, as free text can.
func isWord(field core.Field) bool {
	return !isJSON(field) && (field.Enum != nil || field.Type != reflect.TypeFor[string]())
}

func oneValue(ctx context.Context, field core.Field, text string) (core.JSON, error) {
	switch trimmed := strings.TrimSpace(text); {
	case isJSON(field):
		return jsonValue(ctx, text)
	case field.Kind == core.KindInteger:
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("must be a whole number, not %s", core.Quote(text))
		}
		return strconv.AppendInt(nil, n, 10), nil
	case field.Kind == core.KindNumber, field.Kind == core.KindBoolean:
		if !core.JSON(trimmed).IsValid() {
			return nil, fmt.Errorf("must be a number such as 0.5, not %s", core.Quote(text))
		}
		return core.JSON(trimmed), nil
	}
	quoted, err := jsontext.AppendQuote(nil, text)
	if err != nil {
		return nil, errors.New("must be UTF-8 text")
	}
	return quoted, nil
}

// listValue joins items and JSON arrays of items. An empty value is an empty list.
func listValue(ctx context.Context, item core.Field, values []string) (core.JSON, error) {
	var items []core.JSON
	for _, text := range values {
		parts := []string{text}
		if isWord(item) && core.JSON(text).Kind() != '[' {
			parts = strings.Fields(strings.ReplaceAll(text, ",", " "))
		}
		for _, part := range parts {
			if part == "" {
				continue
			}
			value, err := core.JSON(part), error(nil)
			if value.Kind() != '[' || !value.IsValid(asSent) {
				if value, err = oneValue(ctx, item, part); err != nil {
					return nil, err
				}
			}
			var many []core.JSON
			if value.Kind() != '[' || json.Unmarshal(value, &many, asSent) != nil {
				many = []core.JSON{value}
			}
			items = append(items, many...)
		}
	}
	return core.Marshal(items)
}

// jsonValue reads JSON that is typed, in a file (@FILE) or on standard input (-).
func jsonValue(ctx context.Context, text string) (value core.JSON, err error) {
	value = core.JSON(text)
	if path, named := strings.CutPrefix(text, "@"); named || text == "-" {
		if value, err = readFile(ctx, path); err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
	}
	if len(bytes.TrimSpace(value)) == 0 {
		return nil, errors.New("is empty, and must be JSON")
	}
	if err := value.Compact(jsontext.AllowInvalidUTF8(false)); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(value[:min(len(value), int(syntax.ByteOffset))], []byte("\n")), syntax.Err)
		}
		return nil, fmt.Errorf(`must be one JSON value in UTF-8, such as '{"text": "Hello"}' or '"Hello"': %w`, err)
	}
	return value, nil
}

// readFile gives up on a signal, which does not interrupt a read.
func readFile(ctx context.Context, path string) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		file, err := os.Stdin, error(nil)
		if path != "-" {
			file, err = os.Open(path)
		}
		if err == nil {
			defer file.Close()
			content, err = client.ReadText(file, core.MaxRequestBytes)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
