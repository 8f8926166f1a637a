// Package roots says what is watched. A [Layout] is that as the record has it,
// and a [Draft] works out the receipts that change it.
package roots

import (
	"maps"
	"reflect"
	"slices"

	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/confine"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/memory/room"
)

// Root is a watched root as recorded, with the selection that follows from that.
type Root struct {
	history.Root
	Files *memory.Selection
}

// NameOf returns the name of a path in the root, or with "" the root's own.
func (r *Root) NameOf(rel string) string { return history.Join(string(r.Name), rel) }

// Layout is what is watched and what is pinned. It never changes: a change of
// policy makes a new one.
type Layout struct {
	Roots       []*Root
	Reserved    []string        // the state and the mount points
	PinSettings map[string]bool // by real path: pinned or unpinned by name
	Aliases     []Alias
}

// Alias is another name for a folder, by way of a link. What the patterns pin under either name is a pin.
type Alias struct{ Dir, Link string }

// ReadAliases returns those that the recorded links make.
func ReadAliases(s *history.Snapshot) (aliases []Alias) {
	for _, link := range s.Unstored() {
		if target, ok := s.LinkPath(link); link.IsLink() && ok {
			for _, dir := range history.NamesFor(s.Watched(), target) {
				if _, isFile := s.Current().File(dir); !isFile {
					aliases = append(aliases, Alias{dir, link.Name()})
				}
			}
		}
	}
	return aliases
}

// ReadLayout costs nothing for each file, so a hook can afford it.
func ReadLayout(s *history.Snapshot, stateDir string) *Layout {
	l := &Layout{Reserved: history.Strings(s.Mounts()), PinSettings: s.PinSettings(), Aliases: ReadAliases(s)}
	if state, err := confine.Locate(stateDir); err == nil {
		l.Reserved = append(l.Reserved, state.Path)
	}
	watched := s.Watched()
	plain := make([]memory.Root, len(watched))
	for i, r := range watched {
		plain[i] = Selection(r)
		if r.Kind == discover.ProjectKind && r.Discovered {
			plain[i].Exclude = append(plain[i].Exclude, homesIn(plain[i], watched)...)
		}
	}
	for i, selection := range memory.Select(plain, l.Reserved) {
		l.Roots = append(l.Roots, &Root{watched[i], selection})
	}
	return l
}

// Selection returns the patterns that a recorded root comes to.
func Selection(r history.Root) memory.Root {
	own := ownPatterns(r)
	m := memory.Root{
		Dir: r.RealPath(""), Only: history.Strings(r.Only), Homes: r.Homes,
		Pin: history.Strings(own.Pin), PinToo: history.Strings(r.Inherited.Pin), Exclude: history.Strings(slices.Concat(own.Exclude, r.Inherited.Exclude)),
	}
	m.Skill = slices.Contains(r.Only, "**") && slices.ContainsFunc(history.Strings(r.Via), memory.IsInSkills)
	m.Loads = history.Strings(r.Loads)
	for _, dir := range r.RuleDirs {
		m.Loads = append(m.Loads, history.Join(string(dir), "*.md"))
	}
	for _, rel := range r.Imported {
		m.Loads = append(m.Loads, memory.Literal(string(rel)))
	}
	if len(m.Only) > 0 {
		m.Only = append(m.Only, m.Loads...)
	}
	if r.Kind == discover.ProjectKind {
		var sections []string
		for _, name := range r.Sections {
			sections = append(sections, memory.Literal(string(name)))
		}
		m.Only = append(m.Only, room.Patterns(sections)...)
		m.Skip, m.Spare = host.NotInProjects, append(history.Strings(r.Only), room.Patterns(sections)...)
	}
	if r.Main != "" {
		m.Only = append(m.Only, m.PinToo.WithContents()...)
	}
	if r.Kind != "" {
		m.Only = append(m.Only, m.Pin.WithContents()...)
	}
	return m
}

// homesIn returns the agents' homes that lie in a project, as in a repository of dotfiles. Only their own allowlists apply there.
func homesIn(project memory.Root, watched []history.Root) (globs memory.Globs) {
	for _, home := range watched {
		if home.Kind == "" || home.Kind != host.AgentOf(home.Kind) {
			continue
		}
		if rel, inside := project.Rel(home.RealPath("")); inside && rel != "" {
			globs = append(globs, memory.Literal(rel))
		}
	}
	return globs
}

// Find returns the watched root that a name is in, or nil, and the path below it.
func (l *Layout) Find(name string) (*Root, string) {
	rootName, rel := history.Split(name)
	for _, r := range l.Roots {
		if string(r.Name) == rootName {
			return r, rel
		}
	}
	return nil, rel
}

// RootNames returns the names whose scan covers all that is watched.
func (l *Layout) RootNames() []string {
	var names []string
	for _, r := range l.Roots {
		names = append(names, r.NameOf(""))
	}
	return names
}

// TouchedSince returns the names of the roots that have changed since an earlier layout, and of all that overlap one: they may trade files.
func (l *Layout) TouchedSince(earlier *Layout) (names []string) {
	var changed []string
	for _, pair := range [][2]*Layout{{l, earlier}, {earlier, l}} {
		for _, r := range pair[0].Roots {
			if other, _ := pair[1].Find(string(r.Name)); other == nil || !reflect.DeepEqual(other.Root, r.Root) {
				changed = append(changed, r.Files.Dir)
			}
		}
	}
	for _, r := range l.Roots {
		if slices.ContainsFunc(changed, func(dir string) bool { return overlap(dir, r.Files.Dir) }) {
			names = append(names, string(r.Name))
		}
	}
	return names
}

// PinsAs reports whether two layouts differ at most in which roots have had their first scan.
func (l *Layout) PinsAs(other *Layout) bool {
	isSame := func(a, b *Root) bool {
		record := a.Root
		record.Scanned = b.Scanned
		return reflect.DeepEqual(record, b.Root)
	}
	return slices.EqualFunc(l.Roots, other.Roots, isSame) && slices.Equal(l.Reserved, other.Reserved) &&
		maps.Equal(l.PinSettings, other.PinSettings) && slices.Equal(l.Aliases, other.Aliases)
}

// PinsWhole reports whether all of a file is a pin, second names aside.
func (l *Layout) PinsWhole(name string) bool {
	r, rel := l.Find(name)
	if r == nil {
		return false
	}
	if pinned, set := l.PinSetting(r, rel); set {
		return pinned
	}
	return r.Files.Pins(rel) || slices.ContainsFunc(l.OtherNames(name), func(name string) bool {
		other, rel := l.Find(name)
		return other != nil && other.Files.Pins(rel)
	})
}

// PinSetting returns what the owner has made a file by name: there, or else in the project that its root comes from.
func (l *Layout) PinSetting(r *Root, rel string) (pinned, set bool) {
	if len(l.PinSettings) == 0 {
		return false, false
	}
	for _, path := range append([]string{r.RealPath(rel)}, r.Origins(rel)...) {
		if pinned, set := l.PinSettings[path]; set {
			return pinned, true
		}
	}
	return false, false
}

// OtherNames returns those that a file has by way of links to the folders above it, and to theirs in turn.
func (l *Layout) OtherNames(name string) (names []string) {
	add := func(name string) {
		for _, a := range l.Aliases {
			// A link to a folder above itself would give names without end.
			if name != a.Dir && history.Within(name, a.Dir) && !history.Within(name, a.Link) {
				names = append(names, a.Link+name[len(a.Dir):])
			}
		}
	}
	const most = 32
	add(name)
	for i := 0; i < len(names) && len(names) < most; i++ {
		add(names[i])
	}
	return names
}

// PinsVersion is [Layout.PinsWhole], and also counts a link that stands for a folder of pins.
func (l *Layout) PinsVersion(file history.File) bool {
	r, rel := l.Find(file.Name())
	return l.PinsWhole(file.Name()) || r != nil && file.IsLink() && r.Files.MayHidePins(rel)
}

// Unpinned reports whether the owner made a file ordinary, blocks and all.
func (l *Layout) Unpinned(name string) bool {
	r, rel := l.Find(name)
	if r == nil {
		return true
	}
	pinned, set := l.PinSetting(r, rel)
	return set && !pinned
}

// MayPin reports whether a version is worth considering as a pin.
func (l *Layout) MayPin(file history.File) bool {
	return len(file.Blocks) > 0 || l.PinsVersion(file)
}

// NamesAt returns the names to scan after a notification about a real path.
func (l *Layout) NamesAt(realPath string) []string {
	var names []string
	for _, r := range l.Roots {
		if history.Within(string(r.Path), realPath) || history.Within(r.Files.Dir, realPath) {
			names = append(names, r.NameOf(""))
		} else if rel, inside := r.Files.Rel(realPath); inside {
			for _, affected := range r.Files.Affected(rel) {
				names = append(names, r.NameOf(affected))
			}
		}
	}
	return names
}

// NameOf returns the name under which a file at a real path is, or would be, recorded.
func (l *Layout) NameOf(realPath string) (string, bool) {
	for _, r := range l.Roots {
		if rel, inside := r.Files.Rel(realPath); inside && rel != "" && r.Files.Reaches(rel) && r.Files.Selects(rel, false) {
			return r.NameOf(rel), true
		}
	}
	return "", false
}

// MemoryOf returns the name of the root, or of the folder in it, that a file is judged and restored with.
func (l *Layout) MemoryOf(name string) string {
	root, rel := l.Find(name)
	if root == nil {
		rootName, _ := history.Split(name)
		return rootName
	}
	if folder, inside := root.Files.Rel(root.Files.Homes.MemoryOf(root.RealPath(rel))); inside {
		return root.NameOf(folder)
	}
	return root.NameOf("")
}
