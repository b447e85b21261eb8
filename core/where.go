package core

import (
	"strconv"
	"strings"
)

// Where builds the conditions of a list from the filters that were given.
// Leaving out the others, rather than making each optional in the SQL, lets
// PostgreSQL pick the index that fits. Values only ever travel as parameters.
type Where struct {
	conditions []string
	Args       []any
}

// Arg adds a parameter and returns its placeholder.
func (w *Where) Arg(value any) string {
	w.Args = append(w.Args, value)
	return "$" + strconv.Itoa(len(w.Args))
}

// And adds a condition, in which each ? stands for the next value.
func (w *Where) And(condition string, values ...any) {
	for _, value := range values {
		condition = strings.Replace(condition, "?", w.Arg(value), 1)
	}
	w.conditions = append(w.conditions, condition)
}

// AndIf adds a condition only when its filter was given.
func (w *Where) AndIf(given bool, condition string, values ...any) {
	if given {
		w.And(condition, values...)
	}
}

// SQL returns the conditions, joined.
func (w *Where) SQL() string { return strings.Join(w.conditions, " AND ") }
