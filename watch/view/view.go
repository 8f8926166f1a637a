// Package view is the files as they are now: the record, overlaid with what a scan has seen since.
//
// Every feature is a function from a [View] to records, a plan or findings.
package view

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/host"
	"sidecar/watch/alarm"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
)

// Settings are the owner's limits and thresholds.
type Settings struct {
	MaxFile  int64    // the longest file that is stored
	MaxSize  int64    // of all stored versions; past it some are shredded
	RuleDirs []string // further folders of operator rules: absolute, or relative to each project
	Loss     alarm.Thresholds
	Volatile *memory.Globs // files whose loss is no alarm; nil for those that the hosts rewrite by design

	AcceptUpstream bool // a pin that is one by default follows git
	AcceptConsent  bool // an edit that the owner allowed in an agent's window is approved
	AcceptMeant    bool // a loss is no alarm if its agent was warned, and made the call again
}

// DefaultSettings are those of an empty configuration.
func DefaultSettings() Settings {
	return Settings{MaxFile: scan.DefaultMaxFile, MaxSize: 2 << 30, Loss: alarm.Defaults, AcceptUpstream: true, AcceptConsent: true, AcceptMeant: true}
}

// Scope is the part of a view that outlasts a snapshot. It never changes: a change of policy makes a new one.
type Scope struct {
	Past     *history.Reader
	Settings Settings
	Layout   *roots.Layout
	Notable  history.Names // at least the files for which [Scope.IsNotable] holds
	Places   *scan.Memo    // where each root was last found
	Texts    *alarm.Memo
}

// NewScope reads what a history watches. That takes a look at each file's name.
func NewScope(past *history.Reader, settings Settings) (Scope, error) {
	return Scope{Past: past, Settings: settings, Places: scan.NewMemo(), Texts: &alarm.Memo{}}.Reload()
}

// Reload returns the scope as the record now has it.
func (c Scope) Reload() (Scope, error) {
	err := c.Past.View(func(s *history.Snapshot) error {
		c.Layout = roots.ReadLayout(s, c.Past.Dir())
		c.Notable = c.findNotable(s)
		return nil
	})
	return c, err
}

// FollowPolicy is a [Scope.Reload] for a scope whose notable names are up to date. It keeps them if the same files are pins.
func (c Scope) FollowPolicy() (Scope, error) {
	next, err := c.ReloadLayout()
	if err != nil || next.Layout.PinsAs(c.Layout) {
		return next, err
	}
	return c.Reload()
}

// findNotable reads the files on one core and tests them on another, since every start waits for it.
func (c Scope) findNotable(s *history.Snapshot) history.Names {
	const backlog = 1024
	files, notable := make(chan history.File, backlog), history.Names{}
	var tester sync.WaitGroup
	defer tester.Wait()
	defer close(files)
	tester.Go(func() {
		for file := range files {
			if c.IsNotable(file) {
				notable[file.Name()] = true
			}
		}
	})
	for _, root := range c.Layout.RootNames() {
		for file := range s.Current().Below(root) {
			files <- file
		}
	}
	return notable
}

// ReloadLayout is a [Scope.Reload] that looks at no file's name, and so leaves the notable ones as they are.
func (c Scope) ReloadLayout() (Scope, error) {
	err := c.Past.View(func(s *history.Snapshot) error {
		c.Layout = roots.ReadLayout(s, c.Past.Dir())
		return nil
	})
	return c, err
}

// IsNotable reports whether a version may be a pin, or may be cut short by the agent that loads it.
func (c Scope) IsNotable(file history.File) bool {
	return !file.Deleted && (c.Layout.MayPin(file) || host.MayBeCut(file.Name()))
}

// Noting returns the scope with some more notable names.
func (c Scope) Noting(names []string) Scope {
	if slices.ContainsFunc(names, func(name string) bool { return !c.Notable[name] }) {
		notable := history.NamesOf(names...)
		maps.Copy(notable, c.Notable)
		c.Notable = notable
	}
	return c
}

// Expecting returns the scope as it must be by the time that some records have receipts.
func (c Scope) Expecting(records []history.Record) Scope {
	var notable []string
	for _, record := range records {
		if change, ok := record.(history.Change); ok && c.IsNotable(change.File) {
			notable = append(notable, change.Name())
		}
	}
	return c.Noting(notable)
}

// Viewer gives views of the record. A recorder is one, and so is a [Scope].
type Viewer interface {
	// View calls use with the latest snapshot, for which the view lasts.
	View(use func(View) error) error
}

// View implements [Viewer].
func (c Scope) View(use func(View) error) error {
	return c.Past.View(func(s *history.Snapshot) error { return use(View{Scope: c, Snapshot: s}) })
}

// Ask returns the answer to one question about the latest view.
func Ask[T any](viewer Viewer, question func(View) T) (answer T, err error) {
	err = viewer.View(func(v View) error {
		answer = question(v)
		return nil
	})
	return answer, err
}

// Try is [Ask] for a question that can fail.
func Try[T any](viewer Viewer, question func(View) (T, error)) (answer T, err error) {
	err = viewer.View(func(v View) (err error) {
		answer, err = question(v)
		return err
	})
	return answer, err
}

// View is immutable, and belongs to one goroutine. The methods of its snapshot know only the record.
type View struct {
	Scope
	*history.Snapshot
	Seen
}

// Seen is what [Look] has found on disk. It is empty in a view of the record alone.
type Seen struct {
	Pending []history.Change // not recorded yet, by name; each has the seq that the next receipt would
	Blocked []history.Obstacle
	Moved   []history.RootMoved
	Absent  history.Names           // the roots whose folder is not there
	Content map[event.Digest][]byte // of the pending versions, as far as there is room
}

// Change returns the change that is pending for a name.
func (s Seen) Change(name string) (history.Change, bool) {
	i, found := slices.BinarySearchFunc(s.Pending, name, func(c history.Change, name string) int { return cmp.Compare(c.Name(), name) })
	if !found {
		return history.Change{}, false
	}
	return s.Pending[i], true
}

// File returns what a name holds now.
func (v View) File(name string) (history.File, bool) {
	if change, pending := v.Change(name); pending {
		return change.File, !change.Deleted
	}
	return v.Current().File(name)
}

// Latest returns a name's last version, which may be its deletion.
func (v View) Latest(name string) (history.File, bool) {
	if change, pending := v.Change(name); pending {
		return change.File, true
	}
	return v.Ever().File(name)
}

// Files yields those that are now below a folder, the pending ones first.
func (v View) Files(dir string) iter.Seq[history.File] {
	return func(yield func(history.File) bool) {
		for _, change := range v.Pending {
			if !change.Deleted && history.Within(change.Name(), dir) && !yield(change.File) {
				return
			}
		}
		for file := range v.Current().Below(dir) {
			if _, replaced := v.Change(file.Name()); !replaced && !yield(file) {
				return
			}
		}
	}
}

// Open returns a version's content, whether or not it is recorded yet.
func (v View) Open(file history.File) ([]byte, error) {
	if content, seen := v.Content[file.Ref.Hash]; seen {
		return content, nil
	}
	if !file.Ref.Stored {
		return nil, fmt.Errorf("it is fingerprinted but not stored (%w)", file.Withheld)
	}
	return v.Past.Read(file)
}

// Read is [View.Open] for a judgement, which does without the versions that cannot be had.
func (v View) Read(file history.File) ([]byte, bool) {
	content, err := v.Open(file)
	return content, err == nil
}

// AsInGit is [View.Read], but gives a link's text, which is what git keeps of one.
func (v View) AsInGit(file history.File) ([]byte, bool) {
	if file.IsLink() {
		return []byte(file.Link), true
	}
	return v.Read(file)
}

// IsVolatile reports whether a file is rewritten by design.
func (v View) IsVolatile(name string) bool {
	root, rel := v.Layout.Find(name)
	switch volatile := v.Settings.Volatile; {
	case volatile != nil:
		return volatile.Covers(rel) || volatile.Covers(name)
	case root == nil:
		return false
	}
	return root.Files.Homes.IsVolatile(root.RealPath(rel))
}

// Draft returns the roots, to be edited.
func (v View) Draft() *roots.Draft { return roots.NewDraft(v.Snapshot, v.Layout, v.Settings.RuleDirs) }
