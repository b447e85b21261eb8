package journal

import (
	"cmp"
	"strings"

	"postmq/core"
)

// Prose is the text of a decision, a backlog item, a lesson or a rule.
type Prose struct {
	Title string `json:"title" db:"title" is:"required" max:"500"`
	Body  string `json:"body_markdown" db:"body_markdown" is:"verbatim,bytes" max:"262144"`
}

// Headline stands for Prose in a list.
type Headline struct {
	Title   string `json:"title" db:"title"`
	Excerpt string `json:"excerpt" db:"excerpt" doc:"The body's first 200 characters."`
}

// Rewording is a change to Prose. What is left out stays.
type Rewording struct {
	Title string  `json:"title" max:"500"`
	Body  *string `json:"body_markdown" is:"verbatim,bytes" max:"262144"`
}

func (w Rewording) of(old Prose) Prose {
	return Prose{Title: cmp.Or(w.Title, old.Title), Body: core.ValueOr(w.Body, old.Body)}
}

// setProse stores the text with the words that find it, among them those of more.
func (r *row) setProse(p Prose, more ...string) {
	r.set("title", p.Title)
	r.set("body_markdown", p.Body)
	vector := func(text string) string {
		return `to_tsvector('english', ` + r.params.Arg(indexWords(core.Redact(text))) + `)`
	}
	title, body := vector(p.Title), vector(strings.Join(append([]string{p.Body}, more...), "\n"))
	r.setSQL("title_words", title)
	r.setSQL("words", `setweight(`+title+`, 'A') || `+body)
}
