package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// File is a watched file that an agent may load.
type File struct {
	Name  string // in its root
	Root  string
	Path  string // absolute, as the agent finds it
	Real  string // where its content is, which is Path unless it is behind a link
	Homes Homes
	Size  int64
	Read  func() []byte // nil for content that cannot be had

	inHome bool // it is on the allowlist of an agent's home
}

// Why a file is not loaded whole.
const (
	OverLimit   = "limit"
	Overridden  = "overridden"  // By names the file that is loaded in its place
	Excluded    = "excluded"    // By names the setting
	Ignored     = "ignored"     // the agent reads no file with that extension there
	Stranded    = "stranded"    // the agent no longer looks where the memory is; By names the setting, if one moved it
	Encoding    = "encoding"    // By says what is wrong with it
	Malformed   = "malformed"   // By says what the file lacks
	Blocked     = "blocked"     // By says what the agent's scan of the content takes for an attack
	Uncommitted = "uncommitted" // the agent loads what its repository last committed
	Outdated    = "outdated"    // it is still loaded, and the agent will replace it; By says why
	Unlisted    = "unlisted"    // By names the index that has no line for it
	Dangling    = "dangling"    // By names the file that a line of the index points at, and that is not there
)

// Finding is a file that an agent does not load whole or soon will not, or a folder of memory that it does not load.
type Finding struct {
	Name, Agent, Reason, By string
	Usage
	Line int // where the cause is, if in one line
}

// IsNear reports whether all is still loaded.
func (f Finding) IsNear() bool { return f.Reason == OverLimit && f.Headroom >= 0 }

// Setup is what is known of the agents besides their files.
type Setup struct {
	Agents   []string // those that are installed
	Excludes []string // globs for instruction files that are skipped, from [Settings.ExcludesKey]
	Homes    []Home   // those that are watched

	EveryLimit bool // tell of a file that is far from its limit too

	Access
}

// Access answers what the files themselves do not tell.
type Access interface {
	// Setting returns the value of a key for an agent with some home, in some project. Either may be "".
	Setting(agent *Agent, home, project, key string) gjson.Result
	// Resolve returns where a path leads.
	Resolve(path string) string
	// Beside returns the watched files in the folder of a file.
	Beside(file File) []File
	// IsLinked reports whether a file is a symbolic link, or has hard links.
	IsLinked(file File) bool
	// IsUncommitted reports whether the repository at top surely has another version of a file, or none.
	IsUncommitted(file File, top string) bool
}

// Unloaded returns what the agents do not load of some files, and the files that are near a limit.
func Unloaded(files []File, setup Setup) []Finding {
	j := &judge{Setup: setup, byPath: map[string]File{}}
	for _, file := range files {
		file.inHome = j.applyHomeRules(file)
		j.files = append(j.files, file)
		j.byPath[file.Path] = file
	}
	for _, agent := range All {
		j.applyOwnRules(agent)
		if agent.unloaded != nil {
			agent.unloaded(j, agent)
		}
	}
	slices.SortStableFunc(j.findings, func(a, b Finding) int { return cmp.Compare(a.Name, b.Name) })
	return j.findings
}

// judge gathers the findings about some files.
type judge struct {
	Setup
	files    []File
	byPath   map[string]File
	findings []Finding
}

// asSet returns a limit as an agent's settings have it.
func (j *judge) asSet(l limit, agent *Agent, home, project string) limit {
	if l.key == "" { // no file is opened for nothing
		return l
	}
	value := j.Setting(agent, home, project, l.key)
	if value.Type == gjson.Number && value.Num >= 0 {
		l.at = slices.Clone(l.at)
		l.at[0].most = int(min(value.Num, largestLimit))
	}
	return l
}

// largestLimit is beyond any stored file, and small enough to multiply.
const largestLimit = 1 << 30

// rootDir returns where the root of a file is, as the agent finds it.
func (f File) rootDir() string { return strings.TrimSuffix(f.Path, strings.TrimPrefix(f.Name, f.Root)) }

// hasText is false for the zero value, and for a blank file.
func (f File) hasText() bool { return f.Read != nil && !isBlank(f.Read()) }

// AllOf returns the usage of a file of which nothing is loaded.
func AllOf(file File) Usage {
	content := file.Read()
	first, last := excerptOf(numbered(content)).linesBetween(0, len(content))
	return Usage{FromLine: max(first, 1), ToLine: last, Loses: Everything}
}

// whole notes a file of which nothing is loaded.
func (j *judge) whole(file File, agent, reason, by string) {
	j.findings = append(j.findings, Finding{Name: file.Name, Agent: agent, Reason: reason, By: by, Usage: AllOf(file)})
}

// weigh notes a file that is near a limit or past it. Files that are loaded before it have used some of that.
func (j *judge) weigh(file File, agent string, l limit, used int) {
	m := l.at[0]
	if file.Size == 0 || !j.EveryLimit && len(l.at) == 1 && m.unit != Lines && 5*(file.Size+int64(used)) < 4*int64(m.most) {
		return // too short to be worth reading
	}
	content := file.Read()
	u := l.apply(content, used)
	if content == nil && m.unit == Bytes && file.Size > int64(m.most) { // it is too long to be stored
		u = m.usage(int(file.Size), used, l.loses)
		u.FromLine = 1
	}
	j.note(file, agent, u)
}

// note keeps a usage that is near its limit or past it. Of several limits on a file, the first that cuts it stands.
func (j *judge) note(file File, agent string, u Usage) {
	if !u.isNear() && (!j.EveryLimit || u.Unit == "") {
		return
	}
	found := Finding{Name: file.Name, Agent: agent, Reason: OverLimit, Usage: u}
	earlier := slices.IndexFunc(j.findings, func(f Finding) bool { return f.Name == file.Name && f.Agent == agent && f.Reason == OverLimit })
	if earlier < 0 {
		j.findings = append(j.findings, found)
	} else if j.findings[earlier].FromLine == 0 && u.FromLine > 0 {
		j.findings[earlier] = found
	}
}

// applyHomeRules applies the drops and limits of the homes that a file is in, and reports whether one of them keeps it.
func (j *judge) applyHomeRules(file File) bool {
	for h, rel := range file.Homes.above(file.Path) {
		matches := func(glob string) bool { return match(glob, rel) }
		dropped := j.applyDrops(file, h.agent, h.drops, matches)
		for _, l := range h.limits {
			if !dropped && matches(l.files) {
				j.weigh(file, h.agent, j.asSet(l, Find(h.agent), homeDir(file.Path, rel), ""), 0)
			}
		}
		if anyMatch(h.Keeps, rel) {
			return true
		}
	}
	return false
}

// applyOwnRules applies an agent's tables.
func (j *judge) applyOwnRules(agent *Agent) {
	for _, file := range j.filesFor(agent) {
		j.takeFirst(file, agent)
		matches := func(glob string) bool { return file.isIn(agent, glob) }
		j.applyDrops(file, agent.Name, agent.drops, matches)
		for _, l := range agent.limits {
			if matches(l.files) {
				j.weigh(file, agent.Name, l, 0)
			}
		}
	}
}

// firstIn returns the first of some files that a folder has, or the zero value.
func (j *judge) firstIn(dir string, names []string) File {
	for _, name := range names {
		if file, ok := j.byPath[path.Join(dir, name)]; ok {
			return file
		}
	}
	return File{}
}
