package roots

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/discover"
)

// A pattern stays until it is taken away by name, and follows its files into whichever root has them.

// joined returns the patterns of both, sorted.
func joined(a, b history.Patterns) history.Patterns {
	return history.Patterns{Pin: union(a.Pin, history.Strings(b.Pin)), Exclude: union(a.Exclude, history.Strings(b.Exclude))}
}

// ownPatterns returns those that the command line and the configuration give a root.
func ownPatterns(root history.Root) history.Patterns {
	if root.Configured == nil {
		return root.Given
	}
	return joined(root.Given, *root.Configured)
}

// givePatterns applies the patterns of a command line to the roots that it names.
func (d *Draft) givePatterns(wanted Wanted) error {
	dirs := wanted.named()
	if len(dirs) == 0 && wanted.Here.Path != "" {
		project, _ := discover.ProjectAt(Resolved(wanted.Here.Path))
		dirs = []string{project}
	}
	err := d.dropPatterns(dirs, wanted.Drop)
	if err != nil || wanted.Add.IsEmpty() {
		return err
	}
	for _, dir := range dirs {
		root := d.rootFor(dir)
		if root == nil {
			return fmt.Errorf("%w %s with those patterns: it is in no root, so name it", ErrBadRoot, dir)
		}
		root.Given = joined(root.Given, seenFrom(root.RealPath(""), Resolved(dir), wanted.Add))
	}
	return nil
}

// rootFor returns the root that keeps the patterns for a directory: its own, or else the nearest round it.
func (d *Draft) rootFor(dir string) *history.Root {
	for ; ; dir = filepath.Dir(dir) {
		root := d.find(dir, func(r *history.Root) bool { return len(r.Only) == 0 || r.Kind != "" })
		if root != nil || dir == filepath.Dir(dir) {
			return root
		}
	}
}

// dropPatterns takes patterns away from whichever roots give them to some directories.
func (d *Draft) dropPatterns(dirs []string, drop history.Patterns) error {
	pins := func(r *history.Root) *[]event.Text { return &r.Given.Pin }
	excludes := func(r *history.Root) *[]event.Text { return &r.Given.Exclude }
	var errs []error
	for _, glob := range drop.Pin {
		errs = append(errs, d.dropPattern(dirs, string(glob), pins))
	}
	for _, glob := range drop.Exclude {
		errs = append(errs, d.dropPattern(dirs, string(glob), excludes))
	}
	return errors.Join(errs...)
}

func (d *Draft) dropPattern(dirs []string, glob string, listOf func(*history.Root) *[]event.Text) error {
	found := false
	for i, root := range d.Roots {
		list := listOf(&d.Roots[i])
		rest := slices.DeleteFunc(slices.Clone(*list), func(given event.Text) bool {
			return slices.ContainsFunc(dirs, func(dir string) bool { return standsFor(glob, Resolved(dir), string(given), root) })
		})
		if len(rest) < len(*list) && root.Name != history.OwnRoot {
			*list, found = union(rest, nil), true
		}
	}
	if !found {
		return fmt.Errorf("%w without the pattern %s: no run gave it there; it may be the configuration's, or that of a root further out", ErrBadRoot, glob)
	}
	return nil
}

// standsFor reports whether a pattern in a directory names one of a root's. It does not if the
// root's also covers files elsewhere, which taking it away would have stored unasked.
func standsFor(glob, dir, given string, root history.Root) bool {
	base := root.RealPath("")
	if history.Within(dir, base) && !root.Forgotten {
		return slices.Contains(memory.Globs{glob}.Rebase(dir, base), given)
	}
	return slices.Contains(memory.Globs{given}.Rebase(base, dir), glob)
}

// patternsBeforeMove returns those of a root that has been moved to a directory, if one has:
// its own folder is gone, and one of its files is there with the same name, size and time.
func (d *Draft) patternsBeforeMove(dir string) history.Patterns {
	const sample = 100
	for _, root := range d.Roots {
		patterns := ownPatterns(root)
		if d.past == nil || root.Name == history.OwnRoot || patterns.IsEmpty() || exists(root.RealPath("")) {
			continue
		}
		tried := 0
		for file := range d.past.Ever().Below(string(root.Name)) {
			_, rel := history.Split(file.Name())
			info, err := os.Lstat(filepath.Join(dir, rel))
			if err == nil && info.Size() == file.Size && info.ModTime().Equal(file.ModTime) {
				return patterns
			}
			tried++
			if tried == sample {
				break
			}
		}
	}
	return history.Patterns{}
}

// sharePatterns has each root inherit the patterns of all that overlap it, forgotten or not.
func (d *Draft) sharePatterns() {
	var givers []history.Root
	for _, root := range d.Roots {
		if root.Name != history.OwnRoot && !ownPatterns(root).IsEmpty() {
			givers = append(givers, root)
		}
	}
	for i, root := range d.Roots {
		if root.Name == history.OwnRoot || root.Forgotten {
			continue
		}
		var inherited history.Patterns
		for _, giver := range givers {
			if giver.Name != root.Name {
				inherited = joined(inherited, heritage(giver, root))
			}
			if root.Main != "" { // a work tree is treated as its main checkout is
				inherited = joined(inherited, seenFrom(string(root.Main), giver.RealPath(""), ownPatterns(giver)))
			}
		}
		d.Roots[i].Inherited = inherited
	}
}

// heritage returns what one root's patterns say of the files of another.
func heritage(giver, heir history.Root) history.Patterns {
	patterns, from, to := ownPatterns(giver), giver.RealPath(""), heir.RealPath("")
	rel, inside := memory.Root{Dir: from}.Rel(to)
	// An excluded folder keeps a root of its own that the owner names, or that was recording already.
	wasRecording := heir.Scanned && !slices.Contains(heir.Inherited.Exclude, "**")
	if inside && (!heir.Discovered || wasRecording) {
		patterns.Exclude = slices.DeleteFunc(slices.Clone(patterns.Exclude), func(glob event.Text) bool {
			return memory.Globs{string(glob)}.Covers(rel)
		})
	}
	return seenFrom(to, from, patterns)
}

// seenFrom rewrites patterns that are relative to one real folder for another.
func seenFrom(dir, base string, patterns history.Patterns) history.Patterns {
	rebase := func(globs []event.Text) []event.Text {
		return history.Texts(memory.Globs(history.Strings(globs)).Rebase(base, dir))
	}
	return history.Patterns{Pin: rebase(patterns.Pin), Exclude: rebase(patterns.Exclude)}
}
