package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/heartbeat"
	"sidecar/memory/shell"
	"sidecar/watch/alarm"
	"sidecar/watch/loss"
	"sidecar/watch/view"
)

// Forecast is what a tool call would do to watched files. Its paths are real. None of its text is kept.
type Forecast struct {
	Caller    history.Caller
	Call      event.Digest // the same for the same call
	Written   map[string][]byte
	Removed   []Removal
	Clobbered []string // those written files whose place another note takes
}

// Removal is of a file or, as in [shell.Write], of a tree or some names in one.
type Removal struct {
	Path  string
	Tree  bool
	Named []string
}

// Warning is what a [Forecast] would lose.
type Warning struct {
	Files []history.Meant
	Paths []string // of those files
	Whole bool     // a memory, or a folder of memory, goes

	Repeated bool // the session has been warned of this very call
	Unnoted  bool // a warning cannot be remembered, so a denial would never end
}

func foresee(ctx context.Context, e *Engine, f Forecast) (warning Warning, err error) {
	scope, err := e.scope()
	if err != nil {
		return warning, err
	}
	targets, err := view.Ask(scope, f.targets)
	if err != nil {
		return warning, err
	}
	err = view.Look(ctx, scope, view.Request{Targets: targets, Narrow: true}, func(v view.View) error {
		plan := f.plan(v)
		foreseen := loss.Foresee(v, plan)
		warning.Files = foreseen.Files
		for _, file := range foreseen.Files {
			warning.Paths = append(warning.Paths, v.RealPath(string(file.Name)))
		}
		warning.Whole = foreseen.Wipes && len(plan.Removed) > 1 || slices.ContainsFunc(plan.Folders, func(folder string) bool {
			return holdsMemoryOf(v, folder, foreseen.Files)
		})
		return nil
	})
	if err != nil || len(warning.Files) == 0 {
		return warning, err
	}
	// The same call is another matter once its files hold something else.
	key := f.Call
	for _, file := range warning.Files {
		key = event.Sum(slices.Concat(key[:], file.From[:]))
	}
	unnoted := heartbeat.Of(e.State, f.Caller.Host, string(f.Caller.Session)).Update(func(m *heartbeat.Memory) { warning.Repeated = m.Warn(key) })
	warning.Unnoted = unnoted != nil
	return warning, nil
}

// holdsMemoryOf reports whether a real folder is or holds the memory of some lost file, or is a folder of memory with one in it.
func holdsMemoryOf(v view.View, folder string, lost []history.Meant) bool {
	return slices.ContainsFunc(lost, func(file history.Meant) bool {
		name := string(file.Name)
		return alarm.IsMemoryFolder(folder) && history.Within(v.RealPath(name), folder) || history.Within(v.RealPath(v.Layout.MemoryOf(name)), folder)
	})
}

// namesAt returns the name of a watched file, or the names of the recorded folders that a real folder is or holds.
func namesAt(v view.View, realPath string, tree bool) (names []string) {
	if name, watched := v.Layout.NameOf(realPath); watched {
		return []string{name}
	}
	for _, root := range v.Layout.Roots {
		rel, inside := root.Files.Rel(realPath)
		switch {
		case !tree:
		case history.Within(root.RealPath(""), realPath):
			names = append(names, root.NameOf(""))
		case inside && v.Current().IsDir(root.NameOf(rel)):
			names = append(names, root.NameOf(rel))
		}
	}
	return names
}

func (f Forecast) targets(v view.View) (names []string) {
	for realPath := range maps.Keys(f.Written) {
		names = append(names, namesAt(v, realPath, false)...)
	}
	for _, r := range f.Removed {
		names = append(names, namesAt(v, r.Path, r.Tree)...)
	}
	return names
}

func (f Forecast) plan(v view.View) loss.Plan {
	plan := loss.Plan{Written: map[string][]byte{}, Removed: history.Names{}, Clobbered: history.Names{}}
	for realPath, content := range f.Written {
		for _, name := range namesAt(v, realPath, false) {
			plan.Written[name] = content
			plan.Clobbered[name] = slices.Contains(f.Clobbered, realPath)
		}
	}
	for _, r := range f.Removed {
		if r.Tree && len(r.Named) == 0 {
			plan.Folders = append(plan.Folders, r.Path)
		}
		for _, name := range namesAt(v, r.Path, r.Tree) {
			plan.Removed[name] = true
			for file := range v.Files(name) {
				if (shell.Write{Tree: r.Tree, Named: r.Named}).Reaches(strings.TrimPrefix(v.RealPath(file.Name()), r.Path)) {
					plan.Removed[file.Name()] = true
				}
			}
		}
	}
	return plan
}
