package text

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// Letters counts the characters that damage to an encoding changes.
type Letters struct {
	Foreign   int // sound, and not ASCII
	Broken    int // U+FFFD, and bytes that are not UTF-8
	Questions int
}

// LettersOf takes UTF-8, or what should be.
func LettersOf(text []byte) (n Letters) {
	n.add(text)
	return n
}

func (n *Letters) add(text []byte) {
	for len(text) > 0 { // to range over it as a string would copy it
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case r == '?':
			n.Questions++
		case r == utf8.RuneError:
			n.Broken++
		case r >= utf8.RuneSelf && r != '？': // to make that one ASCII is no damage
			n.Foreign++
		}
	}
}

// MayGarble rules out, with no reading, most pairs of texts in which [Garbled] would find nothing.
func (n Letters) MayGarble(newer Letters) bool {
	return n.Foreign > 0 && newer != n && newer != Letters{}
}

// Garbled returns the lines of a newer text that are an older one's with
// their non-ASCII characters turned into "?", U+FFFD, stray bytes or mojibake.
func Garbled(older, newer []byte) Set {
	gone, come := linesOnlyIn(older, newer), linesOnlyIn(newer, older)
	return NewSet(append(blotted(gone, come), misread(gone, come)...))
}

// linesOnlyIn leaves out those that are plain ASCII, which no encoding harms.
func linesOnlyIn(content, other []byte) (lines [][]byte) {
	has := Lines(other)
	for line := range NonBlank(content) {
		if LettersOf(line) != (Letters{}) && !has.Has(LineOf(line)) {
			lines = append(lines, line)
		}
	}
	return lines
}

// tally counts the characters of some lines more finely than [Letters].
type tally struct {
	Letters
	letters, beyondLatin1, symbols int
}

func (t *tally) add(line []byte) {
	t.Letters.add(line)
	for _, r := range string(line) {
		switch {
		case r < utf8.RuneSelf || r == utf8.RuneError:
		case unicode.IsLetter(r):
			t.letters++
			if r > unicode.MaxLatin1 {
				t.beyondLatin1++
			}
		case unicode.In(r, unicode.Symbol, unicode.Variation_Selector):
			t.symbols++
		}
	}
}

// blotted pairs lines by their ASCII, and returns those that have marks where their twins had characters.
func blotted(gone, come [][]byte) (garbled []Line) {
	type twins struct {
		was, is tally
		lines   []Line
	}
	bySkeleton := map[Line]*twins{}
	for _, line := range come {
		if n := LettersOf(line); n.Broken+n.Questions == 0 {
			continue
		}
		key := skeleton(line)
		if bySkeleton[key] == nil {
			bySkeleton[key] = &twins{}
		}
		bySkeleton[key].is.add(line)
		bySkeleton[key].lines = append(bySkeleton[key].lines, LineOf(line))
	}
	for _, line := range gone {
		if bySkeleton[skeleton(line)] == nil { // a converter may spell what it can without its accents
			line, _, _ = transform.Bytes(transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn))), line)
		}
		if pair := bySkeleton[skeleton(line)]; pair != nil {
			pair.was.add(line)
		}
	}
	sure, signs := false, 0
	for _, pair := range bySkeleton {
		was, is := pair.was, pair.is
		lost := was.Foreign - is.Foreign
		isBroken := is.Broken > was.Broken
		// A code page lacks a whole script, or else only symbols. A writer changes a word here and there.
		isQueried := is.Questions-was.Questions >= lost && (is.beyondLatin1 == 0 || was.symbols-is.symbols == lost)
		if lost > 0 && (isBroken || isQueried) {
			garbled = append(garbled, pair.lines...)
			sure = sure || isBroken || is.letters < was.letters
			signs += lost
		}
	}
	if !sure && signs < 2 { // a writer may well put a question mark where a tick was
		return nil
	}
	return garbled
}

func skeleton(line []byte) Line {
	return LineOf(slices.DeleteFunc(bytes.Clone(line), func(b byte) bool { return b >= utf8.RuneSelf || b == '?' || b <= ' ' }))
}

// misread returns the lines that are the older ones' UTF-8, taken for some code page.
func misread(gone, come [][]byte) (garbled []Line) {
	const sample = 64
	sound := bytes.Join(slices.DeleteFunc(slices.Clone(gone), func(line []byte) bool { return LettersOf(line).Broken > 0 }), []byte("\n"))
	had := foreignIn(sound)
	if len(had) == 0 {
		return nil
	}
	for _, page := range []encoding.Encoding{
		charmap.Windows1252, charmap.ISO8859_1, charmap.Windows1250, charmap.Windows1251, charmap.Macintosh,
		charmap.CodePage437, charmap.CodePage850, charmap.CodePage866,
		simplifiedchinese.GBK, traditionalchinese.Big5, japanese.ShiftJIS, korean.EUCKR,
	} {
		encoder := encoding.ReplaceUnsupported(page.NewEncoder())
		isMisread := func(line []byte) bool {
			saved, _ := encoder.Bytes(line) // it replaces what it cannot encode
			return isMostlyOf(saved, had, LettersOf(line).Foreign)
		}
		if !slices.ContainsFunc(come[:min(len(come), sample)], isMisread) {
			continue
		}
		// A misreading drops bytes, so some lines can be told only by the characters that it gives.
		misreading, _ := page.NewDecoder().Bytes(sound) // it replaces what it cannot decode
		gives := foreignIn(misreading)
		for _, line := range come {
			if isMisread(line) || isMadeOf(line, gives, had) {
				garbled = append(garbled, LineOf(line))
			}
		}
	}
	return garbled
}

// isMadeOf reports whether half of a line's characters that are not ASCII are in one set, and none is in another.
func isMadeOf(line []byte, some, none map[rune]bool) bool {
	foreign, found := foreignIn(line), 0
	for r := range foreign {
		if none[r] {
			return false
		}
		if some[r] {
			found++
		}
	}
	return found > 0 && 2*found >= len(foreign)
}

func foreignIn(text []byte) map[rune]bool {
	found := map[rune]bool{}
	for _, r := range string(text) {
		if r >= utf8.RuneSelf && r != utf8.RuneError {
			found[r] = true
		}
	}
	return found
}

// isMostlyOf reports whether some characters make up most of a text's bytes
// that are not ASCII, and account for most of the characters that it was encoded from.
func isMostlyOf(text []byte, characters map[rune]bool, encodedFrom int) bool {
	known, foreign := 0, 0
	for _, r := range string(text) {
		if characters[r] {
			known += utf8.RuneLen(r)
		}
	}
	for _, b := range text {
		if b >= utf8.RuneSelf {
			foreign++
		}
	}
	return 2*known > max(foreign, encodedFrom)
}
