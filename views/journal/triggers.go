package journal

import (
	"net/url"
	"strings"

	"postmq/core/journal"
)

// dimension is one list of a rule's triggers, which a form holds one to a line.
type dimension struct {
	name, label, example string
	values               *journal.List[string]
}

func dimensions(t *journal.Triggers) []dimension {
	return []dimension{
		{"file_paths", "Paths", "", &t.FilePaths},
		{"operations", "Operations", "deploy", &t.Operations},
		{"languages", "Languages", "go", &t.Languages},
		{"code_patterns", "Code patterns", "raw-sql", &t.CodePatterns},
		{"project_attributes", "Project attributes", "public-api", &t.ProjectAttributes},
	}
}

func triggerFields() (names []string) {
	for _, d := range dimensions(&journal.Triggers{}) {
		names = append(names, d.name)
	}
	return names
}

// TriggersIn reads a form's triggers.
func TriggersIn(form url.Values) (t journal.Triggers) {
	for _, d := range dimensions(&t) {
		for line := range strings.Lines(form.Get(d.name)) {
			if line = strings.TrimSpace(line); line != "" {
				*d.values = append(*d.values, line)
			}
		}
	}
	return t
}

// RuleValues fills the form of a rule.
func RuleValues(prose journal.Prose, t journal.Triggers) url.Values {
	form := url.Values{"title": {prose.Title}, "body_markdown": {prose.Body}}
	for _, d := range dimensions(&t) {
		form.Set(d.name, strings.Join(*d.values, "\n"))
	}
	return form
}

func summarise(t journal.Triggers) string {
	var parts []string
	for _, d := range dimensions(&t) {
		if values := *d.values; len(values) > 3 {
			parts = append(parts, strings.Join(values[:3], ", ")+", …")
		} else if len(values) > 0 {
			parts = append(parts, strings.Join(values, ", "))
		}
	}
	if parts == nil {
		return "All work"
	}
	return strings.Join(parts, " · ")
}
