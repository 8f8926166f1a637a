package restore

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sidecar/memory/plain"
	"sidecar/watch/text"
)

// repaired returns a later content in one encoding and with whole records, so that it can be merged with a good one.
func repaired(name string, good, later []byte) []byte {
	if unmixed, mixed := text.Unmix(good, later); mixed {
		later = unmixed
	}
	if isJSONL(name, good) && !text.IsBinary(later) {
		return text.WholeRecords(later)
	}
	return later
}

// isJSONL reports whether a good version has a record on each line. Some programs give such a file the extension of JSON.
func isJSONL(name string, good []byte) bool {
	if !text.IsJSON(name) {
		return false
	}
	syntax := text.SyntaxOf(good)
	isOneRecord := syntax == text.Document && text.IsJSONL(name) && bytes.Equal(text.WholeRecords(good), good)
	return isOneRecord || syntax == text.Records || syntax == text.Unfinished
}

// ungarble undoes damage to the characters of a file. It reports false if the file has none, or that cannot be done.
func ungarble(name string, good, damaged, now []byte) ([]byte, bool) {
	if text.IsBinary(good) || text.IsBinary(now) {
		return nil, false
	}
	garbled := text.Garbled(good, now)
	switch {
	case len(garbled) == 0:
		return nil, false
	case canWeave(name, good, nil):
		lost, inDamaged := text.Lines(good).Minus(text.Lines(now)), text.Lines(damaged)
		if len(garbled.Minus(inDamaged)) == 0 { // nothing was garbled since, so what went since was taken out
			lost = lost.Minus(inDamaged)
		}
		return ungarbleNote(good, now, garbled, lost)
	case bytes.Equal(damaged, now):
		return good, true
	}
	merged, err := merge(good, damaged, now)
	return merged, err == nil && (!text.IsJSON(name) || text.SyntaxOf(merged) == text.Document)
}

// ungarbleNote puts the lost lines back where they were, takes out the garbled ones, and keeps the other changes.
// It goes by a diff, since garbled headings leave no sections to go by.
func ungarbleNote(good, now []byte, garbled, lost text.Set) ([]byte, bool) {
	older, sound := bareText(good), text.Lines(good)
	edits := joinAdjacent(text.Edits(older, bareText(now)))
	for i, edit := range edits {
		replaced := older[edit.Start:edit.End]
		isHit := text.LettersOf([]byte(replaced)).Foreign > 0
		back := linesWhere(replaced, func(line []byte) bool { return len(line) == 0 || lost.Has(text.LineOf(line)) })
		fresh := linesWhere(edit.New, func(line []byte) bool {
			// Damage that ate a line end, or some ASCII, leaves a line that has no twin.
			isDebris := isHit && isMarred(line) && !sound.Has(text.LineOf(line))
			return !isDebris && !garbled.Has(text.LineOf(line))
		})
		if fresh != edit.New || strings.TrimSpace(back) != "" {
			edits[i].New = back + afterRepeats(fresh, back)
		}
	}
	mended, err := udiff.Apply(older, edits)
	if err != nil || mended == older {
		return good, err == nil
	}
	mark, _ := plain.CutBOM(good)
	mended = strings.ReplaceAll(mended, "\n", lineEndOf(plain.UTF8(good)))
	return plain.SavedLike(good, []byte(string(mark)+mended)), true
}

// bareText returns UTF-8 with no BOM, in which each line ends with a line feed.
func bareText(saved []byte) string {
	_, content := plain.CutBOM(withLF(saved))
	return string(ended(content))
}

// linesWhere returns the lines that pass a test, which gets each less the space round it.
func linesWhere(lines string, test func([]byte) bool) string {
	var kept strings.Builder
	for line := range strings.Lines(lines) {
		if test(bytes.TrimSpace([]byte(line))) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func isMarred(line []byte) bool {
	return text.LettersOf(line).Broken > 0 || bytes.Contains(line, []byte("??"))
}

// afterRepeats drops the leading lines of a text that are blank, or that another has.
func afterRepeats(fresh, other string) string {
	has, rest := text.Lines([]byte(other)), fresh
	gap := ""
	for line := range strings.Lines(fresh) {
		isBlank := strings.TrimSpace(line) == ""
		if !isBlank && !has.Has(text.LineOf([]byte(line))) {
			return gap + rest
		}
		rest, gap = rest[len(line):], ""
		if isBlank {
			gap = line
		}
	}
	return ""
}

// joinAdjacent makes one edit of a deletion and the insertion beside it.
func joinAdjacent(edits []udiff.Edit) (joined []udiff.Edit) {
	for _, edit := range edits {
		if n := len(joined) - 1; n >= 0 && joined[n].End == edit.Start {
			joined[n].End, joined[n].New = edit.End, joined[n].New+edit.New
			continue
		}
		joined = append(joined, edit)
	}
	return joined
}
