package room

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// DefaultBudget is the size of a block, in tokens, when nothing else is asked for.
const DefaultBudget = 5000

const unitsPerToken = 4

// Tokens estimates what text costs a model: one token for every four UTF-16 units, rounded up.
func Tokens(text string) int {
	return (length(text) + unitsPerToken - 1) / unitsPerToken
}

func length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// clip returns as many whole characters from the start of text as fit in so many UTF-16 units.
func clip(text string, units int) string {
	for i, r := range text {
		if utf16.RuneLen(r) > units {
			return text[:i]
		}
		units -= utf16.RuneLen(r)
	}
	return text
}

// Clean makes text fit to be part of one line. Control characters and Unicode's line and paragraph separators are
// dropped, a tab becomes a space, and bytes that are not UTF-8 become U+FFFD.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsControl(r) || isLineBreak(r):
			return -1
		}
		return r
	}, text)
}

// PositiveSetting reads a numeric environment variable: decimal digits with no sign and no leading zero, and
// perhaps white space around them. A number too large for an int counts as the largest.
func PositiveSetting(text string) (int, bool) {
	text = trim(text)
	if !isDigits(text) || text[0] == '0' {
		return 0, false
	}
	n, _ := strconv.Atoi(text) // the only error left is the range, for which Atoi gives the largest int
	return n, true
}
