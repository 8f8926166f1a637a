package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/confine"
	"sidecar/memory/database"
	"sidecar/watch/roots"
)

// walk is a scan's work in one root.
type walk struct {
	*Scan
	root     *roots.Root
	rels     []string
	findings chan *finding

	ctx     context.Context //nolint:containedctx // a walk is one call's worth of state
	workers *errgroup.Group
	door    atomic.Pointer[confine.Root] // nil if the root is gone

	modes sync.Map // by folder: what folderModes returns
	signs sync.Map // by folder: what signsIn returns

	location confine.Location
	movedTo  string
}

func (w *walk) activity() int64 {
	if door := w.door.Load(); door != nil {
		return door.Activity() + w.counted.Load()
	}
	return 0
}

func (w *walk) run(ctx context.Context, last confine.Location) error {
	w.workers, w.ctx = errgroup.WithContext(ctx)
	w.workers.SetLimit(2 * runtime.GOMAXPROCS(0)) // some are waiting for the disk

	blocked := w.open()
	if door := w.door.Load(); door != nil {
		defer door.Close()
	}
	if w.location != last && !w.Narrow || blocked != nil {
		w.rels = []string{""}
	}
	if w.Listener != nil && slices.Contains(w.rels, "") {
		w.Listener.Anchor(w.root, w.location != last)
	}
	if blocked != nil {
		return w.block("", blocked, false)
	}
	if w.door.Load() == nil && w.root.Name != history.OwnRoot && !w.root.Discovered {
		if err := w.block("", history.RootMissing, false); err != nil {
			return err
		}
	}
	w.workers.Go(func() error { return inChunks(w, w.rels, w.target) })
	return w.workers.Wait()
}

// open opens the root if it is where it was recorded. An error means that
// nothing can be said of its files; a root that is really gone is no error.
func (w *walk) open() (err error) {
	if w.location, err = roots.Locate(string(w.root.Path)); err != nil {
		return err
	}
	dir, here := string(w.root.Dir), w.location
	if !here.IsDir() && dir != "" && here.Path != dir {
		// The path has lost its way, which says nothing of the directory.
		if here, err = roots.Locate(dir); err != nil {
			return err
		}
		if here.IsDir() {
			return fmt.Errorf("its path no longer leads to %s", dir)
		}
	}
	switch {
	case dir == "" && here.IsDir():
		return history.RootUnscanned
	case dir == "":
		return nil
	case here.IsDir() && here.Path != dir:
		w.movedTo = here.Path
		return history.RootElsewhere
	case here.Disk != string(w.root.Disk):
		return history.RootOtherDisk
	case !here.IsDir():
		return nil
	}
	door, err := w.root.Open()
	w.door.Store(door)
	return err
}

// OpenRoot opens a root if it is where it was recorded. The door is nil if the root is gone.
func OpenRoot(root *roots.Root, memo *Memo) (*confine.Root, error) {
	if memo.IsStuck(root.Name) {
		return nil, ErrStalled
	}
	w := &walk{root: root}
	err := w.open()
	return w.door.Load(), err
}

// share hands work to a free worker, or else does it.
func (w *walk) share(work func() error) error {
	if w.workers.TryGo(work) {
		return nil
	}
	return work()
}

// inChunks shares out the items, a few at a time.
func inChunks[T any](w *walk, items []T, do func(T) error) error {
	const chunkSize = 32
	for len(items) > 0 {
		chunk := items[:min(chunkSize, len(items))]
		work := func() error {
			for _, item := range chunk {
				if err := do(item); err != nil {
					return err
				}
			}
			runtime.Gosched() // or a commit waits out a time slice after each of its syncs
			return nil
		}
		items = items[len(chunk):]
		if len(items) == 0 {
			return work()
		}
		if err := w.share(work); err != nil {
			return err
		}
	}
	return nil
}

// entry is one path, as it is on disk and as it was recorded.
type entry struct {
	rel      string
	admitted bool
	regular  bool // as its folder's listing has it
	info     confine.Info
	err      error // from stat

	mayHaveJournal bool // unless its folder's listing shows none

	was      *history.File // recorded at this name
	hadBelow bool          // files are recorded below it
	tries    int
}

// target looks at one path that was asked for, whatever it is.
func (w *walk) target(rel string) error {
	e := entry{rel: rel, admitted: w.root.Files.Reaches(rel)}
	err := w.Past.View(func(s *history.Snapshot) error {
		if file, ok := s.Current().File(w.root.NameOf(rel)); ok {
			e.was = &file
		}
		e.hadBelow = s.Current().IsDir(w.root.NameOf(rel))
		return nil
	})
	if err != nil {
		return err
	}
	return w.visit(w.stat(e))
}

func (w *walk) stat(e entry) entry {
	e.err, e.mayHaveJournal = fs.ErrNotExist, true
	if door := w.door.Load(); door != nil && e.admitted {
		e.info, e.err = door.Stat(e.rel)
	}
	return e
}

// gone reports whether an error proves that nothing is at a path. A link in
// place of a folder does: what lies behind it is not in the root.
func gone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, confine.ErrLink) }

func (w *walk) visit(e entry) error {
	switch {
	case w.ctx.Err() != nil:
		return w.ctx.Err()
	case !e.admitted || gone(e.err):
		return errors.Join(w.removeFile(e, !e.admitted || w.wasJournal(e) || w.isShutDatabase(e.rel)), w.removeBelow(e))
	case e.err != nil:
		return w.failed(e, e.err)
	case e.info.Kind == confine.Directory:
		return w.folder(e)
	}
	if err := w.removeBelow(e); err != nil {
		return err
	}
	e.hadBelow = false
	verdict := w.root.Files.Judge(e.rel, e.info.Kind == confine.Symlink, w.signsIn)
	switch {
	case verdict != memory.Recorded:
		return w.leaveOut(e, verdict)
	case e.info.Size > memory.LargestSkillFile && w.root.Files.MayBeAsset(e.rel), w.isJournal(e):
		return w.leaveOut(e, memory.Unselected)
	case e.info.Kind == confine.Special:
		refused := !w.Layout.PinsWhole(w.root.NameOf(e.rel))
		return errors.Join(w.removeFile(e, false), w.block(e.rel, confine.ErrNotRegular, refused))
	}
	return w.file(e)
}

// failed deals with an entry that could not be read.
func (w *walk) failed(e entry, err error) error {
	if gone(err) || errors.Is(err, confine.ErrNotRegular) {
		// It changed since the stat, so start again.
		e.tries++
		if e.tries < 4 {
			return w.visit(w.stat(e))
		}
		err = confine.ErrUnstable
	}
	// What we choose not to read is only refused, unless it hides something that matters.
	// A mount matters wherever a link would.
	byChoice := errors.Is(err, confine.ErrTooLarge) || errors.Is(err, confine.ErrEscape) && !w.root.Files.Selects(e.rel, true)
	return w.block(e.rel, err, byChoice && e.was == nil && !e.hadBelow && !w.Layout.PinsWhole(w.root.NameOf(e.rel)))
}

func (w *walk) folder(e entry) error {
	dir, err := w.door.Load().OpenDir(e.rel)
	if err != nil {
		return w.failed(e, err)
	}
	entries, err := w.list(dir, e.rel)
	if err != nil {
		dir.Close()
		return w.failed(e, err)
	}
	entries, err = w.describe(dir, e.rel, entries)
	dir.Close()
	if err != nil {
		return err
	}
	if err := w.removeFile(e, false); err != nil {
		return err
	}
	files := entries[:0]
	for _, child := range entries {
		if child.err != nil || child.info.Kind != confine.Directory {
			files = append(files, child)
		} else if err := w.descend(child); err != nil {
			return err
		}
	}
	return inChunks(w, files, w.visit)
}

// descend is a function of its own so that only a folder's entry moves to the heap.
func (w *walk) descend(e entry) error {
	return w.share(func() error { return w.visit(e) })
}

func (w *walk) removeFile(e entry, excluded bool) error {
	if e.was == nil {
		return nil
	}
	change := history.Change{File: *e.was, Excluded: excluded}
	change.Deleted = true
	return w.tell(finding{change: change, isNews: true})
}

func (w *walk) removeBelow(e entry) error {
	if !e.hadBelow {
		return nil
	}
	files, err := history.Ask(w.Past, func(s *history.Snapshot) []history.File {
		return slices.Collect(s.Current().Below(w.root.NameOf(e.rel)))
	})
	for i := 0; i < len(files) && err == nil; i++ {
		_, rel := w.Layout.Find(files[i].Name())
		err = w.removeFile(entry{was: &files[i]}, !e.admitted || database.HasJournalName(rel) || w.isShutDatabase(rel))
	}
	return err
}

func (w *walk) block(rel string, cause error, refused bool) error {
	obstacle := history.Obstacle{Name: event.Text(w.root.NameOf(rel)), Reason: reasonOf(cause), Refused: refused}
	return w.tell(finding{obstacle: &obstacle})
}

func reasonOf(cause error) history.Reason {
	switch {
	case errors.Is(cause, confine.ErrEscape):
		return history.OtherFilesystem
	case errors.Is(cause, confine.ErrUnmounted):
		return history.VolumeAway
	}
	return history.ReasonOf(cause)
}

func (w *walk) tell(f finding) error {
	select {
	case w.findings <- &f:
		return nil
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
}
