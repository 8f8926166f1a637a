package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/confine"
	"sidecar/memory/host"
)

// ErrBadRoot marks a directory that cannot be a root.
var ErrBadRoot = errors.New("cannot watch")

// Source is a directory that the owner asks to have watched.
type Source struct {
	Name        string // empty to take it from the path
	Path        string // absolute
	Patterns    history.Patterns
	RestorePins bool
	Only        []event.Text // for a discovered one: all that is read in it
}

// Wanted is what a run is asked to watch, besides the roots of earlier runs.
type Wanted struct {
	ConfigFile string   // absolute; it and the rules beside it are pins
	Configured []Source // added only if nothing is Given
	Given      []Source
	Discovered []Source // added, if nothing is Given, once they exist

	// Assumed says that nobody chose ConfigFile. It then does not displace
	// another file that an earlier run was given.
	Assumed bool
}

// Define records the roots that are wanted. It approves nothing.
func (r *Recorder) Define(ctx context.Context, wanted Wanted, actor history.Actor) error {
	return r.exclusively(ctx, func() error {
		if len(wanted.Given) == 0 {
			r.discoverable = wanted.Discovered
		}
		var records []history.Record
		err := r.store.View(func(s *history.Snapshot) error {
			d := r.newDraft(s)
			err := d.define(wanted)
			r.discover(d)
			records = d.records(s, actor)
			return err
		})
		if err != nil {
			return err
		}
		return r.commitPolicy(records...)
	})
}

// CheckRoot returns an [ErrBadRoot] if a path cannot be a root. Reserved paths
// are the state's and the mount's. A root need not exist yet.
func CheckRoot(path string, reserved []string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("%w %s: it is not a directory", ErrBadRoot, path)
	}
	return checkWatchable(path, reserved)
}

func checkWatchable(path string, reserved []string) error {
	for _, candidate := range []string{path, resolved(path)} {
		for _, dir := range reserved {
			if history.Within(candidate, dir) || history.Within(candidate, resolved(dir)) {
				return fmt.Errorf("%w %s: it lies in %s, which is sidecar's own state or mount", ErrBadRoot, path, dir)
			}
		}
		if memory.IsSecret(candidate, host.MovedHomes()) {
			return fmt.Errorf("%w %s: credentials or transcripts are kept there, and sidecar never opens those", ErrBadRoot, path)
		}
	}
	return nil
}

// resolved returns where a path leads, as far as that can be learnt.
func resolved(path string) string {
	if location, err := confine.Locate(path); err == nil {
		return location.Path
	}
	return path
}

// draft is the roots as they will be once a change of policy is committed.
type draft struct {
	roots    []history.Root
	reserved []string
}

func (r *Recorder) newDraft(s *history.Snapshot) *draft {
	return &draft{slices.Clone(s.Roots()), r.layout.Load().reserved}
}

func (d *draft) define(wanted Wanted) error {
	if d.defineOwn(wanted) {
		if err := d.defineConfigured(wanted); err != nil {
			return err
		}
	}
	for _, source := range wanted.Given {
		root, err := d.watch(source.Path)
		if err != nil {
			return err
		}
		root.Given = source.Patterns
	}
	return nil
}

func (d *draft) defineConfigured(wanted Wanted) error {
	wasConfigured := map[event.Text]bool{}
	for i := range d.roots {
		wasConfigured[d.roots[i].Name], d.roots[i].Configured = d.roots[i].Configured != nil, nil
		d.roots[i].RestorePins = false
	}
	for _, source := range wanted.Configured {
		isGiven := slices.ContainsFunc(wanted.Given, func(given Source) bool { return resolved(given.Path) == resolved(source.Path) })
		if known := d.named(source.Name, d.at(source.Path)); len(wanted.Given) > 0 && !isGiven && (known == nil || known.Forgotten) {
			continue
		}
		root, err := d.configure(source, wasConfigured[event.Text(source.Name)])
		if err != nil {
			return err
		}
		root.Configured, root.RestorePins = &source.Patterns, source.RestorePins
	}
	return nil
}

// defineOwn makes the reserved root select the configuration and the global
// rules. It reports false if an earlier run's configuration stays in force.
func (d *draft) defineOwn(wanted Wanted) bool {
	dir := filepath.Dir(wanted.ConfigFile)
	only := []event.Text{event.Text(memory.Literal(filepath.Base(wanted.ConfigFile))), "rules", "rules/*.md"}
	own := d.named(history.OwnRoot, nil)
	switch {
	case own == nil:
		own = d.add(history.OwnRoot, dir)
		own.Scanned = own.Dir == "" // a configuration that appears later needs approval
	case wanted.Assumed && (string(own.Path) != dir || !slices.Equal(own.Only, only)):
		return false
	case string(own.Path) != dir:
		point(own, dir)
	}
	own.Only, own.Given.Pin = only, []event.Text{"**"}
	return true
}

// configure finds or makes the root for an entry of the configuration.
func (d *draft) configure(source Source, wasConfigured bool) (*history.Root, error) {
	sameDir, sameName := d.at(source.Path), d.named(source.Name, nil)
	if source.Name == "" || sameName != nil && sameName == sameDir {
		return d.watch(source.Path)
	}
	if err := CheckRoot(source.Path, d.reserved); err != nil {
		return nil, err
	}
	if sameName != nil && !sameName.Forgotten && !wasConfigured {
		return nil, fmt.Errorf("%w %s as %q: that is the name of %s; choose another, or run: sidecar forget %s",
			ErrBadRoot, source.Path, source.Name, sameName.Path, source.Name)
	}
	var renamed history.Root
	if sameDir != nil {
		renamed, sameDir.Forgotten = *sameDir, true
	}
	root := sameName
	if root == nil {
		root = d.add(source.Name, source.Path)
	}
	if point(root, source.Path); renamed.Dir != "" {
		root.Dir, root.Disk = renamed.Dir, renamed.Disk // a new name does not accept a new place
	}
	root.Forgotten = false
	return root, nil
}

// watch finds or makes the root that watches a directory whole.
func (d *draft) watch(path string) (*history.Root, error) {
	if err := CheckRoot(path, d.reserved); err != nil {
		return nil, err
	}
	root := d.at(path)
	if root == nil {
		root = d.add(d.freeName(path), path)
	}
	root.Forgotten = false
	noteHomes(root)
	return root, nil
}

// watchOnly finds or makes the root that watches some files of a directory and nothing else of it.
func (d *draft) watchOnly(source Source) *history.Root {
	for i, root := range d.roots {
		if string(root.Path) == source.Path && slices.Equal(root.Only, source.Only) {
			return &d.roots[i]
		}
	}
	root := d.add(d.freeName(source.Path), source.Path)
	root.Only = source.Only
	return root
}

// discover adds the discoverable sources that have come to exist, unless the owner has had them forgotten.
func (r *Recorder) discover(d *draft) {
	r.discoverable = slices.DeleteFunc(slices.Clone(r.discoverable), func(source Source) bool {
		if _, err := os.Stat(source.Path); err != nil || CheckRoot(source.Path, d.reserved) != nil {
			return false
		}
		if d.at(source.Path) == nil {
			d.watchOnly(source).Discovered = true
		}
		return true
	})
}

func (d *draft) add(name, path string) *history.Root {
	d.roots = append(d.roots, history.Root{Name: event.Text(name)})
	root := &d.roots[len(d.roots)-1]
	point(root, path)
	return root
}

// point aims a root at a path, and notes where that leads if it exists.
func point(root *history.Root, path string) {
	root.Path, root.Dir, root.Disk = event.Text(path), "", ""
	if location, err := confine.Locate(path); err == nil && location.IsDir() {
		root.Dir, root.Disk = event.Text(location.Path), event.Text(location.Disk)
	}
	noteHomes(root)
}

// noteHomes records the moved homes that overlap a root, so that their secrets
// stay unopened under a command that lacks the variables.
// A link with a home's name moves it too: the root's own path may pass through
// one, as may other paths to it.
func noteHomes(root *history.Root, aliases ...string) {
	moved := host.MovedHomes()
	for _, path := range append(aliases, string(root.Path)) {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if name := host.Named(filepath.Base(path)); name != "" && resolved(path) != path {
				moved[resolved(path)] = name
			}
		}
	}
	for home, name := range moved {
		if dir := root.RealPath(""); history.Within(home, dir) || history.Within(dir, home) {
			homes := map[string]string{home: name}
			maps.Copy(homes, root.Homes)
			root.Homes = homes
		}
	}
}

func (d *draft) named(name string, otherwise *history.Root) *history.Root {
	if i := slices.IndexFunc(d.roots, func(r history.Root) bool { return string(r.Name) == name }); i >= 0 {
		return &d.roots[i]
	}
	return otherwise
}

// at returns the root that watches a path whole, preferring one that is not forgotten.
func (d *draft) at(path string) (found *history.Root) {
	dir := resolved(path)
	for i := range d.roots {
		root := &d.roots[i]
		if len(root.Only) == 0 && (string(root.Path) == path || root.RealPath("") == dir) && (found == nil || found.Forgotten) {
			found = root
		}
	}
	return found
}

// freeName names a root after its last element, with its parent's if that is taken.
func (d *draft) freeName(path string) string {
	name, parent := filepath.Base(path), filepath.Base(filepath.Dir(path))
	if name == "/" {
		name = "root"
	}
	if d.named(name, nil) != nil && parent != "/" {
		name = parent + "-" + name
	}
	free := name
	for n := 2; d.named(free, nil) != nil; n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

// records returns the receipts that turn the snapshot's roots into the draft's.
// The approvals of a root that moves go with it, so that a pin which is
// different or missing in the new place is an alarm.
func (d *draft) records(s *history.Snapshot, actor history.Actor) (records []history.Record) {
	for _, root := range d.roots {
		old, existed := s.Root(string(root.Name))
		if !existed {
			records = append(records, history.RootChange{Actor: actor, To: root})
			continue
		}
		if old.RealPath("") != root.RealPath("") && !old.Forgotten {
			records = append(records, movedApprovals(s, root, actor)...)
		}
		if !reflect.DeepEqual(old, root) {
			records = append(records, history.RootChange{Actor: actor, From: &old, To: root})
		}
	}
	return records
}

func movedApprovals(s *history.Snapshot, root history.Root, actor history.Actor) (records []history.Record) {
	for _, record := range s.Pins() {
		name, _ := s.NameOf(string(record.Path))
		rootName, rel := history.Split(name)
		if rootName != string(root.Name) || record.Lapsed {
			continue
		}
		for i, version := range record.Versions {
			moved := approval(actor, history.ByMove, Pin{Name: name, Path: root.RealPath(rel)}, &version)
			moved.Also = i > 0
			records = append(records, moved)
		}
	}
	return records
}

// resolveNewRoots records where a root is, the first time that it exists.
func (r *Recorder) resolveNewRoots() error {
	var records []history.Record
	if len(r.discoverable) > 0 {
		err := r.store.View(func(s *history.Snapshot) error {
			d := r.newDraft(s)
			r.discover(d)
			records = d.records(s, watcher)
			return nil
		})
		if err != nil {
			return err
		}
	}
	l := r.layout.Load()
	for _, root := range l.roots {
		if root.Dir != "" {
			continue
		}
		found := root.Root
		if point(&found, string(root.Path)); found.Dir != "" && checkWatchable(string(root.Path), l.reserved) == nil {
			records = append(records, history.RootChange{Actor: watcher, From: &root.Root, To: found})
		}
	}
	return r.commitPolicy(records...)
}

// Forget stops watching a root. Its history and its approvals stay.
func (r *Recorder) Forget(ctx context.Context, name string, actor history.Actor) error {
	return r.exclusively(ctx, func() error {
		root, rel := r.layout.Load().find(name)
		switch {
		case root == nil:
			return fmt.Errorf("%s is not being watched", name)
		case rel != "":
			return fmt.Errorf("%s is not a root; it lies in the root %s", name, root.Name)
		case root.Name == history.OwnRoot:
			return errors.New("sidecar's own configuration is always watched")
		}
		forgotten := root.Root
		forgotten.Forgotten = true
		r.unwatch([]string{name})
		if err := r.commitPolicy(history.RootChange{Actor: actor, From: &root.Root, To: forgotten}); err != nil {
			return err
		}
		return r.sync(ctx) // a root round this one takes its files over
	})
}
