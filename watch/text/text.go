// Package text compares versions of a note by their lines and their words.
// Time and memory grow in line with the text. A whole content may be in UTF-16, if it has a BOM.
package text

import (
	"bytes"
	"hash/maphash"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"sidecar/memory/pin"
	"sidecar/memory/plain"
)

// Line stands for a line's text, less the space round it. It holds within one process.
type Line uint64

var seed = maphash.MakeSeed()

// LineOf returns what stands for a line.
func LineOf(text []byte) Line { return Line(maphash.Bytes(seed, bytes.TrimSpace(text))) }

// NonBlank yields the lines that are not blank, less the space round them.
func NonBlank(content []byte) iter.Seq[[]byte] {
	_, content = plain.CutBOM(plain.UTF8(content))
	return func(yield func([]byte) bool) {
		for long := range bytes.Lines(content) {
			for more := true; more; {
				var line []byte
				line, long, more = bytes.Cut(long, []byte("\r"))
				line = bytes.TrimSpace(line)
				if len(line) > 0 && !yield(line) {
					return
				}
			}
		}
	}
}

// IsBinary reports whether content has a NUL, is broken UTF-16, or starts with more control characters than any text has.
func IsBinary(content []byte) bool {
	const sample = 8 << 10
	content = plain.UTF8(content)
	start, controls := content[:min(len(content), sample)], 0
	for _, b := range start {
		controls += int(strayControl[b])
	}
	return controls > 8+len(start)/16 || bytes.IndexByte(content, 0) >= 0 || plain.IsUTF16(content)
}

// strayControl is 1 for each control character that text seldom has. A table is twice as fast as comparing.
var strayControl = func() (table [256]uint8) {
	for b := range byte(' ') {
		if !strings.ContainsRune("\t\n\v\f\r\x1b", rune(b)) {
			table[b] = 1
		}
	}
	return table
}()

// CanJoin reports whether two contents are text that one file can hold. A text in
// a code page such as Latin-1 cannot be converted, since nothing says which that is.
func CanJoin(a, b []byte) bool {
	if IsBinary(a) || IsBinary(b) {
		return false
	}
	clash := isUnicode(a) && isCodePage(b) || isCodePage(a) && isUnicode(b)
	return !clash
}

// isUnicode reports whether a text shows itself to be, as ASCII does not.
func isUnicode(content []byte) bool {
	return plain.IsUTF16(content) || bytes.ContainsFunc(content, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

func isCodePage(content []byte) bool { return !utf8.Valid(content) && !isUnicode(content) }

// Set is some distinct lines, sorted. Its methods never change it.
type Set []Line

// NewSet takes lines over.
func NewSet(lines []Line) Set {
	slices.Sort(lines)
	return slices.Compact(lines)
}

// Lines returns a text's distinct lines that are not blank.
func Lines(content []byte) Set {
	var lines []Line
	for line := range NonBlank(content) {
		lines = append(lines, LineOf(line))
	}
	return NewSet(lines)
}

// Has reports whether a line is in the set.
func (s Set) Has(line Line) bool {
	_, found := slices.BinarySearch(s, line)
	return found
}

// Minus returns the lines that another set lacks.
func (s Set) Minus(other Set) Set { return s.filter(other, false) }

// Shared returns the lines that another set has too.
func (s Set) Shared(other Set) Set {
	if len(other) < len(s) {
		return other.filter(s, true)
	}
	return s.filter(other, true)
}

// filter counts before it copies, since to grow a set of megabytes leaves four times that as garbage.
func (s Set) filter(other Set, inOther bool) Set {
	count := 0
	for range s.matching(other, inOther) {
		count++
	}
	if count == 0 {
		return nil
	}
	return slices.AppendSeq(make(Set, 0, count), s.matching(other, inOther))
}

// matching gallops through the other set, so a small set costs little beside a large one.
func (s Set) matching(other Set, inOther bool) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		rest := other
		for _, line := range s {
			reach := 1
			for reach < len(rest) && rest[reach-1] < line {
				reach *= 2
			}
			at, found := slices.BinarySearch(rest[:min(reach, len(rest))], line)
			rest = rest[at:]
			if found == inOther && !yield(line) {
				return
			}
		}
	}
}

// Lacking returns the lines of a text that another does not have, each with its line end.
func Lacking(content, other []byte) (lines [][]byte) {
	has := Lines(other)
	for whole := range bytes.Lines(content) {
		for line := range NonBlank(whole) {
			if !has.Has(LineOf(line)) {
				lines = append(lines, whole)
				break
			}
		}
	}
	return lines
}

// Substance returns a note's lines but for front matter and headings, which unrelated notes have in common.
func Substance(content []byte) Set {
	if IsBinary(content) {
		return nil
	}
	var lines []Line
	_, body, _ := SplitFrontMatter(content)
	for line := range NonBlank(body) {
		if line[0] != '#' {
			lines = append(lines, LineOf(line))
		}
	}
	return NewSet(lines)
}

// KeptIn returns how many of the lines a later set has, or 0 if that is under half: it is then another file's.
func (s Set) KeptIn(later Set) int {
	kept := len(s.Shared(later))
	if 2*kept < len(s) {
		return 0
	}
	return kept
}

// IsNote reports whether a file of this name is prose.
func IsNote(name string) bool {
	return pin.IsMarkdown(name) || strings.EqualFold(path.Ext(name), ".txt")
}
