package queue

import (
	_ "embed"
	"sync"

	"github.com/go-json-experiment/json"
)

const (
	freeform       = "freeform"
	builtinVersion = 1
)

//go:embed template_builtin.json
var builtinJSON []byte

// builtins are the templates that every workspace has, by name. They allow
// fields beyond their own, so that agents can add what they need.
var builtins = sync.OnceValue(func() map[string]*compiledTemplate {
	var templates []Template
	if err := json.Unmarshal(builtinJSON, &templates, json.RejectUnknownMembers(true)); err != nil {
		panic(err) // The file is part of the program.
	}
	byName := map[string]*compiledTemplate{}
	for _, template := range templates {
		template.Version, template.BuiltIn = builtinVersion, true
		compiled, err := compile(template)
		if err != nil {
			panic(err)
		}
		byName[template.Name] = compiled
	}
	byName[freeform].schema = nil
	return byName
})
