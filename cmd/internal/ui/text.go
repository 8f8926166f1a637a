package ui

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"sidecar/memory/plain"

	"github.com/dustin/go-humanize"
)

// Escape makes users' text safe to print on one line of a terminal.
func Escape[T ~string](text T) string {
	if !strings.ContainsFunc(string(text), func(r rune) bool { return r < ' ' || r > '~' }) {
		return string(text)
	}
	var out strings.Builder
	before := ' '
	for s := string(text); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case plain.Hides(before, r):
			quoted := fmt.Sprintf("%+q", r)
			out.WriteString(quoted[1 : len(quoted)-1])
		default:
			out.WriteString(s[:size])
		}
		s, before = s[size:], r
	}
	return out.String()
}

// EscapeKeepingTabs is [Escape] for a line of a file's content.
func EscapeKeepingTabs(line string) string {
	cells := strings.Split(line, "\t")
	for i := range cells {
		cells[i] = Escape(cells[i])
	}
	return strings.Join(cells, "\t")
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_@%+:,./-]+$`) })

// Quote returns a word as it must be typed into a shell.
func Quote(word string) string {
	switch {
	case plainWord().MatchString(word):
		return word
	case Escape(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted := []byte("$'")
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + "'"
}

// Count returns a number with its noun, as in "1 pin" and "1,482 receipts".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
