package restore

import (
	"bytes"
	"cmp"
	"slices"

	"sidecar/memory/plain"
	"sidecar/watch/text"
)

// weave gives a note back what it lost between good and damaged, and keeps every line that it has now, each
// under its own headings. Where both have text in one place the older comes first, so it never conflicts.
func weave(good, damaged, now []byte) []byte {
	goodMark, _ := plain.CutBOM(good)
	nowMark, _ := plain.CutBOM(now)
	mark := cmp.Or(string(goodMark), string(nowMark))
	lineEnd := lineEndOf(plain.UTF8(now), plain.UTF8(good))
	woven := weaveText(withLF(good), withLF(damaged), withLF(now))
	woven = bytes.ReplaceAll(woven, []byte("\n"), []byte(lineEnd))
	return plain.SavedLike(good, append([]byte(mark), woven...))
}

func withLF(saved []byte) []byte {
	return bytes.ReplaceAll(plain.UTF8(saved), []byte("\r\n"), []byte("\n"))
}

func weaveText(good, damaged, now []byte) []byte {
	older := bodyRows(good)
	outlineOf := func(note []byte) *section { return outline(withCutHeadings(older, bodyRows(note))) }
	unwanted := text.Lines(damaged).Minus(text.Lines(now))
	newer := outlineOf(now)
	between := newer
	if !bytes.Equal(damaged, now) {
		between = outlineOf(damaged)
	}
	body := weaveSection(outline(older), between, newer, unwanted)
	woven := body.appendTo(weaveMatter(good, damaged, now))
	if !bytes.HasPrefix(good, []byte("\n")) {
		woven = bytes.TrimLeft(woven, "\n") // the gap above a heading that has come first
	}
	return woven
}

func bodyRows(note []byte) []row {
	_, body, _ := text.SplitFrontMatter(note)
	return rowsOf(body)
}

// lineEndOf returns that of the first text which has one.
func lineEndOf(texts ...[]byte) string {
	for _, content := range texts {
		if i := bytes.IndexByte(content, '\n'); i > 0 && content[i-1] == '\r' {
			return "\r\n"
		} else if i >= 0 {
			break
		}
	}
	return "\n"
}

// loom weaves the rows of an older section into those of a newer one.
type loom struct {
	older, newer []row
	newerPlaces  map[text.Line]int

	olderCounts, newerCounts map[uint64]int // by gist
	survivors                map[uint64]bool
	out                      []row
}

// weaveRows leaves out what was taken out after the damage: the unwanted lines, and the rows that have left the section.
func weaveRows(good, damaged, now []row, unwanted text.Set) []row {
	l := loom{newer: now, newerPlaces: placesOf(now), newerCounts: countGists(now)}
	damagedCounts := countGists(damaged)
	for _, r := range good {
		switch {
		case r.gist != 0 && l.newerCounts[r.gist] > 0: // whatever its markup, it still marks a place
		case r.gist != 0 && damagedCounts[r.gist] > 0, unwanted.Has(r.id()):
			continue
		case r.isCode:
			r = r.without(unwanted)
		}
		l.older = append(l.older, r)
	}
	return l.weave()
}

// without returns a block of code less some lines, and never less its fences.
func (r row) without(unwanted text.Set) row {
	lines := slices.Collect(bytes.Lines(r.text))
	first, last := lines[0], lines[len(lines)-1]
	code := slices.DeleteFunc(lines[1:len(lines)-1], func(line []byte) bool { return unwanted.Has(text.LineOf(line)) })
	r.text = slices.Concat(first, bytes.Join(code, nil), last)
	r.gist = gistOf(r)
	return r
}

func (l *loom) weave() []row {
	l.olderCounts = countGists(l.older)
	places := l.findSurvivors()
	var pairs []text.Anchor
	for i, r := range l.older {
		if at, survives := places[r.gist]; survives {
			pairs = append(pairs, text.Anchor{Before: i, After: at})
		}
	}
	from, to := 0, 0
	for _, a := range text.LongestRising(pairs) {
		l.fill(l.older[from:a.Before], l.newer[to:a.After])
		l.emit(l.newer[a.After])
		from, to = a.Before+1, a.After+1
	}
	l.fill(l.older[from:], l.newer[to:])
	return l.out
}

func countGists(rows []row) map[uint64]int {
	counts := make(map[uint64]int, len(rows))
	for _, r := range rows {
		counts[r.gist]++
	}
	return counts
}

// findSurvivors returns where the newer text still has each line that both have once.
// In a text that is mostly new, one that stands alone was written again by chance.
func (l *loom) findSurvivors() (places map[uint64]int) {
	var worded []int
	old := 0
	for i, r := range l.newer {
		if r.gist == 0 {
			continue
		}
		if l.olderCounts[r.gist] > 0 {
			old++
		}
		worded = append(worded, i)
	}
	mostlyOld := 2*old >= len(worded)
	isOld := func(n int) bool { return n >= 0 && n < len(worded) && l.olderCounts[l.newer[worded[n]].gist] > 0 }
	places, l.survivors = map[uint64]int{}, map[uint64]bool{}
	for n, i := range worded {
		r := l.newer[i]
		isUnique := l.olderCounts[r.gist] == 1 && l.newerCounts[r.gist] == 1
		if isUnique && (mostlyOld || isOld(n-1) || isOld(n+1)) {
			places[r.gist], l.survivors[r.gist] = i, true
		}
	}
	return places
}

// fill writes what each text has between two survivors.
func (l *loom) fill(older, newer []row) {
	older = slices.DeleteFunc(slices.Clone(older), func(r row) bool { return l.survivors[r.gist] }) // they have moved
	if !slices.ContainsFunc(older, l.isLost) {
		l.emit(newer...)
		return
	}
	head := 0
	for head < min(len(older), len(newer)) && older[head].matches(newer[head]) {
		head++
	}
	tail := 0
	for tail < min(len(older), len(newer))-head && older[len(older)-1-tail].matches(newer[len(newer)-1-tail]) {
		tail++
	}
	// A rule belongs to the text above it, so each text keeps its own.
	for tail > 0 && newer[len(newer)-tail].gist == 0 && slices.ContainsFunc(newer[head:len(newer)-tail], isNotBlank) {
		tail--
	}
	l.emit(newer[:head]...)
	l.emit(older[head : len(older)-tail]...)
	if own := newer[head : len(newer)-tail]; slices.ContainsFunc(own, isNotBlank) {
		l.emit(own...)
	}
	l.emit(newer[len(newer)-tail:]...)
}

func isNotBlank(r row) bool { return !r.isBlank() }

func (l *loom) isLost(r row) bool {
	if r.gist == 0 {
		_, isPresent := l.newerPlaces[r.id()]
		return !r.isBlank() && !isPresent
	}
	return l.olderCounts[r.gist] > l.newerCounts[r.gist]
}

func (l *loom) emit(rows ...row) { l.out = append(l.out, rows...) }
