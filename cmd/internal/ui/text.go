package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// invisible reports whether a character could move the cursor, or hide or reorder text.
// The joiners are spared: emoji and several scripts need them.
func invisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && r != '\u200c' && r != '\u200d'
}

// Escape makes users' text safe to print on one line of a terminal.
func Escape[T ~string](text T) string {
	var out strings.Builder
	for s := string(text); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case invisible(r):
			quoted := fmt.Sprintf("%+q", r)
			out.WriteString(quoted[1 : len(quoted)-1])
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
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

// Invocation is how this sidecar was started, so that the commands it suggests can be pasted.
type Invocation struct {
	Program string
	Flags   []string // that a suggested command needs too
	AsRoot  []string // the subcommands that need sudo
}

// Command returns the command line for a subcommand and its arguments, which may end in flags.
func (in Invocation) Command(args ...string) string {
	words := append(append([]string{in.Program}, args...), in.Flags...)
	if len(args) > 0 && slices.Contains(in.AsRoot, args[0]) {
		words = append([]string{"sudo"}, words...)
	}
	for i := range words {
		words[i] = Quote(words[i])
	}
	return strings.Join(words, " ")
}

// On returns the command line for a subcommand and its flags, applied to a name.
func (in Invocation) On(name string, command string, flags ...string) string {
	if strings.HasPrefix(name, "-") {
		return in.Command(append([]string{command}, flags...)...) + " -- " + Quote(name)
	}
	return in.Command(append([]string{command, name}, flags...)...)
}
