package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

// Printable spells out, as JSON would, each character that could steer a
// terminal, break a line or reorder the text around it.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		// The two joiners are part of ordinary words and emoji.
		case unicode.IsGraphic(r), r == '\u200c', r == '\u200d':
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return out.String()
}

// terminalWidth is 0 when the output goes to a pipe or a file.
func terminalWidth() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // It fails for anything but a terminal.
	return width
}

// printJSON prints the server's bytes. JSON may hold control characters from
// U+007F up unescaped, so a terminal gets the same value with those escaped.
func printJSON(body []byte) error {
	line := string(bytes.TrimSpace(body))
	if term.IsTerminal(int(os.Stdout.Fd())) {
		line = Printable(line)
	}
	_, err := fmt.Println(line)
	return err
}
