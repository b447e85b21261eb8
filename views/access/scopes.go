package access

import (
	"slices"
	"strings"

	"postmq/core"
	"postmq/views/ui"
)

// CustomPreset is the choice that takes the ticked scopes instead of a preset's.
const CustomPreset = "custom"

// Tools is the operations that scopes can unlock, in the catalogue's order.
type Tools []core.Spec

// ToolsOf keeps the operations that an agent can reach.
func ToolsOf(operations []core.Operation) (tools Tools) {
	for _, op := range operations {
		if d := op.Describe(); d.Route != "" {
			tools = append(tools, d.Spec)
		}
	}
	return tools
}

// unlockedBy names the operations that any of the scopes admits to.
func (t Tools) unlockedBy(scopes ...core.Scope) string {
	var names []string
	for _, tool := range t {
		if slices.ContainsFunc(scopes, tool.Access.Scopes.Has) {
			names = append(names, tool.Name)
		}
	}
	return strings.Join(names, ", ")
}

// hint names a scope and its operations. Most scopes are named after the first of them.
func (t Tools) hint(scope core.Scope) string {
	names := t.unlockedBy(scope)
	switch first, _, _ := strings.Cut(names, ","); first {
	case "":
		return string(scope)
	case string(scope):
		return names
	}
	return string(scope) + ": " + names
}

// lets falls back on the name of a scope that is no longer issued.
func lets(scope core.Scope) string {
	for _, info := range core.IssuableScopes {
		if info.Scope == scope {
			return info.Lets
		}
	}
	return string(scope)
}

// inBrief names the preset that the scopes amount to, or else lists or counts them.
func inBrief(scopes core.Scopes) string {
	for _, preset := range core.Presets {
		if slices.Equal(slices.Sorted(slices.Values(scopes)), slices.Sorted(slices.Values(preset.Scopes))) {
			return ui.Sentence(preset.Name)
		}
	}
	if len(scopes) > 2 {
		return ui.Count(len(scopes), "scope")
	}
	return strings.ReplaceAll(scopes.String(), " ", ", ")
}
