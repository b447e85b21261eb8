package ui

import (
	"bytes"
	"strings"
)

// The most that one text may ask of the Markdown parser.
const (
	maxRescanned  = 30_000_000
	maxTableCells = 50_000
	maxNesting    = 48
)

// tooIntricate reports, in one pass, whether parsing could take more than linear
// time to any extent that matters. Each inline mark can make the parser read its
// paragraph again, each row of a table is padded to the widest, and each line is
// offered to every open list and quote.
func tooIntricate(source []byte) bool {
	var rescanned, cells int
	var marks, length, columns, rows int
	for line := range bytes.Lines(source) {
		blank := len(bytes.Trim(line, " \t\r\n")) == 0
		if blank || startsItem(line) {
			rescanned, cells = rescanned+marks*length, cells+columns*rows
			marks, length, columns, rows = 0, 0, 0, 0
		}
		for _, c := range line {
			if strings.IndexByte("*_~`[](<", c) >= 0 {
				marks++
			}
		}
		length, rows, columns = length+len(line), rows+1, max(columns, bytes.Count(line, []byte("|")))
		if rescanned+marks*length > maxRescanned || cells+columns*rows > maxTableCells || nesting(line) > maxNesting {
			return true
		}
	}
	return false
}

// startsItem reports whether a line certainly ends the paragraph before it.
func startsItem(line []byte) bool {
	return len(line) > 2 && (line[0] == '-' || line[0] == '*') && line[1] == ' ' && line[2] > ' '
}

// nesting returns the column of the last marker of a list or a quote that starts a line.
func nesting(line []byte) (deepest int) {
	column := 0
	for i, c := range line {
		column++
		switch {
		case c == '\t':
			column += 3
		case strings.IndexByte(" \r0123456789", c) >= 0:
		case c == '>', strings.IndexByte("-+*.)", c) >= 0 && (i+1 == len(line) || line[i+1] <= ' '):
			deepest = column
		default:
			return deepest
		}
	}
	return deepest
}
