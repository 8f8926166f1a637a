package restore

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
	"sidecar/watch/view"
)

const (
	workers = 8 // each mostly waits for a sync

	// A writer that opened a file just before it was replaced has this long to write.
	stragglerTime = 50 * time.Millisecond
	// One that still has it open after this long means to go on writing.
	lingerTime = 2 * time.Second
)

// Result is what a restore did. A step with a refusal was not carried out.
type Result struct {
	ID    int64 // for undoing it; 0 if nothing was written
	Steps []Step
}

// Writer carries steps out. Whatever it displaces is recorded before it is removed.
type Writer struct {
	view.Scope
	// Record stores a version that was displaced, and commits its receipt.
	Record func(scan.Version) error

	littered atomic.Bool
}

// Littered reports whether a failing disk may have left files behind, for [Writer.ClearUp].
func (w *Writer) Littered() bool { return w.littered.Load() }

// Write returns what it wrote in a root, by name. It marks the steps that failed.
func (w *Writer) Write(root *roots.Root, steps []*Step) (map[string]history.File, error) {
	door, err := root.Open()
	if errors.Is(err, fs.ErrNotExist) {
		err = confine.MakeRoot(root.Files.Dir, confine.Version{Folders: steps[0].To.Folders}, (*confine.Owner)(root.Owner))
		if err == nil {
			door, err = root.Open()
		}
	}
	if err != nil {
		for _, step := range steps {
			step.Refusal = "its root cannot be opened: " + history.ReasonOf(err).Error()
		}
		return nil, nil
	}
	defer door.Close()

	var writers errgroup.Group
	writers.SetLimit(workers)
	displaced := make([]bool, len(steps))
	for i, step := range steps {
		writers.Go(func() (err error) {
			if displaced[i], err = w.write(door, *step); err != nil {
				step.Refusal = history.ReasonOf(err).Error()
			}
			if confine.IsDiskFault(err) || errors.Is(err, confine.ErrRaced) {
				w.littered.Store(true)
			}
			return nil
		})
	}
	_ = writers.Wait()
	if slices.Contains(displaced, true) {
		yieldToWriters(door, steps)
	}
	written := map[string]history.File{}
	for i, step := range steps {
		_, rel := history.Split(step.Name)
		if displaced[i] {
			known := func(f history.File) bool {
				return f.SameContent(step.To) || step.Now != nil && f.SameContent(*step.Now)
			}
			refusal, err := w.collectDisplaced(door, rel, step.Name, known)
			step.Refusal = cmp.Or(refusal, step.Refusal)
			if err != nil {
				return nil, err
			}
		}
		if step.Refusal != "" {
			continue
		}
		written[step.Name] = step.To
		if step.To.Deleted {
			door.Prune(rel)
		}
	}
	return written, nil
}

// yieldToWriters puts back each displaced file that a program keeps open, or all that it wrote from then on would be lost.
func yieldToWriters(door *confine.Root, steps []*Step) {
	var held []*Step
	for deadline := time.Now().Add(lingerTime); time.Now().Before(deadline); {
		time.Sleep(stragglerTime)
		inUse := confine.DisplacedInUse()
		held = slices.DeleteFunc(slices.Clone(steps), func(step *Step) bool {
			if len(inUse) == 0 {
				return true
			}
			_, rel := history.Split(step.Name)
			info, err := door.Stat(confine.Displaced(rel))
			return err != nil || !inUse[info.ID]
		})
		if len(held) == 0 {
			return
		}
	}
	for _, step := range held {
		_, rel := history.Split(step.Name)
		err := door.SwapBack(rel)
		if err == nil {
			step.Refusal = "a program has it open for writing; stop that, and restore again"
		}
	}
}

func (w *Writer) write(door *confine.Root, step Step) (displaced bool, err error) {
	_, rel := history.Split(step.Name)
	if step.isDatabase {
		if err := w.clearJournals(door, rel, step); err != nil {
			return false, err
		}
	}
	if step.To.Deleted {
		err := door.Displace(rel)
		return err == nil, err
	}
	content, err := step.bytes(w.Past)
	if err != nil {
		return false, err
	}
	return door.Replace(rel, confine.Version{Content: content, Mode: step.To.Mode, Link: string(step.To.Link), Folders: step.To.Folders})
}

// collectDisplaced removes what a restore displaced from rel, having recorded it
// unless it is known. What cannot be stored is put back, and that is the refusal.
func (w *Writer) collectDisplaced(door *confine.Root, rel, name string, known func(history.File) bool) (refusal string, err error) {
	var recorded history.File
	for range 20 { // a writer may still have it open
		info, err := door.Stat(confine.Displaced(rel))
		if errors.Is(err, fs.ErrNotExist) {
			return refusal, nil
		}
		var v scan.Version
		if err == nil {
			v, err = scan.ReadVersion(door, nil, confine.Displaced(rel), name, info, w.Settings.MaxFile)
		}
		switch {
		case errors.Is(err, confine.ErrUnstable):
		case err == nil && (known(v.File) || v.SameContent(recorded)):
			if err := door.Remove(confine.Displaced(rel)); err != nil {
				w.littered.Store(true)
				return "a temporary file is left beside it: " + history.ReasonOf(err).Error(), nil
			}
			return refusal, nil
		case err == nil && (v.IsLink() || v.Size <= w.Settings.MaxFile && v.Info.Links == 1):
			recorded = v.File
			if err := w.Record(v); err != nil {
				return "", err
			}
		case refusal == "" && door.SwapBack(rel) == nil:
			refusal = "it was replaced meanwhile by something that cannot be stored"
			if info.Kind == confine.Directory {
				refusal = "a folder has taken its name"
			}
		default:
			return "what it replaced cannot be stored, and is left as " + confine.Displaced(rel), nil
		}
	}
	return "what it replaced is still being written to, and is left as " + confine.Displaced(rel), nil
}

// ClearUp finishes a restore that was interrupted, recording what it had displaced.
func (w *Writer) ClearUp() (err error) {
	scan.EachFolder(w.Layout, func(root *roots.Root, door *confine.Root, dir string, listed []confine.Listed) bool {
		err = w.collectLeftovers(root, door, dir, listed)
		_ = door.SyncFolder(dir) // or a leftover that the restore had just removed could come back
		return err == nil
	})
	return err
}

func (w *Writer) collectLeftovers(root *roots.Root, door *confine.Root, dir string, listed []confine.Listed) error {
	displaced, names := history.Names{}, make([]string, 0, len(listed))
	for _, l := range listed {
		names = append(names, l.Name)
		if leftover, hasValue := confine.IsLeftover(l.Name); hasValue {
			displaced[history.Join(dir, confine.DisplacedName(l.Name))] = true
		} else if leftover {
			_ = door.Remove(history.Join(dir, l.Name)) // it is only litter
		}
	}
	if len(displaced) == 0 {
		return nil
	}
	// A leftover is named after its file, which is on disk or was when it was last recorded.
	versions, err := history.Ask(w.Past, func(s *history.Snapshot) map[string][]history.File {
		recorded, _ := s.Current().Children(root.NameOf(dir))
		for _, file := range recorded {
			names = append(names, path.Base(file.Name()))
		}
		versions := map[string][]history.File{}
		for _, base := range names {
			if rel := history.Join(dir, base); displaced[confine.Displaced(rel)] {
				versions[rel] = slices.DeleteFunc(slices.Collect(s.Versions(root.NameOf(rel))), func(f history.File) bool { return !f.IsLink() && !s.Available(f) })
			}
		}
		return versions
	})
	for rel, known := range versions {
		// The first round may only free the name that the second needs.
		for round := 0; round < 2 && err == nil; round++ {
			_ = door.Resume(rel) // what cannot be mended stays on disk
			_, err = w.collectDisplaced(door, rel, root.NameOf(rel), func(f history.File) bool { return slices.ContainsFunc(known, f.SameContent) })
		}
	}
	return err
}
