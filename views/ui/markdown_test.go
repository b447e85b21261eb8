package ui

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func rendered(t testing.TB, text string) string {
	t.Helper()
	var html strings.Builder
	if err := Markdown(text).Render(t.Context(), &html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

var samples = map[string]string{
	"**bold** ~~old~~ `a<b`":                   "<strong>bold</strong> <del>old</del> <code>a&lt;b</code>",
	"<script>alert(1)</script>":                "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
	"a List<T> of <b>things</b>":               "a List&lt;T&gt; of &lt;b&gt;things&lt;/b&gt;",
	"[a](javascript:alert(1)) [b](/logout)":    "<p>a b</p>",
	"[a](java&#115;cript:x) <data:text/html,>": "<p>a data:text/html,</p>",
	"![chart](https://example.com/a.png)":      `<a href="https://example.com/a.png" rel="nofollow noreferrer">chart</a>`,
	"see https://example.com/?a=1&b=2":         `<a href="https://example.com/?a=1&amp;b=2" rel="nofollow noreferrer">https://example.com/?a=1&amp;b=2</a>`,
	"## a\n##### b\n# c":                       "<h3>a</h3>\n<h4>b</h4>\n<h3>c</h3>",
	"| a |\n|--:|\n| 1 |":                      `<td align="right">1</td>`,
}

func TestMarkdown(t *testing.T) {
	t.Parallel()
	for text, want := range samples {
		if got := rendered(t, text); !strings.Contains(got, want) {
			t.Errorf("%q: want %s in %s", text, want, got)
		}
	}
	long := strings.Repeat("- Use `go test` in **each** [package](https://example.com).\n", 4000)
	if strings.Contains(rendered(t, long), "<pre>") {
		t.Error("a long, ordinary list is not laid out")
	}
}

func filled(unit string) string { return strings.Repeat(unit, 256<<10/len(unit)) }

var costly = map[string]string{
	"quotes":     filled(">"),
	"lists":      filled("- "),
	"links":      filled("[a]("),
	"emphasis":   filled("*a_ "),
	"table":      strings.Repeat("a|", 1000) + "\n" + strings.Repeat("-|", 1000) + "\n" + strings.Repeat("a\n", 1000),
	"references": "[a]: https://example.com/" + strings.Repeat("a", 100_000) + "\n\n" + strings.Repeat("[a]\n\n", 1000),
}

func TestCostlyMarkdownIsShownAsWritten(t *testing.T) {
	t.Parallel()
	for name, text := range costly {
		if got := rendered(t, text); !strings.HasPrefix(got, `<div class="markdown"><pre>`) || len(got) > 6*len(text) {
			t.Errorf("%s: got %d bytes, starting %.60s", name, len(got), got)
		}
	}
}

// BenchmarkMarkdown renders 256 KiB that is as costly as it can be and still be parsed.
func BenchmarkMarkdown(b *testing.B) {
	for name, text := range map[string]string{
		"links":    filled(strings.Repeat("[a](", 36) + "\n\n"),
		"emphasis": strings.Repeat("*a_ ", 1900),
		"lists":    strings.Repeat("- ", 23) + "a" + filled("\n"),
		"quotes":   filled(strings.Repeat(">", 48) + "a\n\n"),
		"urls":     filled("www.a "),
		"lines":    filled("a\n"),
		"entities": filled("&#"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rendered(b, text)
			}
		})
	}
}

func FuzzMarkdown(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	allowed := strings.Fields("div p h3 h4 h5 h6 a em strong del code pre ul ol li blockquote hr br table thead tbody tr th td")
	tags, links := regexp.MustCompile(`</?([^\s>]*)`), regexp.MustCompile(`href="([^"]*)`)
	f.Fuzz(func(t *testing.T, text string) {
		html := rendered(t, text)
		for _, tag := range tags.FindAllStringSubmatch(html, -1) {
			if !slices.Contains(allowed, tag[1]) {
				t.Errorf("the tag %s in %s", tag[1], html)
			}
		}
		for _, link := range links.FindAllStringSubmatch(html, -1) {
			if !safeLink.MatchString(link[1]) {
				t.Errorf("a link to %s", link[1])
			}
		}
	})
}
