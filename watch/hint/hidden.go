package hint

import (
	"unicode"

	"sidecar/memory/plain"
)

// hidesText reports whether a line's invisible characters could do harm: they split a word, reorder
// text or move a cursor, or are enough to carry a message. Text that is pasted from mail and the web
// is full of others, which pad its spaces and hide nothing.
func hidesText(line string) bool {
	const shortestMessage, longestFlag, blackFlag = 4, 7, '\U0001f3f4'
	before, visible := ' ', ' '
	run := 0 // invisible characters since the last visible one
	for _, r := range line + " " {
		isHidden := r != '\t' && plain.Hides(before, r)
		before = r
		switch {
		case isHidden && steers(r):
			return true
		case isHidden:
			run++
			continue
		case visible == blackFlag && run <= longestFlag:
		case run >= shortestMessage, run > 0 && isInWord(visible) && isInWord(r):
			return true
		}
		visible, run = r, 0
	}
	return false
}

// steers reports whether a character is a terminal's control, or overrides the direction of what follows.
func steers(r rune) bool {
	return unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// isInWord leaves out the scripts that have no spaces, in which a break of no width belongs between words.
func isInWord(r rune) bool {
	return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Digit)
}
