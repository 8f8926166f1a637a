// Package alarm judges changes: whether memory was lost, and whether a sweep
// left the pins alone. It does no I/O of its own.
package alarm

import (
	"cmp"
	"iter"
	"slices"
	"sync"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/text"
)

// Thresholds say how much must go for it to be a loss.
type Thresholds struct {
	Files     int     // removed or gutted in a burst; also the least for DayShare
	Lines     int     // held by the files removed in a burst
	FileShare float64 // of a surviving file's lines
	FileLines int     // the least for FileShare
	DayShare  float64 // of a memory's files or lines, gone within a day; at 1 nothing is added up across bursts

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

// Case is what happened in one memory.
type Case struct {
	Memory string
	Nested bool // it is one of several in its root, and to empty it is a loss however small it was

	// Burst has, for each name that was updated or deleted, its versions from just before that until now.
	Burst [][]history.File
	// Day gives, for each name that has shrunk or gone within a day, its largest version and its last.
	// It may be empty if the burst shrank nothing. Since gives the first of those with all that followed.
	Day   func() [][]history.File
	Since func(history.File) []history.File

	// Earlier is the incident that the burst belongs to, if any. Whatever it has lost then counts.
	Earlier history.Loss
	Shallow bool // it is made of cuts that would each pass for an edit

	// Written and Older are the files that are there now. Moved text is likeliest
	// in the first, so the others are read only if those explain too little.
	Written iter.Seq[history.File] // by the burst
	Older   iter.Seq[history.File]
	// Elsewhere gives those that the root's other memories got from a time on.
	Elsewhere func(since time.Time) iter.Seq[history.File]

	Below func(dir string) iter.Seq[history.File] // those of the memory
	File  func(name string) (history.File, bool)

	// Discarded reports whether a save is no edit at all, as when git puts a file back over lines that were in no commit. It may be nil.
	Discarded func(before, after history.File) bool
	Kept      text.Set // lines that git took out, and still has

	IsPin    func(history.File) bool
	Volatile func(name string) bool // rewritten by design
	Read     Reader
	Memo     *Memo // may be nil
}

// Verdict is what a burst comes to. Both lists are by name, and one at least is empty.
type Verdict struct {
	Lost   []history.LostFile
	Spread bool               // as in [history.Loss]
	Tidied []history.LostFile // much text went, but in a way that looks meant
}

// Judge returns what was lost, if that is enough for an alarm.
//
// Only text that is no longer anywhere in the memory counts. But a loss also lists the
// files that its burst removed and did not move, even if older files have their text.
func (t Thresholds) Judge(c Case) Verdict {
	texts, done := c.Memo.use(c.Read)
	defer done()
	trial := trial{Thresholds: t, Case: c, texts: texts, listed: history.NamesOfLost(c.Earlier.Files)}
	trial.isBare = sync.OnceValue(c.HasOnlyPins)
	verdict := trial.weigh(c.Burst)
	if !trial.isRaised() && t.DayShare < 1 {
		verdict = trial.overTheDay(verdict)
	}
	return trial.withDatabases(verdict)
}

// trial is one judgement.
type trial struct {
	Thresholds
	Case
	texts  texts
	isBare func() bool   // the memory has nothing left but pins
	listed history.Names // in the earlier incident
	slow   bool          // it is of the day, in which a file may have been moved to what is now an older one
}

func (t trial) isRaised() bool { return t.Earlier.Incident != 0 }

// weigh narrows down what is missing, the cheapest step first, for as long as it would be worth telling.
func (t trial) weigh(histories [][]history.File) Verdict {
	subjects, volatile := t.subjects(histories)
	harms := make([]spoilt, len(subjects))
	for i, s := range subjects {
		if !t.slow { // harm is never gradual
			harms[i] = t.texts.spoilt(s)
			harms[i].discarded = t.isDiscarded(s)
		}
	}
	var all []damage
	stillMatters := func(missing text.Set) bool {
		all = damages(subjects, harms, missing)
		return t.isLoss(all)
	}
	if !stillMatters(lacking(subjects, byLines)) {
		return Verdict{}
	}
	missing := lacking(slices.Concat(subjects, volatile), t.texts.lostTo)
	missing = t.texts.discount(missing.Minus(t.Kept), t.Written)
	if !stillMatters(missing) {
		return Verdict{}
	}
	unmoved := map[int]bool{}
	for i, d := range all {
		unmoved[i] = !t.slow && d.removed && d.count() > 0 && !d.moved
	}
	missing = t.texts.discount(missing, t.Older)
	if t.slow && len(subjects) > 0 {
		first := slices.MinFunc(subjects, func(a, b subject) int { return a[1].At.Compare(b[1].At) })
		missing = t.texts.discount(missing, t.Elsewhere(first[1].At.Add(-t.Gap)))
	}
	if !stillMatters(missing) {
		return Verdict{}
	}
	all = damages(subjects, harms, missing) // with no steps marked
	t.markRoutine(all)
	if !t.isLoss(all) {
		return t.tidied(all)
	}
	if t.isBare() { // a memory that is gone comes back whole
		for _, s := range volatile {
			all = append(all, s.damage(missing))
		}
	}
	isSpread := t.Earlier.Spread || slices.ContainsFunc(all, func(d damage) bool { return d.isStep })
	return Verdict{Lost: t.report(all, unmoved), Spread: isSpread}
}

func (t trial) tidied(all []damage) Verdict {
	if t.slow || !t.isSudden(all) {
		return Verdict{}
	}
	return Verdict{Tidied: t.report(only(all, func(d damage) bool { return d.routine }), nil)}
}

// subjects sets apart the volatile files, of which only those that are gone matter at all.
func (t trial) subjects(histories [][]history.File) (subjects, volatile []subject) {
	for _, versions := range histories {
		now := versions[len(versions)-1]
		isVolatile := t.isExempt(now.Name())
		if isVolatile && !now.Deleted {
			continue
		}
		switch s := t.texts.newSubject(versions); {
		case s == nil:
		case isVolatile:
			volatile = append(volatile, s)
		default:
			subjects = append(subjects, s)
		}
	}
	return subjects, volatile
}

func damages(subjects []subject, harms []spoilt, missing text.Set) (all []damage) {
	for i, s := range subjects {
		d := s.damage(missing)
		d.spoilt = harms[i]
		all = append(all, d)
	}
	markMoved(all)
	return all
}

func (t trial) report(all []damage, unmoved map[int]bool) (lost []history.LostFile) {
	var edits []damage
	var deleted []string
	_, shed := countRemoved(only(all, func(d damage) bool { return d.moved }))
	for i, d := range all {
		isPart := t.cutIsLoss(d) || d.isDeletion() && shed >= t.Lines || d.isWorthRestoring() || unmoved[i]
		// Over hours, much else happens that is no part of the loss.
		isBystander := t.slow && !t.isBare() || t.Earlier.Spread && d.routine
		if !d.isStep && d.harm == "" && (!isPart || isBystander) {
			edits = append(edits, d)
			continue
		}
		lost = append(lost, d.report(t.Thresholds))
		if d.removed {
			deleted = append(deleted, d.subject.now().Name())
		}
	}
	for _, d := range edits {
		d.links = d.lostLinksTo(deleted, t.Read)
		if d.lostItsLinks() {
			lost = append(lost, d.report(t.Thresholds))
		}
	}
	slices.SortFunc(lost, byName)
	return lost
}

func byName(a, b history.LostFile) int { return cmp.Compare(a.Name, b.Name) }
