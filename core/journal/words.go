package journal

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"postmq/core"
)

// PostgreSQL's parser keeps a path as one word, and in the C locale folds only
// ASCII. So text is split and folded here, and PostgreSQL stems, indexes and ranks.

// dotless lets the Turkish İ, I, i and ı find one another.
var dotless = strings.NewReplacer("i\u0307", "i", "ı", "i")

func fold(text string) string { return dotless.Replace(norm.NFKC.String(core.Fold(text))) }

// joiners tie words into an identifier or a path.
const joiners = `_./\:`

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

// unspaced reports whether r is of a script that puts no spaces between words.
func unspaced(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// chains splits text into runs of words that are tied by any of ties. In an
// unspaced script each character is a word, tied to the next.
func chains(text, ties string) (all [][]string) {
	var chain []string
	text = norm.NFKC.String(text) + " "
	start, single := -1, false
	for i, r := range text {
		letter, alone := inWord(r), unspaced(r)
		if start >= 0 && (!letter || alone || single) {
			chain, start = append(chain, text[start:i]), -1
		}
		if chain != nil && (letter && alone != single || !letter && !strings.ContainsRune(ties, r)) {
			all, chain = append(all, chain), nil
		}
		if letter && start < 0 {
			start, single = i, alone
		}
	}
	return all
}

// humps splits parseHTTPConfig into parse, HTTP and Config.
func humps(word string) (parts []string) {
	runes, start := []rune(word), 0
	for i := 1; i < len(runes); i++ {
		lowerFollows := i+1 < len(runes) && unicode.IsLower(runes[i+1])
		if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || lowerFollows) {
			parts, start = append(parts, string(runes[start:i])), i
		}
	}
	return append(parts, string(runes[start:]))
}

func partsOf(chain []string) (parts []string) {
	for _, word := range chain {
		parts = append(parts, humps(word)...)
	}
	return parts
}

// pairs joins each word to the next. A path is found by its pairs, so any stretch
// of it matches, and the same words lying apart do not.
func pairs(words []string) (joined []string) {
	for i := 1; i < len(words); i++ {
		joined = append(joined, words[i-1]+words[i])
	}
	return joined
}

const (
	// maxRepeats is as often as a word counts toward rank.
	maxRepeats = 8
	// indexBudget keeps a record's words under PostgreSQL's 1 MiB for a tsvector,
	// in which each takes up to wordOverhead bytes beyond its own.
	indexBudget  = 900 << 10
	wordOverhead = 5
)

// indexWords returns the words that find a text, separated by spaces. Those that
// it has as written come first, so that the budget cuts only parts and pairs.
func indexWords(text string) string {
	var written, derived []string
	for _, chain := range chains(text, joiners+"-") {
		parts := partsOf(chain)
		written, derived = append(written, chain...), append(derived, pairs(chain)...)
		if len(parts) > len(chain) {
			derived = append(append(derived, parts...), pairs(parts)...)
		}
	}
	var out strings.Builder
	seen, spent := map[string]int{}, 0
	for _, word := range append(written, derived...) {
		word = fold(word)
		if seen[word]++; seen[word] > maxRepeats {
			continue
		}
		if spent += len(word) + wordOverhead; spent > indexBudget {
			break
		}
		out.WriteString(word + " ")
	}
	return out.String()
}

// searchWords returns two sets of words. A record matches a search if it has all of
// either: those as written, or those with each identifier split at its capitals.
func searchWords(search string) (written, split string) {
	for _, chain := range chains(search, joiners) {
		written, split = written+chainWords(chain), split+chainWords(partsOf(chain))
	}
	return written, split
}

func chainWords(chain []string) string {
	if len(chain) > 1 {
		chain = pairs(chain)
	}
	var words strings.Builder
	for _, word := range chain {
		words.WriteString(fold(word) + " ")
	}
	return words.String()
}
