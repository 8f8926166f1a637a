package alarm

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/watch/text"
)

// fewLines is what an edit may take out of a file, however short.
const fewLines = 4

// exceedsEdit tells a cut from an edit, which takes out a third of a file's lines at most, or else only a few.
func exceedsEdit(gone, length int) bool { return gone > fewLines && 3*gone > length }

// damage is the most that a name has lost from any one of its versions. Taking
// them one at a time keeps a line that is restamped often from adding up.
type damage struct {
	subject subject
	lost    []text.Set // from each version
	worst   int        // the version that lost the most
	links   text.Set   // the lost lines that name a deleted file, if it is their index
	removed bool
	moved   bool // it was removed, but lives on under another name
	routine bool // it looks meant
	isStep  bool // the loss is the sum of this and the like
	spoilt
}

func (s subject) damage(missing text.Set) damage {
	d := damage{subject: s, lost: make([]text.Set, len(s)), removed: s.now().Deleted}
	for i, v := range s[:len(s)-1] {
		d.lost[i] = v.lines.Shared(missing)
		if !v.Deleted && len(d.lost[i]) >= d.count() {
			d.worst = i
		}
	}
	return d
}

// count returns how many lines the worst version lost.
func (d damage) count() int { return len(d.lost[d.worst]) }

// length returns how many lines it had.
func (d damage) length() int { return len(d.subject[d.worst].lines) }

// goneBy returns how many of one version's lost lines a later one lacks.
func (d damage) goneBy(from, to int) int { return len(d.lost[from].Minus(d.subject[to].lines)) }

// isCut reports whether going from one version to a later one did more than edit it.
func (d damage) isCut(from, to int) bool {
	gone := d.lost[from].Minus(d.subject[to].lines)
	emptied := len(gone) > 0 && len(d.subject[to].lines) == 0
	return emptied || exceedsEdit(len(gone), len(d.subject[from].lines)) || isMostly(gone, d.links)
}

// isShortened reports whether a surviving file lost more than a few lines, or half of a short one's, and got little for them.
func (d damage) isShortened() bool {
	isEmptied := d.count() > 0 && len(d.subject.now().lines) == 0
	isHalved := d.count() > 1 && 2*d.count() >= d.length()
	return !d.removed && (d.count() > fewLines || isHalved || isEmptied) && !d.isRevised()
}

// isMostly reports whether some lines are all links or, if they are more than a few, half of them are.
func isMostly(lines, links text.Set) bool {
	shared := len(lines.Shared(links))
	if len(lines) > fewLines {
		return 2*shared >= len(lines)
	}
	return shared > 0 && shared == len(lines)
}

// bounds returns the versions just before and after the damage. An edit on
// either side, such as taking a secret out, is no part of it and is never undone.
func (d damage) bounds(t Thresholds) (before, after int) {
	last := len(d.subject) - 1
	firstCut, lastCut, lastEdit := 0, 0, last
	for i := last; i > d.worst; i-- {
		if d.isCut(i-1, i) || d.isStep && d.goneBy(i-1, i) > fewLines {
			firstCut, lastCut = i, max(lastCut, i)
		}
		if d.goneBy(d.worst, i-1) == d.count() {
			lastEdit = i - 1
		}
	}
	before, after = d.worst, max(lastEdit, lastCut, d.worst+1)
	if firstCut > 0 {
		// Edits without which there would be no loss are steps of it, unless they are of a few lines.
		cutsSuffice := t.isFileShare(d.goneBy(firstCut-1, lastCut), len(d.subject[firstCut-1].lines))
		inSteps := d.isStep || !cutsSuffice && t.isFileShare(d.count(), d.length())
		isEdit := func(from, to int) bool { return d.goneBy(from, to) <= fewLines || !inSteps && !d.isCut(from, to) }
		if isEdit(d.worst, firstCut-1) {
			before = firstCut - 1
		}
		if isEdit(lastCut, last) {
			after = lastCut
		}
	}
	if d.removed {
		after = last
	}
	return before, after
}

// report says what to put back.
func (d damage) report(t Thresholds) history.LostFile {
	before, after := d.bounds(t)
	covered, sources := d.lost[before], []int64{d.subject[before].Seq}
	for i := len(d.subject) - 2; i >= 0; i-- {
		more := d.lost[i].Minus(covered)
		if exceedsEdit(len(more), len(d.subject[i].lines)) || i > before && (d.isOverwritten(i, before, more) || d.wentWithAStep(i, more)) {
			covered = text.NewSet(slices.Concat(covered, more))
			sources = append(sources, d.subject[i].Seq)
			after = max(after, i+1)
		}
	}
	lost := history.LostFile{Name: d.subject[before].Ref.ID, After: d.subject[after].Seq, Lines: len(d.lost[before]), Deleted: d.removed}
	lost.SetSources(d.subject[before].Seq, sources)
	if d.harm != "" {
		return d.withHarm(lost)
	}
	return lost
}

// isOverwritten reports whether the few lines that a version lost were most of what it had brought, and went in one save.
// If that left the bulk of the file and wrote next to nothing, it only took them out.
func (d damage) isOverwritten(i, before int, lost text.Set) bool {
	lines, next := d.subject[i].lines, d.subject[i+1].lines
	brought := lines.Minus(d.subject[before].lines)
	gone := len(lost.Minus(next))
	replaced := len(next.Minus(lines)) > 1 || 3*gone > len(lines)
	return gone > 1 && 2*gone > len(brought) && replaced
}

// wentWithAStep reports whether some newer lines of a version were cut along with older ones, in a loss that is a sum.
func (d damage) wentWithAStep(i int, newer text.Set) bool {
	gone := len(newer.Minus(d.subject[i+1].lines))
	return d.isStep && gone > 1 && d.goneBy(i, i+1) > gone+fewLines
}

// isDeletion tells a file that was deleted from one that was moved, and lost no more than a few lines on the way.
func (d damage) isDeletion() bool {
	return d.removed && (d.count() > 0 && !d.moved || d.count() > fewLines || d.length() == 0)
}

// isWorthRestoring tells the parts of a loss from the edits that merely came with it.
func (d damage) isWorthRestoring() bool {
	if d.moved && d.removed {
		return exceedsEdit(d.count(), d.length())
	}
	return d.isDeletion() || d.isCut(d.worst, len(d.subject)-1)
}

// lostLinksTo returns the lines that a file lost which name one of some others, as an index's entries do.
func (d damage) lostLinksTo(names []string, read Reader) text.Set {
	if d.removed || d.count() == 0 || len(names) == 0 {
		return nil
	}
	content, _ := read(d.subject[d.worst].File)
	var links []text.Line
	for line := range text.NonBlank(content) {
		id := text.LineOf(line)
		if d.lost[d.worst].Has(id) && linksToAny(line, names) {
			links = append(links, id)
		}
	}
	return text.NewSet(links)
}

// lostItsLinks reports whether one save, or all of them together, took out little but links.
func (d damage) lostItsLinks() bool {
	for i := d.worst + 1; i < len(d.subject); i++ {
		if isMostly(d.lost[i-1].Minus(d.subject[i].lines), d.links) {
			return true
		}
	}
	return isMostly(d.lost[d.worst], d.links)
}

func linksToAny(line []byte, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		base := path.Base(name)
		return bytes.Contains(line, []byte(base)) || bytes.Contains(line, []byte("[["+strings.TrimSuffix(base, path.Ext(base))+"]]"))
	})
}

// markMoved tells the removed files that live on under another name, lightly edited.
func markMoved(all []damage) {
	if !slices.ContainsFunc(all, func(d damage) bool { return d.removed }) {
		return
	}
	// What several files share is a template, and says nothing of whether one of them lives on.
	var lines, repeated []text.Line
	for _, d := range all {
		lines = append(lines, d.subject[d.worst].lines...)
	}
	slices.Sort(lines)
	for i := 1; i < len(lines); i++ {
		if lines[i] == lines[i-1] {
			repeated = append(repeated, lines[i])
		}
	}
	template := text.NewSet(repeated)
	for i, d := range all {
		own := d.subject[d.worst].lines.Minus(template)
		all[i].moved = 2*len(d.lost[d.worst].Minus(template)) < len(own)
	}
}

// countRemoved counts the files that were removed and not just moved, and the lines that went with removed files.
func countRemoved(all []damage) (files, lines int) {
	var gone []text.Line
	for _, d := range all {
		if d.count() == 0 || !d.isDeletion() {
			continue
		}
		if !d.moved {
			files++
		}
		gone = append(gone, d.lost[d.worst]...)
	}
	return files, len(text.NewSet(gone))
}
