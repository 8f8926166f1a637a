package alarm

import (
	"path"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/memory/pin"
	"sidecar/memory/plain"
)

func only(all []damage, test func(damage) bool) (some []damage) {
	for _, d := range all {
		if test(d) {
			some = append(some, d)
		}
	}
	return some
}

// isLoss applies the rules to some damage, and marks the steps of a loss that is their sum.
func (t trial) isLoss(all []damage) bool {
	found := t.isSudden(only(all, func(d damage) bool { return !d.routine }))
	// Beside a loss, lesser cuts are edits unless they add up by themselves. So each kind
	// is added up with the graver kinds only for as long as those have come to nothing.
	var terms []int
	for _, kind := range []gravity{deep, shallow} {
		for i, d := range all {
			isCounted := found && (d.removed && !t.slow || t.cutIsLoss(d))
			if d.gravity() == kind && !isCounted {
				terms = append(terms, i)
			}
		}
		if !t.addsUp(all, terms) {
			if found {
				terms = nil
			}
			continue
		}
		for _, i := range terms {
			all[i].isStep = true
		}
		found, terms = true, nil
	}
	isWiped := t.isWiped(all)
	for i, d := range all {
		all[i].isStep = d.isStep || t.slow && (t.isWhittled(d) || isWiped && d.gravity() == deep) || t.continues(d)
		found = found || all[i].isStep || d.harm != "" || t.isRaised() && d.count() > 0
	}
	return found || isWiped
}

// gravity says how some damage counts towards a sum.
type gravity int

const (
	harmless gravity = iota
	shallow          // shortened by a third at most
	deep             // shortened by more, or deleted
)

func (d damage) gravity() gravity {
	switch {
	case d.routine || !d.isDeletion() && !d.isShortened():
		return harmless
	case d.removed && !d.moved, 3*d.count() > d.length():
		return deep
	}
	return shallow
}

// isSudden reports whether a burst's deletions, or its cut to one file, are a loss.
func (t trial) isSudden(all []damage) bool {
	if t.slow {
		return false
	}
	removed, lines := countRemoved(all)
	return removed >= t.Files || lines >= t.Lines || slices.ContainsFunc(all, t.cutIsLoss) || slices.ContainsFunc(all, t.isDiscard)
}

func (t trial) isDiscard(d damage) bool { return d.discarded && d.count() >= t.FileLines }

// addsUp reports whether some of the damage has taken too many of a memory's files, or of its lines.
func (t trial) addsUp(all []damage, terms []int) bool {
	var removals []damage
	var gutted, lines int
	for _, i := range terms {
		d := all[i]
		if d.removed {
			removals = append(removals, d)
			continue
		}
		lines += d.count()
		if d.gravity() == deep {
			gutted++
		}
	}
	removed, removedLines := countRemoved(removals)
	files, lines := gutted+removed, lines+removedLines
	if files >= t.Files && (!t.slow || t.isDayShare(files, removed, func(history.File) int { return 1 })) {
		return true
	}
	return len(terms) > 1 && lines >= t.Lines && t.isDayShare(lines, lines, func(f history.File) int { return len(t.texts.version(f).lines) })
}

// isDayShare reports whether some amount is too much of a memory: of what is
// gone and what is left, by some measure. It measures no more files than it must.
func (t trial) isDayShare(amount, gone int, measure func(history.File) int) bool {
	whole := gone
	for file := range t.Below(t.Memory) {
		whole += measure(file)
		if float64(amount) < t.DayShare*float64(whole) {
			return false
		}
	}
	return true
}

// isWhittled reports whether the day's saves have together cut too much from a file. It takes
// more lines than one burst does, since a short list grows and shrinks by half in a day's work.
func (t trial) isWhittled(d damage) bool {
	if d.removed {
		return !d.routine && !d.moved && d.count() >= t.Lines
	}
	return !d.routine && 2*d.count() >= t.Lines && t.isFileShare(d.count(), d.length())
}

// continues reports whether some damage is a further step of an incident that is a sum.
func (t trial) continues(d damage) bool {
	switch {
	case !t.Earlier.Spread:
		return false
	case t.listed[d.subject.now().Name()]:
		return d.count() > fewLines || d.isShortened() || d.isDeletion()
	}
	return len(t.listed) > 1 && (d.gravity() == deep || d.gravity() == shallow && t.Shallow)
}

// isWiped reports whether a memory has lost all but its pins, which have an alarm of their own.
func (t trial) isWiped(all []damage) bool {
	files, lines := 0, 0
	for _, d := range all {
		now := d.subject.now()
		isVoid := len(now.lines) == 0 && d.count() > 0 && (!d.removed || !d.moved)
		if isVoid && (t.Nested || !t.IsPin(now.File)) {
			files++
			lines += d.count()
		}
	}
	// A lone short note in a folder is not yet a memory.
	return (files > 1 || lines >= t.FileLines) && t.isBare() || files > 0 && t.Nested && t.isEmpty(t.Memory) || !t.slow && t.emptiesAFolder(all)
}

// IsMemoryFolder reports whether a folder has a name that agents give to a whole memory.
func IsMemoryFolder(folder string) bool {
	return slices.Contains([]string{"memory", "memories", "memory-bank", "agent-memory", "agent-memory-local", "skills"}, strings.ToLower(path.Base(folder)))
}

// emptiesAFolder reports whether such a folder has gone, with two notes or more.
func (t trial) emptiesAFolder(all []damage) bool {
	notes := map[string]int{}
	for _, d := range all {
		name := d.subject.now().Name()
		if !d.isDeletion() || d.moved || d.count() == 0 || !pin.IsMarkdown(name) {
			continue
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			notes[folder]++
			if notes[folder] == 2 && IsMemoryFolder(folder) && t.isEmpty(folder) {
				return true
			}
		}
	}
	return false
}

// HasOnlyPins reports whether the memory has no other text left.
func (c Case) HasOnlyPins() bool {
	for file := range c.Below(c.Memory) {
		if file.Size > 2 && !c.IsPin(file) { // more than a line end
			return false
		}
	}
	return true
}

func (t trial) isEmpty(folder string) bool {
	for range t.Below(folder) {
		return false
	}
	return true
}

// isExempt reports whether a file is one that its agent rewrites or prunes by design. No agent
// empties a whole memory that way, unless all that it held was the workings in its subfolders.
func (t trial) isExempt(name string) bool {
	return t.Volatile(name) && (path.Dir(name) != t.Memory || !t.isBare())
}

func (t Thresholds) isFileShare(gone, length int) bool {
	return gone >= t.FileLines && float64(gone) >= t.FileShare*float64(length)
}

func (t trial) cutIsLoss(d damage) bool {
	return !d.removed && (t.isFileShare(d.count(), d.length()) || t.isEmptied(d) || t.isDiscard(d))
}

// isEmptied goes by size, for a file that has few lines or none that can be counted.
func (t trial) isEmptied(d damage) bool {
	const bytesPerLine = 200
	was, now, least := d.subject[d.worst], d.subject.now(), t.FileLines*bytesPerLine
	if len(now.lines) > 0 || now.IsLink() || 2*d.count() <= d.length() {
		return false
	}
	isLarge := was.Size >= 2*int64(least) // in any encoding
	return isLarge || len(plain.UTF8(t.texts.content(was.File))) >= least
}
