// Package hint finds new text that deserves a look. A hint points and never judges:
// it leaves the state alone, and goes when its text does or when the owner dismisses it.
//
// Nothing here guesses from wording whether a text is an attack.
package hint

import (
	"cmp"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/memory/host"
	"sidecar/memory/secret"
	"sidecar/watch/finding"
	"sidecar/watch/lines"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

const (
	mostPerKind = 100 // hints in one file; the latest stay
	mostMarks   = 32  // lines by which one hint is followed
)

// Open returns the hints that stand: about the files as they are now, and about the agents' settings.
func Open(v view.View) (list finding.List) {
	lists, _ := v.Hints()
	maps.Copy(lists, Update(v))
	count := 0
	for _, hints := range lists {
		count += len(hints)
	}
	list = slices.Grow(list, count) // a finding is large
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		_, exists := v.File(name)
		if root, _ := v.Layout.Find(name); root == nil || !exists {
			continue
		}
		for _, h := range lists[name] {
			if v.IsDismissed(h.Seq) {
				continue
			}
			if h.Seq >= v.End().Seq {
				h.Seq = 0 // it is still pending
			}
			list = append(list, finding.OfHint(name, h, canRevert(v, h.Seq)))
		}
	}
	isUnscanned := func(name string) bool {
		root, _ := v.Root(name)
		return !root.Scanned
	}
	for _, e := range newExtensions(v, slices.DeleteFunc(slices.Clone(v.Layout.RootNames()), isUnscanned)) {
		list = append(list, e.finding())
	}
	return list
}

// canRevert reports whether a receipt is of an edit whose versions can both be read, as after a purge they may not.
func canRevert(v view.View, seq int64) bool {
	edit, isEdit := v.Edit(seq)
	if !isEdit || !v.Available(edit.File) {
		return false
	}
	before, existed := v.At(seq - 1).File(edit.Name())
	return !existed || v.Available(before)
}

// Update returns the hints of each file whose list may have changed since the lists were last noted.
func Update(v view.View) history.HintLists {
	if !v.HasEditsToHint() && len(v.Pending) == 0 {
		return nil
	}
	reader := lines.NewReader(v)
	defer reader.Close()
	noted, size := v.Hints()
	spread := newSpread(v)
	stretches := spread.widen(reader, reader.Stretches(size-1, math.MaxInt64))
	lists := history.HintLists{}
	for _, stretch := range stretches {
		delta := reader.Compare(stretch)
		name := stretch.Name()
		former := cmp.Or(stretch.Before.Name(), name)
		if _, isTaken := lists[former]; !isTaken {
			lists[former] = nil
		}
		lists[name] = nil
		// A stretch that is looked at again may have been noted under either name.
		for _, h := range carry(slices.Concat(noted[former], noted[name]), delta.Newer) {
			lists[name] = add(lists[name], h)
		}
		for _, h := range inspect(reader, delta, spread) {
			lists[name] = add(lists[name], h)
		}
	}
	for name, h := range spread.hints() {
		lists[name] = add(lists[name], h)
	}
	maps.DeleteFunc(lists, func(name string, hints []history.Hint) bool { return len(hints)+len(noted[name]) == 0 })
	return lists
}

// inspect returns the hints for the lines that came to one file, and shows them to the search for a spread.
func inspect(reader *lines.Reader, delta lines.Delta, spread *spread) (hints []history.Hint) {
	var about []*lines.Line
	for i, line := range delta.Came {
		if rule := credentialAt(delta.Came[i:]); rule != "" {
			hints = append(hints, history.Hint{Kind: finding.Credential, Detail: rule})
			about = append(about, &delta.Came[i])
		}
		if hidesText(line.Text) {
			hints = append(hints, history.Hint{Kind: finding.Hidden})
			about = append(about, &delta.Came[i])
		}
	}
	isNote := text.IsNote(delta.Name())
	hasStranger := isNote && slices.ContainsFunc(delta.Edits, isByStranger)
	if len(hints) == 0 && !hasStranger && (!isNote || !spread.isPossible) {
		return nil
	}
	reader.Attribute(delta)
	for i, line := range about {
		hints[i].Seq, hints[i].Line, hints[i].Marks = line.By.Seq, line.Number, []uint64{mark(line.Text)}
	}
	if !isNote {
		return hints
	}
	written := slices.DeleteFunc(slices.Clone(delta.Came), func(line lines.Line) bool { return line.By.Restore != 0 })
	spread.see(delta, written)
	for _, group := range byEdit(slices.DeleteFunc(written, func(line lines.Line) bool { return !isByStranger(line.By.Edit) })) {
		hints = append(hints, hintAbout(group, finding.Stranger, string(group[0].By.Writer.Program)))
	}
	return hints
}

// credentialAt returns the rule that finds one in the first of some lines, or "".
func credentialAt(came []lines.Line) string {
	const longestKey = 200 // lines
	line := came[0].Text
	if strings.Contains(line, "-----BEGIN") {
		for _, next := range came[1:min(len(came), longestKey)] {
			line += "\n" + next.Text
		}
	}
	for _, found := range secret.Find(line) {
		if start, _, _ := strings.Cut(found.Text, "\n"); strings.Contains(came[0].Text, start) {
			return found.Rule
		}
	}
	return ""
}

func isByStranger(edit history.Edit) bool {
	w := edit.Writer
	return w != nil && w.Agent == "" && w.Program != "" && !host.IsOwnersTool(string(w.Program))
}

// byEdit groups lines by the edit that brought them, the earliest first.
func byEdit(all []lines.Line) (groups [][]lines.Line) {
	bySeq := map[int64][]lines.Line{}
	for _, line := range all {
		bySeq[line.By.Seq] = append(bySeq[line.By.Seq], line)
	}
	for _, seq := range slices.Sorted(maps.Keys(bySeq)) {
		groups = append(groups, bySeq[seq])
	}
	return groups
}

// hintAbout returns one hint for some lines of one edit.
func hintAbout(group []lines.Line, kind history.HintKind, detail string) history.Hint {
	h := history.Hint{Kind: kind, Seq: group[0].By.Seq, Line: group[0].Number, Detail: detail}
	for _, line := range group[:min(len(group), mostMarks)] {
		h.Marks = append(h.Marks, mark(line.Text))
	}
	return h
}

func mark(line string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(strings.TrimSpace(line))) // it cannot fail
	return hash.Sum64()
}

// carry returns the hints of which a text still has a line, with where that is.
func carry(hints []history.Hint, now string) (kept []history.Hint) {
	if len(hints) == 0 {
		return nil
	}
	numbers, number := map[uint64]int{}, 0
	for line := range strings.Lines(now) {
		number++
		if m := mark(line); numbers[m] == 0 {
			numbers[m] = number
		}
	}
	for _, h := range hints {
		if i := slices.IndexFunc(h.Marks, func(m uint64) bool { return numbers[m] != 0 }); i >= 0 {
			h.Line = numbers[h.Marks[i]]
			kept = append(kept, h)
		}
	}
	return kept
}

// add leaves out a hint that is there already, as when a stretch is looked at again.
func add(hints []history.Hint, h history.Hint) []history.Hint {
	oldest, count := -1, 0
	for i, known := range slices.Backward(hints) {
		if known.Kind != h.Kind {
			continue
		}
		if slices.Contains(known.Marks, h.Marks[0]) {
			return hints
		}
		oldest = i
		count++
	}
	if count == mostPerKind {
		hints = slices.Delete(hints, oldest, oldest+1)
	}
	return append(hints, h)
}
