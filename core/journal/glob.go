package journal

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// glob is a pattern's alternatives, each split into segments.
type glob [][]string

const maxAlternatives = 32

var (
	errGlob         = errors.New("is not a valid glob: check its [ ] and { }")
	errAlternatives = errors.New("has more than 32 alternatives in { }; list them as separate globs")
)

// parseGlob reads *, ?, [a-z], {a,b} and **. As in .gitignore, a pattern with no
// slash before its end matches at any depth, and one that ends in a slash matches
// all that is below.
func parseGlob(pattern string) (glob, error) {
	alternatives, err := expand(strings.NewReplacer(`\`, "/", "[!", "[^").Replace(pattern))
	if err != nil {
		return nil, err
	}
	g := make(glob, len(alternatives))
	for i, alternative := range alternatives {
		segments := segmentsOf(alternative)
		for _, segment := range segments {
			if _, err := path.Match(segment, ""); err != nil {
				return nil, errGlob
			}
		}
		if !strings.Contains(strings.TrimSuffix(alternative, "/"), "/") {
			segments = slices.Insert(segments, 0, "**")
		}
		if strings.HasSuffix(alternative, "/") {
			segments = append(segments, "**")
		}
		g[i] = segments
	}
	return g, nil
}

// expand spells out each choice in braces, which do not nest.
func expand(pattern string) ([]string, error) {
	all := []string{""}
	for pattern != "" {
		literal, rest, opened := strings.Cut(pattern, "{")
		choices, rest, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(literal, "}") || strings.Contains(choices, "{") {
			return nil, errGlob
		}
		if len(all)*(strings.Count(choices, ",")+1) > maxAlternatives {
			return nil, errAlternatives
		}
		var longer []string
		for _, start := range all {
			for choice := range strings.SplitSeq(choices, ",") {
				longer = append(longer, start+literal+strings.TrimSpace(choice))
			}
		}
		all, pattern = longer, rest
	}
	return all, nil
}

func segmentsOf(name string) []string {
	return slices.DeleteFunc(strings.Split(name, "/"), func(segment string) bool { return segment == "" || segment == "." })
}

// filePath is a path that an agent is about to touch.
type filePath struct {
	segments []string
	// absolute means that the repository's root could be any of its directories.
	absolute bool
}

func parsePath(name string) filePath {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return filePath{segmentsOf(name), path.IsAbs(name) || strings.Index(name, ":/") == 1}
}

func (g glob) matches(p filePath) bool {
	return slices.ContainsFunc(g, func(pattern []string) bool { return matchSegments(pattern, p) })
}

// matchSegments only ever returns to the latest **, so its time is at worst the
// product of the two lengths.
func matchSegments(pattern []string, p filePath) bool {
	at, name := 0, 0
	retryAt, retryName, canRetry := 0, 0, p.absolute
	for name < len(p.segments) {
		switch {
		case at < len(pattern) && pattern[at] == "**":
			at++
			retryAt, retryName, canRetry = at, name, true
		case at < len(pattern) && matchSegment(pattern[at], p.segments[name]):
			at, name = at+1, name+1
		case canRetry:
			retryName++
			at, name = retryAt, retryName
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[at:], func(segment string) bool { return segment != "**" })
}

// matchSegment also takes a segment literally, for directories with names like [id].
func matchSegment(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // parseGlob has refused a malformed one.
	return matched || pattern == name
}
