package page

import (
	"slices"
	"strings"
	"unicode/utf8"

	"sidecar/watch/text"
)

// diffRow is a line of each version, or a mark for lines that are the same and not shown.
type diffRow struct {
	Old, New cell
	Changed  bool
	Skipped  int
}

// cell is a line, in three parts of which the second is what differs. One with no number is a gap.
type cell struct {
	Number int
	Parts  [3]string
}

func sideBySide(older, newer string) []diffRow {
	var t diffTable
	done := 0
	for _, edit := range text.Edits(older, newer) {
		t.keep(older[done:edit.Start])
		t.went = slices.AppendSeq(t.went, strings.Lines(older[edit.Start:edit.End]))
		t.came = slices.AppendSeq(t.came, strings.Lines(edit.New))
		done = edit.End
	}
	t.flush()
	t.isEnding = true
	if len(t.rows) > 0 {
		t.keep(older[done:])
	}
	return t.rows
}

type diffTable struct {
	rows       []diffRow
	old, new   int      // lines so far
	went, came []string // since the last line that is the same
	isEnding   bool
}

func nextCell(number *int, lines []string, i int) cell {
	if i >= len(lines) {
		return cell{}
	}
	*number++
	return cell{*number, [3]string{strings.TrimSuffix(lines[i], "\n")}}
}

func (t *diffTable) flush() {
	for i := range max(len(t.went), len(t.came)) {
		t.rows = append(t.rows, diffRow{Old: nextCell(&t.old, t.went, i), New: nextCell(&t.new, t.came, i), Changed: true})
	}
	t.went, t.came = nil, nil
}

// keep adds the lines that are the same, as far as they are near a change.
func (t *diffTable) keep(same string) {
	const context = 3
	if same == "" {
		return
	}
	t.flush()
	lines := slices.Collect(strings.Lines(same))
	from, to := context, len(lines)-context // those to skip
	if len(t.rows) == 0 {
		from = 0
	}
	if t.isEnding {
		to = len(lines)
	}
	for i := range lines {
		row := diffRow{Old: nextCell(&t.old, lines, i), New: nextCell(&t.new, lines, i)}
		if i < from || i >= to || to-from < 2 {
			t.rows = append(t.rows, row)
		} else if i == from {
			t.rows = append(t.rows, diffRow{Skipped: to - from})
		}
	}
}

// makeSafe masks some rows, and then marks what differs within each.
func makeSafe(rows []diffRow, safeLine func(string) string) []diffRow {
	for i, row := range rows {
		older, newer := safeLine(row.Old.Parts[0]), safeLine(row.New.Parts[0])
		rows[i].Old.Parts, rows[i].New.Parts = [3]string{older}, [3]string{newer}
		if head, tail := alike(older, newer); row.Changed && 3*(head+tail) > max(len(older), len(newer)) {
			rows[i].Old.Parts = [3]string{older[:head], older[head : len(older)-tail], older[len(older)-tail:]}
			rows[i].New.Parts = [3]string{newer[:head], newer[head : len(newer)-tail], newer[len(newer)-tail:]}
		}
	}
	return rows
}

// alike returns the bytes of whole characters with which two lines begin, and end.
func alike(a, b string) (head, tail int) {
	for head < len(a) {
		_, size := utf8.DecodeRuneInString(a[head:])
		if !strings.HasPrefix(b[head:], a[head:head+size]) {
			break
		}
		head += size
	}
	for a, b = a[head:], b[head:]; tail < len(a); {
		_, size := utf8.DecodeLastRuneInString(a[:len(a)-tail])
		if !strings.HasSuffix(b[:len(b)-tail], a[len(a)-tail-size:len(a)-tail]) {
			break
		}
		tail += size
	}
	return head, tail
}
