package history

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
)

// OwnRoot is the reserved root that holds sidecar's configuration and rules.
const OwnRoot = "sidecar"

// Root is a watched directory. The log holds all of it, so that every command
// selects the same files whatever its own flags and environment.
type Root struct {
	Name  event.Text `json:"name"`
	Path  event.Text `json:"path"`            // absolute, as it was given
	Dir   event.Text `json:"dir,omitempty"`   // where Path led when it was first found
	Disk  event.Text `json:"disk,omitempty"`  // the mount point that Dir was under then
	Owner *Owner     `json:"owner,omitempty"` // of Dir then, unless that was sidecar's own user

	Identity string     `json:"identity,omitempty"` // by which its folder is known again under another name
	Main     event.Text `json:"main,omitempty"`     // the checkout of which a project is a further work tree
	Former   event.Text `json:"former,omitempty"`   // where a project was watched before it was moved

	Kind       string            `json:"kind,omitempty"`       // a project, or which agent's home, if it is watched as that
	Only       []event.Text      `json:"only,omitempty"`       // if any, nothing else is selected
	Given      Patterns          `json:"given,omitzero"`       // on the command line
	Configured *Patterns         `json:"configured,omitempty"` // nil unless the configuration lists the root
	Inherited  Patterns          `json:"inherited,omitzero"`   // what the patterns of overlapping roots say of its files
	Homes      map[string]string `json:"homes,omitempty"`      // agents' homes that their variables had moved, and whose

	Via      []event.Text `json:"via,omitempty"`      // the real paths of the approved links whose allowlists make up Only
	Sections []event.Text `json:"sections,omitempty"` // of a project that is a room; their files are selected too
	Packages []event.Text `json:"packages,omitempty"` // folders of a project in which a run began, and which have their own settings

	// These select files whatever Only says, and pin them.
	Loads    []event.Text `json:"loads,omitempty"`    // globs for the instruction files that an agent's settings name
	RuleDirs []event.Text `json:"ruleDirs,omitempty"` // globs for further folders of operator rules
	Imported []event.Text `json:"imported,omitempty"` // paths that pins import

	Volumes []event.Text `json:"volumes,omitempty"` // the mount points in it that the owner has approved

	Unfollowed []Import `json:"unfollowed,omitempty"` // what its pins import from outside the roots
	Elsewhere  []Import `json:"elsewhere,omitempty"`  // folders of memory that a project's settings name outside it

	Reported time.Time `json:"reported,omitzero"` // when a hook first saw an agent there, if that was before its first scan

	Edition string `json:"edition,omitempty"` // of the own root: that of the default pins which the approvals answer to

	Discovered  bool `json:"discovered,omitempty"`  // nobody named it, so it may come and go
	RestorePins bool `json:"restorePins,omitempty"` // a pin that changes is put back unasked
	Scanned     bool `json:"scanned,omitempty"`     // its first scan is complete
	Forgotten   bool `json:"forgotten,omitempty"`
	Vouched     bool `json:"vouched,omitempty"`   // moved memory that rests on more than a project's word
	Suspended   bool `json:"suspended,omitempty"` // forgotten, but not by the owner: moved memory that does not, or a project that is long gone
	Searched    bool `json:"searched,omitempty"`  // a project's work trees have been looked for, so any other is new
	Discovers   bool `json:"discovers,omitempty"` // of the own root: the last run looked for agents' homes
}

// Owner is whom a folder belongs to.
type Owner struct {
	UID uint32 `json:"uid"`
	GID uint32 `json:"gid"`
}

// Import is a file that a pin has an agent load too.
type Import struct {
	By     event.Text `json:"by"` // the pin's name
	Path   event.Text `json:"path"`
	Secret bool       `json:"secret,omitempty"` // it is never opened, so it cannot be approved
	Absent bool       `json:"absent,omitempty"` // it would be loaded if it appeared
	Excess bool       `json:"excess,omitempty"` // Path is the pin, which has more imports than are followed
	Memory bool       `json:"memory,omitempty"` // By is a project's settings, and Path the folder to which they move memory
}

// Patterns are globs relative to a root.
type Patterns struct {
	Pin     []event.Text `json:"pin,omitempty"`
	Exclude []event.Text `json:"exclude,omitempty"`
}

// IsEmpty reports whether there are none.
func (p Patterns) IsEmpty() bool { return len(p.Pin)+len(p.Exclude) == 0 }

// RealPath returns where the file at rel really is.
func (r Root) RealPath(rel string) string {
	return path.Join(string(cmp.Or(r.Dir, r.Path)), rel)
}

// Roots returns every root ever recorded, by name, forgotten ones included. Their slices and maps are shared.
func (s *Snapshot) Roots() []Root {
	if s.roots == nil {
		s.roots = []Root{}
		for name, data := range s.bucket(rootsBucket).seekPrefix("", "") {
			s.roots = append(s.roots, s.cache.decode(string(name), data))
		}
	}
	return s.roots
}

// Watched returns the roots that have not been forgotten.
func (s *Snapshot) Watched() []Root {
	return slices.DeleteFunc(slices.Clone(s.Roots()), func(r Root) bool { return r.Forgotten })
}

// WatchedAt returns the roots that were being watched just after a receipt.
func (s *Snapshot) WatchedAt(seq int64) []Root {
	return slices.DeleteFunc(slices.Clone(s.Roots()), func(r Root) bool {
		turns, _ := getJSON[[]int64](s.bucket(spansBucket), string(r.Name))
		taken, _ := slices.BinarySearch(turns, seq+1)
		return taken%2 == 0
	})
}

// WatchedSince returns when a root's first scan ended, or the zero time.
func (s *Snapshot) WatchedSince(root string) time.Time {
	since, _ := getJSON[time.Time](s.bucket(sinceBucket), root)
	return since
}

// Root returns the root that a name is in.
func (s *Snapshot) Root(name string) (Root, bool) {
	rootName, _ := Split(name)
	for _, root := range s.Roots() {
		if string(root.Name) == rootName {
			return root, true
		}
	}
	return Root{}, false
}

// VolumeOf returns the innermost approved mount point that a path is at or below, or "".
func (r Root) VolumeOf(rel string) (innermost string) {
	for _, volume := range r.Volumes {
		if len(volume) > len(innermost) && Within(rel, string(volume)) {
			innermost = string(volume)
		}
	}
	return innermost
}

// EverScanned returns each directory whose first scan has ever been completed,
// under whatever name. A pin there is never again taken as approved.
func (s *Snapshot) EverScanned() []Root { return allJSON[Root](s.bucket(scannedBucket)) }

// RealPath returns where a name really is, or "" if its root is unknown.
func (s *Snapshot) RealPath(name string) string {
	root, ok := s.Root(name)
	if !ok {
		return ""
	}
	_, rel := Split(name)
	return root.RealPath(rel)
}

// NamesFor returns the name that a clean absolute path would have in each of
// the roots, innermost first. It touches no disk.
func NamesFor(roots []Root, realPath string) []string {
	var names []string
	for _, root := range roots {
		for _, dir := range []event.Text{root.Dir, root.Path} {
			if base := strings.TrimSuffix(string(dir), "/"); dir != "" && Within(realPath, base) {
				names = append(names, Join(string(root.Name), strings.TrimPrefix(realPath[len(base):], "/")))
				break
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return names
}

// NameOf returns the name that a resolved path goes by among the watched roots:
// that of a present file, else of a past one, else of the innermost whole root.
func (s *Snapshot) NameOf(realPath string) (string, bool) {
	names := slices.DeleteFunc(NamesFor(s.Watched(), realPath), func(name string) bool { return s.RealPath(name) != realPath })
	for _, fits := range []func(string) bool{
		func(name string) bool { _, ok := s.Current().File(name); return ok },
		func(name string) bool { _, ok := s.Ever().File(name); return ok },
		func(name string) bool { root, _ := s.Root(name); return len(root.Only) == 0 },
	} {
		if i := slices.IndexFunc(names, fits); i >= 0 {
			return names[i], true
		}
	}
	return "", false
}

// LinkPath returns the path that a link leads to, judged from its text alone.
// It fails where the text is not enough: in a/../b, a may itself be a link.
func (s *Snapshot) LinkPath(link File) (string, bool) {
	target, descended := string(link.Link), false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && descended {
			return "", false
		}
		descended = descended || part != "" && part != "." && part != ".."
	}
	if path.IsAbs(target) {
		return path.Clean(target), true
	}
	from := s.RealPath(link.Name())
	return path.Join(path.Dir(from), target), from != ""
}

// maxHops bounds a chain of links, which may be a loop.
const maxHops = 8

// Follow returns the files that a link leads through, as lookup knows them.
// If the last is a regular file, the link is a second name for it.
func (s *Snapshot) Follow(link File, lookup func(name string) (File, bool)) (hops []File, isSecondName bool) {
	for file := link; len(hops) < maxHops; {
		target, found := s.LinkPath(file)
		if !found {
			break
		}
		found = false
		for _, name := range NamesFor(s.Watched(), target) {
			file, found = lookup(name)
			if found {
				break
			}
		}
		if !found {
			break
		}
		hops = append(hops, file)
		if !file.IsLink() {
			return hops, true
		}
	}
	return hops, false
}
