package host

import (
	"bytes"
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// File is a watched file that an agent may load.
type File struct {
	Name  string // in its root
	Root  string
	Path  string // absolute, as the agent finds it
	Real  string // where its content is, if that is behind a link
	Homes Homes
	Size  int64
	Read  func() []byte // nil for content that cannot be had
}

// Why a file is not loaded whole.
const (
	OverLimit  = "limit"
	Overridden = "overridden" // By names the file that is loaded in its place
	Excluded   = "excluded"   // By names the setting
	Ignored    = "ignored"    // the agent reads no file with that extension there
	Stranded   = "stranded"   // the project that the memory belongs to is gone
)

// Finding is a file that an agent does not load whole or soon will not, or a folder whose files share a limit.
type Finding struct {
	Name, Agent, Reason, By string
	Usage
}

// IsNear reports whether all is still loaded.
func (f Finding) IsNear() bool { return f.Reason == OverLimit && f.Headroom >= 0 }

// Setup is what is known of the agents besides their files.
type Setup struct {
	Agents   []string // those that are installed
	Excludes []string // Claude Code's globs for instruction files that it skips
}

// Hermes loads the first of these that a project has.
var hermesOrder = []string{".hermes.md", "HERMES.md", "AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"}

// MayBeCut reports whether a file of this name can have a limit without being a pin.
func MayBeCut(base string) bool {
	return base == "MEMORY.md" || base == "USER.md" || base == "BOOTSTRAP.md" || base == "memory_summary.md"
}

// Unloaded returns what the agents do not load of some files, and the files that are near a limit.
func Unloaded(files []File, setup Setup) []Finding {
	j := &judge{Setup: setup, byPath: map[string]File{}, totals: map[string]Finding{}}
	for _, file := range files {
		j.byPath[file.Path] = file
		if file.Homes.isIn(Codex, path.Dir(file.Path)) && j.isCodexChoice(file) {
			j.codexHome = path.Dir(file.Path)
		}
	}
	for _, file := range files {
		inHome := j.inHome(file)
		j.forClaude(file)
		if file.Homes.rulesOf(file.Path) == Cursor && path.Ext(file.Path) == ".md" {
			j.whole(file, Cursor, Ignored, "")
		}
		if !inHome || path.Dir(file.Path) == j.codexHome {
			j.forCodex(file)
		}
		if !inHome {
			j.forHermes(file)
		}
	}
	j.addTotals()
	slices.SortStableFunc(j.findings, func(a, b Finding) int { return cmp.Compare(a.Name, b.Name) })
	return j.findings
}

type judge struct {
	Setup
	byPath    map[string]File
	codexHome string             // that of its global instructions
	totals    map[string]Finding // by the name of a folder whose files share a limit
	findings  []Finding
}

func (j *judge) whole(file File, agent, reason, by string) {
	j.findings = append(j.findings, Finding{file.Name, agent, reason, by, Usage{FromLine: 1, Loses: Everything}})
}

func (j *judge) weigh(file File, agent string, l limit, used int) {
	m := l.at[0]
	if file.Size == 0 || len(l.at) == 1 && !l.together && 5*file.Size < 4*int64(m.most) {
		return // too short to be worth reading
	}
	u := l.apply(file.Read(), used)
	if m.unit == Bytes && u.Size == used && file.Size > int64(m.most) { // it is too long to be stored
		u.Size, u.FromLine, u.Headroom = used+int(file.Size), 1, m.most-used-int(file.Size)
	}
	if !u.isNear() {
		return
	}
	// A file may be under several limits. Its findings are the last ones, and the first that cuts it stands.
	found := Finding{Name: file.Name, Agent: agent, Reason: OverLimit, Usage: u}
	if last := len(j.findings) - 1; last < 0 || j.findings[last].Name != file.Name || j.findings[last].Agent != agent {
		j.findings = append(j.findings, found)
	} else if j.findings[last].FromLine == 0 && u.FromLine > 0 {
		j.findings[last] = found
	}
}

// count adds a file to its folder's total, as far as the file's own limit lets it load.
func (j *judge) count(file File, agent string, l limit, most int) {
	folder, m := path.Dir(file.Name), l.at[0]
	size := j.totals[folder].Size + min(l.apply(file.Read(), 0).Size, most)
	j.totals[folder] = Finding{Name: folder, Agent: agent, Reason: OverLimit, Usage: Usage{
		Size: size, Limit: m.most, Unit: m.unit, Headroom: m.most - size, Loses: l.loses, Shared: true,
	}}
}

// addTotals reports each against its folder, since which file loses is not known. No file has more room than the total leaves.
func (j *judge) addTotals() {
	for folder, total := range j.totals {
		j.findings = slices.DeleteFunc(j.findings, func(f Finding) bool {
			return path.Dir(f.Name) == folder && f.Agent == total.Agent && f.IsNear() && f.Headroom > total.Headroom
		})
		if total.isNear() {
			j.findings = append(j.findings, total)
		}
	}
}

// inHome applies the limits of the home that a file is in, and reports whether there is one.
func (j *judge) inHome(file File) bool {
	return file.Homes.anyHome(file.Path, func(h *home, rel string) bool {
		most := math.MaxInt
		for _, l := range h.limits {
			switch {
			case !doublestar.MatchUnvalidated(l.files, rel):
			case l.together:
				j.count(file, AgentOf(h.kind), l, most)
			default:
				most = min(most, l.at[0].most)
				j.weigh(file, AgentOf(h.kind), l, 0)
			}
		}
		return anyMatch(h.keeps, rel)
	})
}

func (homes Homes) isIn(kind, dir string) bool {
	return homes[dir] == kind || Named(path.Base(dir)) == kind
}

func (j *judge) forClaude(file File) {
	base := path.Base(file.Path)
	if base != "CLAUDE.md" && base != "CLAUDE.local.md" && file.Homes.rulesOf(file.Path) != Claude {
		return
	}
	if anyMatch(j.Excludes, file.Path) {
		j.whole(file, Claude, Excluded, "claudeMdExcludes")
	} else {
		j.weigh(file, Claude, claudeFile, 0)
	}
}

func (j *judge) isCodexChoice(file File) bool {
	base := path.Base(file.Path)
	return base == "AGENTS.md" || base == "AGENTS.override.md"
}

// codexChoice returns the one instruction file that Codex takes from a folder.
func (j *judge) codexChoice(dir string) (File, bool) {
	if file, ok := j.byPath[path.Join(dir, "AGENTS.override.md")]; ok && len(bytes.TrimSpace(file.Read())) > 0 {
		return file, true
	}
	file, ok := j.byPath[path.Join(dir, "AGENTS.md")]
	return file, ok
}

func (j *judge) forCodex(file File) {
	if !j.isCodexChoice(file) || file.Size == 0 {
		return
	}
	dir := path.Dir(file.Path)
	if chosen, _ := j.codexChoice(dir); chosen.Path != file.Path {
		if path.Base(file.Path) == "AGENTS.md" {
			j.whole(file, Codex, Overridden, chosen.Name)
		}
		return
	}
	if !slices.Contains(j.Agents, Codex) && dir != j.codexHome {
		return
	}
	var used int64
	global, hasGlobal := j.codexChoice(j.codexHome)
	// The global file may be a link into a project of dotfiles.
	isGlobal := func(other File) bool { return hasGlobal && other.Path == global.Real }
	if isGlobal(file) {
		return
	} else if hasGlobal && dir != j.codexHome {
		used = global.Size
	}
	for above := dir; above != "/" && dir != j.codexHome; {
		above = path.Dir(above)
		if earlier, ok := j.codexChoice(above); ok && earlier.Root == file.Root && !isGlobal(earlier) {
			used += earlier.Size
		}
	}
	j.weigh(file, Codex, codexChain, int(used))
}

func (j *judge) forHermes(file File) {
	rank := slices.Index(hermesOrder, path.Base(file.Path))
	if rank < 0 || strings.Count(file.Name, "/") > 1 || !slices.Contains(j.Agents, Hermes) {
		return
	}
	for i, base := range hermesOrder[:rank] {
		if first, ok := j.byPath[path.Join(path.Dir(file.Path), base)]; ok {
			if i < 2 { // a file written for Hermes shows that it is used here
				j.whole(file, Hermes, Overridden, first.Name)
			}
			return
		}
	}
	j.weigh(file, Hermes, hermesContext, 0)
}
