package restore

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/dustin/go-humanize/english"

	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/database"
	"sidecar/watch/view"
)

const errInUse = history.Reason("a program has the database open; stop that, and restore again")

// isDatabase reports whether a step writes a database, or replaces one.
func isDatabase(v view.View, step Step) bool {
	holdsOne := func(file history.File) bool {
		const pageSize = 512 // the least; this spares reading nearly every other file
		if file.Size%pageSize != 0 {
			return false
		}
		content, _ := v.Read(file)
		return database.Is(content)
	}
	return database.HasUsualName(step.Name) || database.Is(step.content) || holdsOne(step.To) || step.Now != nil && holdsOne(*step.Now)
}

// vetDatabase marks a step that concerns a database, and refuses it while that is in use.
func vetDatabase(v view.View, step *Step) {
	step.isDatabase = isDatabase(v, *step)
	if !step.isDatabase {
		return
	}
	root, rel := v.Layout.Find(step.Name)
	door, err := root.Open()
	if err != nil {
		return
	}
	defer door.Close()
	if database.InUse(door, rel) {
		step.Refusal = string(errInUse)
	}
}

// lostDatabase plans to put a database back whole, since rows cannot be merged without knowing what they mean.
// So it leaves alone one that has been worked on since the damage. It reports false for any other kind of file.
func (p *planner) lostDatabase(injuries []injury, now history.File) bool {
	name, worst := now.Name(), injuries[len(injuries)-1] // the first, after which each was of a remnant
	good, _ := p.read(worst.good)
	if !database.Is(good) {
		return false
	}
	damaged, _ := p.read(worst.damaged)
	present, _ := p.read(now)
	newer := lastingRows(present).Minus(lastingRows(good))
	since := newer.Minus(lastingRows(damaged))
	if len(since) > 0 && database.Check(present) == nil {
		p.refuse(name, fmt.Errorf("it has gained or changed %s since the loss, and a database cannot be merged; "+
			"restore it with --at %d all the same, and history keeps them", english.Plural(len(since), "row", ""), worst.good.Seq))
		return true
	}
	step := p.withLog(Step{Name: name, To: worst.good}, math.MaxInt64)
	step.DropsRows = len(newer)
	p.add(step)
	return true
}

// lastingRows gives none for what cannot be read.
func lastingRows(image []byte) database.Marks {
	tables, _ := database.Tables(image)
	rows, _ := database.Wholes(image)
	return rows.Of(database.Lasting(tables))
}

// Format 1 recorded a database's main file and its journals as files of their own.

// isJournal reports whether a version is such a journal, which comes back only as a part of its database.
func (p *planner) isJournal(file history.File) bool {
	name, mayBe := database.Of(file.Name())
	if !mayBe {
		return false
	}
	main, _ := p.Ever().File(name)
	content, _ := p.Read(main)
	own, _ := p.Read(file)
	return database.HasJournalName(file.Name()) || database.Is(content) || database.IsJournal(own)
}

// withLog folds into a step's version the log that was recorded after it, up to some receipt, if the two make a sound database.
func (p *planner) withLog(step Step, until int64) Step {
	name := step.To.Name()
	if _, hadLog := p.Ever().File(name + database.LogSuffix); !hadLog || step.To.Deleted || step.To.Seq == 0 {
		return step
	}
	for version := range p.Versions(name) {
		if version.Seq > step.To.Seq {
			until = min(until, version.Seq)
		}
	}
	last, _ := p.Version(name+database.LogSuffix, until)
	if last.Deleted {
		last, _ = p.Version(name+database.LogSuffix, last.Seq-1)
	}
	if last.Seq < step.To.Seq { // a checkpoint has put it in the main file
		return step
	}
	main, _ := p.Read(step.To)
	log, _ := p.Read(last)
	folded, hasCommits := database.Fold(main, log, p.Settings.MaxFile)
	if !hasCommits || database.Check(folded) != nil {
		return step
	}
	whole := mergedStep(step.To, folded)
	whole.Merged = false
	return whole
}

// clearJournals leaves a database with no journal, which SQLite would apply to whatever takes its place.
// The database stays as it was recorded, at each step.
func (w *Writer) clearJournals(door *confine.Root, rel string, step Step) error {
	if database.InUse(door, rel) {
		return errInUse
	}
	journals := database.Journals(door, rel)
	if len(journals) == 0 {
		return nil
	}
	now, err := database.Read(door, rel, w.Settings.MaxFile, time.Second)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, confine.ErrNotRegular): // SQLite would throw them away too
	case err != nil:
		return err
	case step.Now == nil || now.Hash != step.Now.Ref.Hash || now.Bytes == nil:
		return errors.New(changedMeanwhile)
	default:
		isFree := func(old string) bool { return !database.InUse(door, old) && !database.InUse(door, rel) }
		err := door.Rewrite(rel, confine.Version{Content: now.Bytes, Mode: now.Info.Mode}, isFree)
		if errors.Is(err, confine.ErrUnstable) {
			return errInUse
		} else if err != nil {
			return err
		}
	}
	return door.Unlink(journals...)
}
