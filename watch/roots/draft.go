package roots

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/host"
)

// Draft is the roots as they will be once a change of policy is committed.
type Draft struct {
	Roots    []history.Root
	reserved []string
	ruleDirs []string
	past     *history.Snapshot // nil before the first run
}

// NewDraft starts from the roots of a snapshot. The rule folders are the configuration's.
func NewDraft(s *history.Snapshot, l *Layout, ruleDirs []string) *Draft {
	return &Draft{slices.Clone(s.Roots()), l.Reserved, ruleDirs, s}
}

// watch finds or makes the root that watches a directory whole.
func (d *Draft) watch(path string) (*history.Root, error) {
	if err := CheckRoot(path, d.reserved); err != nil {
		return nil, err
	}
	root := d.at(path)
	if root == nil {
		root = d.widen(path)
	}
	if root == nil {
		root = d.add(d.freeName(path), path)
	}
	root.Forgotten, root.Suspended = false, false
	noteHomes(root)
	return root, nil
}

// watchNamed is watch for a DIR of run. An agent's home that was forgotten comes back with its allowlist, and keeps it.
func (d *Draft) watchNamed(path string) (*history.Root, error) {
	home := d.find(path, func(r *history.Root) bool { return host.AgentOf(r.Kind) != "" && (r.Forgotten || !r.Discovered) })
	if whole := d.at(path); home == nil || whole != nil && !whole.Forgotten {
		return d.watch(path)
	}
	home.Forgotten, home.Discovered, home.Suspended = false, false, false
	return home, CheckRoot(path, d.reserved)
}

// widen has a root that watches some of a directory watch all of it, under the same name.
func (d *Draft) widen(path string) *history.Root {
	root := d.find(path, func(r *history.Root) bool { return r.Name != history.OwnRoot })
	if root != nil {
		root.Kind, root.Only, root.Via, root.Discovered, root.Scanned = "", nil, nil, false, false
	}
	return root
}

// watchOnly finds or makes the root that watches some files of a directory and nothing else of it.
func (d *Draft) watchOnly(dir string, only []event.Text) *history.Root {
	for i, root := range d.Roots {
		if string(root.Path) == dir && slices.Equal(root.Only, only) {
			return &d.Roots[i]
		}
	}
	root := d.add(d.freeName(dir), dir)
	root.Only = only
	return root
}

func (d *Draft) add(name, path string) *history.Root {
	d.Roots = append(d.Roots, history.Root{Name: event.Text(name)})
	root := &d.Roots[len(d.Roots)-1]
	point(root, path)
	root.Given = d.patternsBeforeMove(path)
	return root
}

// point aims a root at a path, and notes where that leads if it exists.
func point(root *history.Root, path string) {
	root.Path, root.Dir, root.Disk, root.Owner = event.Text(path), "", "", nil
	if location, err := Locate(path); err == nil && location.IsDir() {
		root.Dir, root.Disk = event.Text(location.Path), event.Text(location.Disk)
		noteIdentity(root)
		if int(location.Owner.UID) != os.Geteuid() {
			root.Owner = new(history.Owner(location.Owner))
		}
	}
	noteHomes(root)
}

// noteHomes records the moved homes that overlap a root, so that their secrets
// stay unopened under a command that lacks the variables.
// A link with a home's name moves it too: the root's own path may pass through
// one, as may other paths to it, and the usual path of an agent's home.
func noteHomes(root *history.Root, aliases ...string) {
	moved := host.MovedHomes()
	for _, home := range host.Present() {
		aliases = append(aliases, home.Dir)
	}
	for _, path := range append(aliases, string(root.Path)) {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if name := host.Named(filepath.Base(path)); name != "" && Resolved(path) != path {
				moved[Resolved(path)] = name
			}
		}
	}
	for home, name := range moved {
		if overlap(home, root.RealPath("")) {
			root.Homes = withHome(root.Homes, home, name)
		}
	}
}

// withHome returns a copy, since the draft shares its maps with the snapshot.
func withHome(known map[string]string, dir, kind string) map[string]string {
	homes := map[string]string{dir: kind}
	maps.Copy(homes, known)
	return homes
}

// named returns the root of a name, or nil.
func (d *Draft) named(name string) *history.Root {
	if i := slices.IndexFunc(d.Roots, func(r history.Root) bool { return string(r.Name) == name }); i >= 0 {
		return &d.Roots[i]
	}
	return nil
}

// at returns the root that watches a path whole, preferring one that is not forgotten.
func (d *Draft) at(path string) *history.Root {
	return d.find(path, func(r *history.Root) bool { return len(r.Only) == 0 })
}

// wholeRound returns a root that watches all of a real path, and is not forgotten.
func (d *Draft) wholeRound(path string) *history.Root {
	for i, root := range d.Roots {
		if len(root.Only) == 0 && !root.Forgotten && history.Within(path, root.RealPath("")) {
			return &d.Roots[i]
		}
	}
	return nil
}

// find returns a root at a path that passes a test, preferring one that is not forgotten.
func (d *Draft) find(path string, test func(*history.Root) bool) (found *history.Root) {
	dir := Resolved(path)
	for i := range d.Roots {
		root := &d.Roots[i]
		if test(root) && (string(root.Path) == path || root.RealPath("") == dir) && (found == nil || found.Forgotten) {
			found = root
		}
	}
	return found
}

// freeName names a root after its last element, with its parent's if that is taken.
func (d *Draft) freeName(path string) string {
	name, parent := filepath.Base(path), filepath.Base(filepath.Dir(path))
	if name == "/" {
		name = "root"
	}
	if d.named(name) != nil && parent != "/" {
		name = parent + "-" + name
	}
	return d.numbered(name)
}

func (d *Draft) numbered(name string) string {
	free := name
	for n := 2; d.named(free) != nil; n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

// Records returns the receipts that turn the snapshot's roots into the draft's.
// The approvals of a root that moves go with it, so that a pin which is
// different or missing in the new place is an alarm.
func (d *Draft) Records(s *history.Snapshot, actor history.Actor) (records []history.Record) {
	d.sharePatterns()
	for _, root := range d.Roots {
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
			records = append(records, history.Approval{
				Actor: actor, Basis: history.ByMove, Name: event.Text(name), Path: event.Text(root.RealPath(rel)), To: &version, Also: i > 0,
			})
		}
	}
	return records
}
