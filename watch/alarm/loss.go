// Package alarm judges changes: whether memory was lost, and whether a sweep
// left the pins alone. It does no I/O of its own.
package alarm

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"time"

	"sidecar/chain/history"
)

// Thresholds say how much must go for it to be a loss.
type Thresholds struct {
	Files     int     // removed in a burst; also the least for DayShare
	Lines     int     // held by the files removed in a burst
	FileShare float64 // of a surviving file's lines
	FileLines int     // the least for FileShare
	DayShare  float64 // of a root's files, removed within a day

	Gap     time.Duration // the longest pause within a burst
	Longest time.Duration // the longest burst
}

// Defaults are the thresholds unless configured otherwise.
var Defaults = Thresholds{
	Files: 5, Lines: 40, FileShare: 0.5, FileLines: 5, DayShare: 0.25, Gap: time.Minute, Longest: 10 * time.Minute,
}

// Open reports whether a change made now would belong to a burst.
func (t Thresholds) Open(b history.Burst, now time.Time) bool {
	return now.Sub(b.Last).Abs() <= t.Gap && now.Sub(b.First) <= t.Longest
}

// Case is what happened in one root.
type Case struct {
	// Burst has, for each name that was updated or deleted, its versions from
	// just before that until now. Departed has the same for the day's deletions.
	Burst, Departed [][]history.File

	// Present is all the files that are there now, in groups. Those where moved
	// text is likeliest come first; a group is read only if the earlier ones explain too little.
	Present []iter.Seq[history.File]
	Older   iter.Seq[history.File] // if set, a last group: the files that the burst did not write
	Count   int

	Raised bool // the burst is an incident already, so whatever it has lost counts

	Volatile func(name string) bool // rewritten by design
	Read     Reader
}

// Reader returns a version's content, or false if that cannot be had.
type Reader func(history.File) ([]byte, bool)

// Judge returns what was lost, by name, or nil if that is too little for an alarm.
//
// Only text that is no longer anywhere in the root counts. But a loss also lists the
// files that its burst removed and did not move, even if older files have their text.
func (t Thresholds) Judge(c Case) []history.LostFile {
	if c.Raised {
		return c.judge(c.Burst, func(all []damage) bool { return slices.ContainsFunc(all, func(d damage) bool { return d.lost > 0 }) })
	}
	if lost := c.judge(c.Burst, t.burstIsLoss); lost != nil {
		return lost
	}
	dayIsLoss := func(removed int) bool {
		return removed >= t.Files && float64(removed) >= t.DayShare*float64(c.Count+removed)
	}
	if !dayIsLoss(len(c.Departed)) {
		return nil
	}
	if c.Older != nil { // an older file may be where one of these was moved to, earlier in the day
		c.Present, c.Older = append(slices.Clip(c.Present), c.Older), nil
	}
	return c.judge(c.Departed, func(all []damage) bool {
		removed, _ := countRemoved(all)
		return dayIsLoss(removed)
	})
}

func (t Thresholds) burstIsLoss(all []damage) bool {
	removed, lines := countRemoved(all)
	return removed >= t.Files || lines >= t.Lines || slices.ContainsFunc(all, func(d damage) bool {
		return !d.removed && d.lost >= t.FileLines && float64(d.lost) >= t.FileShare*float64(len(d.before.lines))
	})
}

// markMoved tells the removed files that live on under another name, lightly edited.
func markMoved(all []damage) {
	// What several files share is a template, and says nothing of whether one of them lives on.
	holders := map[line]int{}
	for _, d := range all {
		for _, l := range d.before.lines {
			holders[l]++
		}
	}
	for i, d := range all {
		own, ownLost := 0, 0
		for _, l := range d.before.lines {
			if holders[l] == 1 {
				if own++; d.missing[l] {
					ownLost++
				}
			}
		}
		all[i].moved = 2*ownLost < own
	}
}

// countRemoved counts the files that were removed and not just moved, and the lines that went with removed files.
func countRemoved(all []damage) (files, lines int) {
	counted := lineSet{}
	for _, d := range all {
		if !d.removed || d.lost == 0 || !d.worthRestoring() {
			continue
		}
		if !d.moved {
			files++
		}
		for _, l := range d.before.lines {
			if d.missing[l] {
				counted[l] = true
			}
		}
	}
	return files, len(counted)
}

func (c Case) judge(histories [][]history.File, isLoss func([]damage) bool) []history.LostFile {
	var (
		subjects, volatile []subject
		missing            = lineSet{}
	)
	for _, versions := range histories {
		if s, ok := newSubject(versions, c.Read, missing, c.Volatile); ok && s.volatile {
			volatile = append(volatile, s)
		} else if ok {
			subjects = append(subjects, s)
		}
	}
	var all []damage
	stillLoss := func() bool {
		all = all[:0]
		for _, s := range subjects {
			all = append(all, s.damage(missing))
		}
		markMoved(all)
		return isLoss(all)
	}
	if !stillLoss() {
		return nil
	}
	for _, group := range c.Present {
		if missing.discount(group, c.Read); !stillLoss() {
			return nil
		}
	}
	unmoved := map[int]bool{}
	if c.Older != nil {
		for i, d := range all {
			unmoved[i] = d.removed && d.lost > 0 && !d.moved
		}
		if missing.discount(c.Older, c.Read); !stillLoss() {
			return nil
		}
	}
	if c.Count == 0 { // a root that is gone comes back whole
		for _, s := range volatile {
			all = append(all, s.damage(missing))
		}
	}
	var lost []history.LostFile
	for i, d := range all {
		if d.worthRestoring() || unmoved[i] {
			lost = append(lost, history.LostFile{
				Name: d.before.Ref.ID, Before: d.before.Seq, After: d.after.Seq, Other: d.other, Lines: d.lost, Deleted: d.removed,
			})
		}
	}
	slices.SortFunc(lost, func(a, b history.LostFile) int { return cmp.Compare(a.Name, b.Name) })
	return lost
}

// Lacking returns the lines of a text that another does not have, each with its line end.
func Lacking(text, other []byte) (lines [][]byte) {
	has := lineSet{}
	for line := range textLines(other) {
		has[lineOf(line)] = true
	}
	for whole := range bytes.Lines(text) {
		for line := range textLines(whole) {
			if !has[lineOf(line)] {
				lines = append(lines, whole)
				break
			}
		}
	}
	return lines
}

// Mended reports whether a file now holds all that it lost between two versions.
func Mended(before, after, now history.File, read Reader) bool {
	if now.Deleted || now.SameContent(before) {
		return !now.Deleted
	}
	wanted := lineSet{}
	for _, l := range linesOf(before, read) {
		wanted[l] = true
	}
	wanted.discount(slices.Values([]history.File{after, now}), read)
	return len(wanted) == 0
}
