package lines

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
)

// longestPattern is in bytes. Matching costs the text's length times the pattern's.
const longestPattern = 4 << 10

// Pattern is what a search looks for in each line.
type Pattern struct {
	Text       string // in Go's syntax, unless it is Fixed
	Fixed      bool
	IgnoreCase bool
	WholeWords bool
}

// Matcher is a compiled pattern.
type Matcher struct {
	*regexp.Regexp
	prefix     string // with which every match begins; in lower case if that is ignored
	ignoreCase bool
}

// Compile checks a pattern.
func (p Pattern) Compile() (Matcher, error) {
	expression := p.Text
	if p.Fixed {
		expression = regexp.QuoteMeta(expression)
	}
	if len(p.Text) > longestPattern {
		return Matcher{}, fmt.Errorf("a pattern may have %d bytes, and this one has %d", longestPattern, len(p.Text))
	}
	bare, err := regexp.Compile(expression)
	if err != nil {
		return Matcher{}, err
	}
	m := Matcher{ignoreCase: p.IgnoreCase}
	m.prefix, _ = bare.LiteralPrefix()
	if p.WholeWords {
		expression = `(?:^|[^\pL\pN_])(?:` + expression + `)(?:$|[^\pL\pN_])`
	}
	if p.IgnoreCase {
		expression, m.prefix = "(?i)"+expression, fold(m.prefix)
	}
	m.Regexp, err = regexp.Compile(expression)
	return m, err
}

// fold gives the letters that a regular expression takes for the same, but for their case, one form.
func fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }

// mayMatch is many times quicker than the expression.
func (m Matcher) mayMatch(text string) bool {
	if m.ignoreCase && m.prefix != "" {
		text = fold(text)
	}
	return strings.Contains(text, m.prefix)
}

// lines yields those of a text that match, with their numbers.
func (m Matcher) lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if !m.mayMatch(text) {
			return
		}
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimSuffix(line, "\n")
			if m.mayMatch(line) && m.MatchString(line) && !yield(number, line) {
				return
			}
		}
	}
}
