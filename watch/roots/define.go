package roots

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/discover"
)

// Source is a directory that the owner asks to have watched.
type Source struct {
	Name        string           // empty to take it from the path
	Path        string           // absolute
	Patterns    history.Patterns // of a configured root
	RestorePins bool
}

// Wanted is what a run is asked to watch, besides the roots of earlier runs.
type Wanted struct {
	ConfigFile string   // absolute; it and the rules beside it are pins
	Configured []Source // added only if nothing is Given
	Given      []Source
	Projects   []Source // of which only the agents' files are read

	// The patterns to give to, and to take from, the roots that are named, or else the project that Here lies in.
	Add, Drop history.Patterns

	// Discover has the projects that hooks report watched, and their work trees. If nothing
	// is Given, so are the agents' homes, the projects that they list, and the one that Here lies in.
	Discover bool
	Here     Source

	// Passing says that this is no run, and may lack the agents' variables. It
	// discovers only what lies in and above the known projects.
	Passing bool

	// Assumed says that nobody chose ConfigFile. It then does not displace
	// another file that an earlier run was given.
	Assumed bool
}

// named returns the directories of the command line.
func (w Wanted) named() (dirs []string) {
	for _, source := range slices.Concat(w.Given, w.Projects) {
		dirs = append(dirs, source.Path)
	}
	return dirs
}

// looksForHomes reports whether this is a run that takes in every agent.
func (w Wanted) looksForHomes() bool { return w.Discover && !w.Passing && len(w.Given) == 0 }

// Define adds the roots that are wanted. It approves nothing.
func (d *Draft) Define(wanted Wanted) error {
	inForce := d.defineOwn(wanted)
	if inForce {
		if err := d.defineConfigured(wanted); err != nil {
			return err
		}
	}
	for _, source := range wanted.Given {
		_, err := d.watchNamed(source.Path)
		if err != nil {
			return err
		}
	}
	for _, source := range wanted.Projects {
		if err := CheckRoot(source.Path, d.reserved); err != nil {
			return err
		}
		// One that is known may be on a disk that is away.
		if _, err := os.Stat(source.Path); err != nil && d.find(source.Path, func(r *history.Root) bool { return !isForsaken(*r) }) == nil {
			return fmt.Errorf("%w the project %s: %w", ErrBadRoot, source.Path, history.ReasonOf(err))
		}
		root := d.at(source.Path)
		if root == nil || root.Forgotten {
			root = d.place(discover.Project(source.Path), true)
		}
		root.Discovered, root.Forgotten = false, false
	}
	d.discoverHere(wanted, false)
	if !wanted.Passing {
		d.named(history.OwnRoot).Discovers = wanted.looksForHomes()
	}
	err := d.givePatterns(wanted)
	if err != nil {
		return err
	}
	d.revisitProjects(wanted)
	d.findProjects(wanted, &discover.Finder{}, true)
	if inForce {
		d.defineRuleDirs()
	}
	for i := range d.Roots {
		d.allowAsLinked(&d.Roots[i])
	}
	return nil
}

func (d *Draft) defineConfigured(wanted Wanted) error {
	earlier := slices.Clone(d.Roots)
	for i := range d.Roots {
		d.Roots[i].Configured, d.Roots[i].RestorePins = nil, false
	}
	wanted.Configured = slices.Clone(wanted.Configured)
	for i, source := range wanted.Configured {
		wanted.Configured[i].Path = d.followAdoption(source.Path)
	}
	for _, source := range wanted.Configured {
		dir := Resolved(source.Path)
		isGiven := slices.ContainsFunc(wanted.Given, func(given Source) bool { return Resolved(given.Path) == dir })
		known := cmp.Or(d.named(source.Name), d.at(source.Path))
		passedOver := len(wanted.Given) > 0 && !isGiven && (known == nil || known.Forgotten)
		// What it excludes holds for a root round it or in it, even while it is not watched itself.
		bearsOnOthers := len(source.Patterns.Exclude) > 0 &&
			(known != nil || slices.ContainsFunc(wanted.Given, func(given Source) bool { return overlap(Resolved(given.Path), dir) }))
		if passedOver && !bearsOnOthers {
			continue
		}
		wasConfigured := slices.ContainsFunc(earlier, func(r history.Root) bool { return string(r.Name) == source.Name && r.Configured != nil })
		root, err := d.configure(source, wasConfigured)
		if err != nil {
			return err
		}
		root.Configured, root.RestorePins, root.Forgotten = &source.Patterns, source.RestorePins, passedOver
	}
	for i, was := range earlier {
		// A root outlives its table, and so does what that excluded.
		isListed := func(source Source) bool { return Resolved(source.Path) == was.RealPath("") }
		if was.Configured != nil && d.Roots[i].Configured == nil && !slices.ContainsFunc(wanted.Configured, isListed) {
			d.Roots[i].Given = joined(was.Given, history.Patterns{Exclude: was.Configured.Exclude})
		}
	}
	return nil
}

// defineOwn makes the reserved root select the configuration and the global
// rules. It reports false if an earlier run's configuration stays in force.
func (d *Draft) defineOwn(wanted Wanted) bool {
	dir := filepath.Dir(wanted.ConfigFile)
	only := []event.Text{event.Text(memory.Literal(filepath.Base(wanted.ConfigFile))), "rules", "rules/*.md"}
	own := d.named(history.OwnRoot)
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
func (d *Draft) configure(source Source, wasConfigured bool) (*history.Root, error) {
	sameDir, sameName := d.at(source.Path), d.named(source.Name)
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
		renamed = *sameDir
		sameDir.Forgotten = true
	}
	root := sameName
	if root == nil {
		root = d.add(source.Name, source.Path)
	}
	point(root, source.Path)
	if renamed.Dir != "" {
		root.Dir, root.Disk = renamed.Dir, renamed.Disk // a new name does not accept a new place
	}
	root.Given = joined(root.Given, renamed.Given)
	root.Forgotten = false
	return root, nil
}

// defineRuleDirs pins the further folders of operator rules, in whichever roots may hold them.
func (d *Draft) defineRuleDirs() {
	for i, root := range d.Roots {
		if len(root.Only) == 0 || root.Kind == discover.ProjectKind {
			d.Roots[i].RuleDirs = d.ruleDirsOf(root)
		}
	}
	for _, dir := range d.ruleDirs {
		if !filepath.IsAbs(dir) || CheckRoot(dir, d.reserved) != nil {
			continue
		}
		known := len(d.Roots)
		root := d.watchOnly(dir, []event.Text{"*.md"})
		if len(d.Roots) > known {
			root.RuleDirs, root.Discovered = []event.Text{""}, true
			root.Scanned = root.Dir == "" // rules that appear later need approval
		}
	}
}

func (d *Draft) ruleDirsOf(root history.Root) (globs []event.Text) {
	for _, dir := range d.ruleDirs {
		switch glob := event.Text(memory.Literal(dir)); {
		case filepath.IsAbs(dir):
		case len(root.Only) == 0: // it may hold many projects
			globs = append(globs, "**/"+glob)
		default:
			globs = append(globs, glob)
		}
	}
	return globs
}

// Preview returns the receipts with which a first run would define its roots. Reserved paths are in none.
func Preview(wanted Wanted, ruleDirs, reserved []string) (records []history.Record, err error) {
	d := &Draft{reserved: reserved, ruleDirs: ruleDirs}
	err = d.Define(wanted)
	d.sharePatterns()
	for _, root := range d.Roots {
		records = append(records, history.RootChange{Actor: history.Watcher, To: root})
	}
	return records, err
}
