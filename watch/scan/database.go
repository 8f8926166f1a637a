package scan

import (
	"errors"
	"time"

	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/confine"
	"sidecar/memory/database"
)

// How long a scan keeps trying to read a database between its writer's commits.
const (
	patience      = 2 * time.Second
	shortPatience = 200 * time.Millisecond
)

// withJournals has an entry's stat take in the journals beside it, so that a write to one alone is noticed.
func (w *walk) withJournals(e entry) entry {
	e.mayHaveJournal = e.mayHaveJournal && e.info.Kind == confine.Regular
	if e.mayHaveJournal {
		e.info, e.mayHaveJournal = database.Stat(w.door.Load(), e.rel, e.info)
	}
	return e
}

// read is [ReadVersion], but gives a database as a snapshot. Most files are opened only once.
func (w *walk) read(buf []byte, e entry) (Version, error) {
	door, name := w.door.Load(), w.root.NameOf(e.rel)
	isDatabase := func() bool { return database.Is(database.Head(door, e.rel)) }
	// With a journal, it may have no header yet, or one that is damaged or encrypted.
	hasLog := func() bool { return database.IsJournal(database.Head(door, e.rel+database.LogSuffix)) }
	isNamed := e.info.Kind == confine.Regular && database.HasUsualName(e.rel)
	if isNamed && isDatabase() || e.mayHaveJournal && (isNamed || isDatabase() || hasLog()) {
		return w.snapshot(e)
	}
	v, err := ReadVersion(door, buf, e.rel, name, e.info, w.MaxFile)
	isUnseen := errors.Is(err, confine.ErrUnstable) || err == nil && v.Content == nil && !v.IsLink()
	if database.Is(v.Content) || isUnseen && isDatabase() {
		return w.snapshot(e)
	}
	return v, err
}

func (w *walk) snapshot(e entry) (Version, error) {
	door, name, wait := w.door.Load(), w.root.NameOf(e.rel), patience
	if w.Hurried != nil && w.Hurried() {
		wait = shortPatience
	}
	s, err := database.Read(door, e.rel, w.MaxFile, wait)
	if w.ReadDatabase != nil {
		w.ReadDatabase(name, DatabaseRead{Size: s.Info.Size, Busy: errors.Is(err, database.ErrBusy), Behind: s.Behind})
	}
	v := newVersion(door, name, s.Hash, s.Info, s.Fresh)
	v.Inode, v.Content = s.Inode, s.Bytes
	return v, err
}

// DatabaseRead is how the reading of a database went.
type DatabaseRead struct {
	Size   int64
	Busy   bool // it failed, for want of a pause in the writes
	Behind bool // see [database.Snapshot]
}

// isJournal reports whether a file whose name leaves that open is a part of a database.
func (w *walk) isJournal(e entry) bool {
	main, mayBe := database.Of(e.rel)
	if !mayBe || e.info.Kind != confine.Regular {
		return false
	}
	door := w.door.Load()
	isSelected := w.root.Files.Reaches(main) && w.root.Files.Judge(main, false, w.signsIn) == memory.Recorded
	return isSelected && database.Is(database.Head(door, main)) || database.IsJournal(database.Head(door, e.rel))
}

// wasJournal reports whether a file that is gone was a journal, which format 1 recorded by itself.
func (w *walk) wasJournal(e entry) bool {
	_, mayBe := database.Of(e.rel)
	if !mayBe || e.was == nil {
		return false
	}
	content, _ := w.Past.Read(*e.was)
	return database.IsJournal(content)
}

// isShutDatabase reports whether a file that is gone would be left out by its name. An older record may have it, and its going is no loss.
func (w *walk) isShutDatabase(rel string) bool {
	return database.HasUsualName(rel) && !w.root.Files.Selects(rel, false)
}

// isFirstSnapshot reports whether the record has only the main file of a database, with its log apart.
// What the log had done to the rows is then no news.
func (w *walk) isFirstSnapshot(v Version) bool {
	if !database.Is(v.Content) {
		return false
	}
	isApart, _ := history.Ask(w.Past, func(s *history.Snapshot) bool {
		log, exists := s.Current().File(v.Name() + database.LogSuffix)
		return exists && log.Size > 0
	})
	return isApart
}
