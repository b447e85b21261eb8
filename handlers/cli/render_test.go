package cli

import (
	"reflect"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"postmq/core"
)

type sample struct {
	Name string `json:"name"`
	Rows []row  `json:"rows"`
}

type row struct {
	Text    string `json:"text"`
	OtherID string `json:"other_id"`
	Count   int    `json:"count"`
}

func TestNarrowTableKeepsWordsBeforeIDs(t *testing.T) {
	t.Parallel()
	body := core.JSON(`{"name":"x","rows":[{"text":"one","other_id":"0123456789","count":1},{"text":null,"count":22}]}`)
	want := "name  x\n\nTEXT  COUNT\none   1\n-     22\nShowing 2 of 3 columns; --json has them all.\n"
	if got := render(body, reflect.TypeFor[sample](), 20); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestNoTextAddsALineOrAControlCharacter(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + rapid.StringOf(rapid.RuneFrom([]rune("a\n\t\r\x1b\u009b\u202e"), unicode.C, unicode.Z).Filter(func(r rune) bool {
			return !unicode.Is(unicode.Cs, r)
		})).Draw(t, "text")
		body, err := core.Marshal(sample{text, []row{{Text: text}}})
		if err != nil {
			t.Fatal(err)
		}
		got := render(body, reflect.TypeFor[sample](), 80)
		steers := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl) }
		if strings.Count(got, "\n") != 4 || strings.ContainsFunc(got, steers) {
			t.Fatalf("got %q", got)
		}
	})
}
