package human

import "strings"

type agentMark struct{ mark, name string }

// Browsers also name those that they descend from, so the most particular come first.
var (
	browserMarks = []agentMark{
		{"Edg", "Edge"}, {"OPR/", "Opera"}, {"Firefox/", "Firefox"}, {"FxiOS/", "Firefox"},
		{"Chrome/", "Chrome"}, {"CriOS/", "Chrome"}, {"Safari/", "Safari"},
	}
	systemMarks = []agentMark{
		{"iPhone", "iPhone"}, {"iPad", "iPad"}, {"Android", "Android"}, {"CrOS", "ChromeOS"},
		{"Windows", "Windows"}, {"Macintosh", "macOS"}, {"Linux", "Linux"},
	}
)

// deviceOf describes a User-Agent just well enough for a person to recognise their own.
func deviceOf(userAgent string) string {
	first := func(marks []agentMark, otherwise string) string {
		for _, m := range marks {
			if strings.Contains(userAgent, m.mark) {
				return m.name
			}
		}
		return otherwise
	}
	return first(browserMarks, "Unknown browser") + " on " + first(systemMarks, "an unknown system")
}
