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
	wasGone := len(damaged) == 0
	newer := rowsThatCount(present, wasGone).Minus(rowsThatCount(good, wasGone))
	since := newer.Minus(rowsThatCount(damaged, wasGone))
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

// rowsThatCount gives the lasting ones or, of a database that was lost whole, all. It gives none for what cannot be read.
func rowsThatCount(image []byte, wasGone bool) database.Marks {
	tables, _ := database.Tables(image)
	if !wasGone {
		tables = database.Lasting(tables)
	}
	rows, _ := database.Wholes(image)
	return rows.Of(tables)
}

// Format 1 recorded a database's main file and its journals as files of their own.

// IsJournal reports whether a version is such a journal, which counts only as a part of its database.
func IsJournal(v view.View, file history.File) bool {
	name, mayBe := database.Of(file.Name())
	if !mayBe || database.HasUsualName(name) {
		return mayBe
	}
	main, _ := v.Ever().File(name)
	content, _ := v.Read(main)
	own, _ := v.Read(file)
	return database.Is(content) || database.IsJournal(own)
}

func (p *planner) isJournal(file history.File) bool { return IsJournal(p.View, file) }

const errLogPurged = history.Reason("its log was shredded, by purge")

// WithLog folds into a version the log that it had as of a receipt, if the two make a sound database.
// Otherwise it returns the version as it is, and no content.
func WithLog(v view.View, file history.File, until int64) (whole history.File, content []byte, err error) {
	last, hasLog := logOf(v, file, until)
	if !hasLog {
		return file, nil, nil
	}
	main, isThere := v.Read(file)
	if !isThere || !v.Available(file) && file.Size > 0 {
		return file, nil, nil
	}
	if v.Shredded(last) == history.Purged {
		return file, nil, errLogPurged
	}
	log, _ := v.Read(last)
	folded, hasCommits := database.Fold(main, log, v.Settings.MaxFile)
	isSound := hasCommits && database.Check(folded) == nil
	if !isSound {
		return file, nil, nil
	}
	return mergedStep(file, folded).To, folded, nil
}

// logOf returns the last log that was recorded with a version or after it, up to some receipt.
func logOf(v view.View, file history.File, until int64) (history.File, bool) {
	name := file.Name() + database.LogSuffix
	if _, hadLog := v.Ever().File(name); !hadLog || file.Deleted || file.Seq == 0 {
		return history.File{}, false
	}
	for log := range v.Versions(name) {
		if log.At.Equal(file.At) { // one scan found both
			until = max(until, log.Seq)
		}
	}
	var next history.File
	for version := range v.Versions(file.Name()) {
		if version.Seq > file.Seq {
			next, until = version, min(until, version.Seq)
			break
		}
	}
	last, _ := v.Version(name, until)
	if last.Deleted && next.Seq != 0 || last.At.Equal(next.At) && last.Seq != 0 { // that goes with the next version
		last, _ = v.Version(name, last.Seq-1)
	}
	isCheckpointed := last.Seq < file.Seq && !last.At.Equal(file.At)
	return last, !last.Deleted && last.Size > 0 && !isCheckpointed
}

// withLog is [WithLog] for a step.
func (p *planner) withLog(step Step, until int64) Step {
	var err error
	step.To, step.content, err = WithLog(p.View, step.To, until)
	if err != nil {
		p.refuse(step.Name, err)
	}
	return step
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
