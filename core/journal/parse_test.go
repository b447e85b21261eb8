package journal

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var pullRequests = map[string]PullRequest{
	"https://github.com/o/r/pull/12":                         {Provider: "github", Repository: "o/r", Number: 12},
	"HTTPS://git.example.com/o/pull/pull/3/files?w=1#top":    {Provider: "github", Repository: "o/pull", Number: 3},
	"https://me@dev.azure.com/o/My%20P/_git/r/pullrequest/4": {Provider: "azure_devops", Repository: "o/My P/r", Number: 4},
	"http://tfs:8080/tfs/c/p/_git/r/pullRequest/5/":          {Provider: "azure_devops", Repository: "tfs/c/p/r", Number: 5},
	"https://gitlab.com/g/s/r/-/merge_requests/6":            {Provider: "gitlab", Repository: "g/s/r", Number: 6},
	"https://github.com/o/r/pull/99999999999":                {Provider: "other"},
	"https://github.com/o/r/issues/1":                        {Provider: "other"},
	"https://github.com/o%00/%ff/pull/1":                     {Provider: "github", Repository: "o\uFFFD/\uFFFD", Number: 1},
	"javascript://github.com/o/r/pull/1":                     {},
	"https://me:secret@github.com/o/r/pull/1":                {},
	"github.com/o/r/pull/1":                                  {},
}

func TestPullRequestShapes(t *testing.T) {
	t.Parallel()
	for link, want := range pullRequests {
		want.URL = link
		if got, err := (PullRequest{URL: link}).completed("url"); got != want || (err != nil) != (want.Provider == "") {
			t.Errorf("%s gave %+v, %v", link, got, err)
		}
	}
}

// FuzzPullRequest checks that whatever is accepted is a web link that can be stored.
func FuzzPullRequest(f *testing.F) {
	for link := range pullRequests {
		f.Add(link)
	}
	f.Fuzz(func(t *testing.T, link string) {
		pr, err := PullRequest{URL: link}.completed("url")
		if err != nil {
			return
		}
		storable := utf8.ValidString(pr.Repository) && !strings.Contains(pr.Repository, "\x00")
		if !storable || !strings.EqualFold(link[:4], "http") || (pr.Number > 0) == (pr.Provider == "other") {
			t.Fatalf("%q gave %+v", link, pr)
		}
	})
}

var globs = []struct {
	pattern, name string
	want          bool
}{
	{"*.go", "core/queue/nack.go", true},
	{"core/*.go", "core/queue/nack.go", false},
	{"core/**/*.go", "core/id.go", true},
	{"core/**/*.go", `.\core\queue\nack.go`, true},
	{"core/**", "web/core/id.go", false},
	{"core/**", "/home/me/src/core/id.go", true},
	{"core/**", `C:\src\core\id.go`, true},
	{"core/**", "core/../web/id.go", false},
	{"/go.mod", "bench/go.mod", false},
	{"testdata/", "a/testdata/b/c", true},
	{"*.{ts, tsx}", "a/b.tsx", true},
	{"v[!0-9]?", "vx1", true},
	{"app/[id]/*", "app/[id]/page.tsx", true},
	{strings.Repeat("**/a/", 100) + "b", strings.Repeat("a/", 400), false},
}

func TestGlobs(t *testing.T) {
	t.Parallel()
	for _, c := range globs {
		if g, err := parseGlob(c.pattern); err != nil || g.matches(parsePath(c.name)) != c.want {
			t.Errorf("%q on %q: want %t, error %v", c.pattern, c.name, c.want, err)
		}
	}
	for _, pattern := range []string{"[a", "a/*[", "{a,b", "a}", "{a,{b}}", strings.Repeat("{a,b}", 6)} {
		if _, err := parseGlob(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

// matchSlowly tries every way that ** could match.
func matchSlowly(pattern, name []string) bool {
	switch {
	case len(pattern) == 0:
		return len(name) == 0
	case pattern[0] == "**":
		return matchSlowly(pattern[1:], name) || len(name) > 0 && matchSlowly(pattern, name[1:])
	}
	return len(name) > 0 && matchSegment(pattern[0], name[0]) && matchSlowly(pattern[1:], name[1:])
}

func FuzzGlob(f *testing.F) {
	for _, c := range globs {
		f.Add(c.pattern, c.name)
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		g, err := parseGlob(pattern)
		p := parsePath(name)
		if got := g.matches(p); err == nil && len(p.segments) < 8 && len(pattern) < 40 {
			want := slices.ContainsFunc(g, func(segments []string) bool {
				return matchSlowly(segments, p.segments) || p.absolute && matchSlowly(append([]string{"**"}, segments...), p.segments)
			})
			if got != want {
				t.Fatalf("%q on %q gave %t", pattern, name, got)
			}
		}
	})
}

// FuzzWords checks that a text has every word that a search for it needs.
func FuzzWords(f *testing.F) {
	for _, text := range []string{"core/queue/nack.go", "parseHTTPConfig a-b_c", "東京-都.go", "İß e\u0301"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		indexed := strings.Fields(indexWords(text))
		written, split := searchWords(text)
		for word := range strings.FieldsSeq(written + split) {
			if !slices.Contains(indexed, word) {
				t.Fatalf("%q is not found by %q, only by %q", text, word, indexed)
			}
		}
	})
}
