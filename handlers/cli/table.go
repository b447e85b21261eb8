package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

const (
	gap     = 2
	maxCell = 48
)

// writeTable prints a row for each record. With a width, it cuts long cells and
// leaves out the columns that do not fit.
func writeTable(out *strings.Builder, rows []record, width int) {
	var names []string
	cells := map[string][]string{}
	for i, row := range rows {
		for _, e := range row.entries {
			if cells[e.name] == nil {
				names, cells[e.name] = append(names, e.name), slices.Repeat([]string{"-"}, 1+len(rows))
				cells[e.name][0] = strings.ToUpper(e.name)
			}
			if width > 0 && utf8.RuneCountInString(e.value) > maxCell {
				e.value = string([]rune(e.value)[:maxCell-1]) + "…"
			}
			cells[e.name][1+i] = e.value
		}
	}

	var shown []string
	room := width + gap
	for turn := range 3 {
		for i, name := range names {
			if turn != rank(i, name) {
				continue
			}
			need := 0
			for _, cell := range cells[name] {
				need = max(need, gap+utf8.RuneCountInString(cell))
			}
			if width == 0 || i == 0 || need <= room {
				shown, room = append(shown, name), room-need
			}
		}
	}

	out.WriteString("\n")
	columns := tabwriter.NewWriter(out, 0, 0, gap, ' ', 0)
	for i := range 1 + len(rows) {
		var line []string
		for _, name := range shown {
			line = append(line, cells[name][i])
		}
		fmt.Fprintln(columns, strings.Join(line, "\t"))
	}
	_ = columns.Flush() // A Builder takes any write.
	if len(shown) < len(names) {
		fmt.Fprintf(out, "Showing %d of %d columns; --json has them all.\n", len(shown), len(names))
	}
}

// rank orders columns by how much they tell a person: what the record is and
// how it stands, then its details, then other records' ids.
func rank(position int, name string) int {
	switch {
	case position == 0, name == "state", name == "status", name == "subject", name == "title", strings.HasSuffix(name, "name"):
		return 0
	case strings.HasSuffix(name, "_id"):
		return 2
	}
	return 1
}
