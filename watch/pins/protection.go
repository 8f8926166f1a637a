package pins

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/memory/discover"
	"sidecar/memory/pin"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Protection is how much of a file is the owner's.
type Protection int

// The protections, weakest first.
const (
	Unprotected     Protection = iota
	BlocksOnly                 // any pinned blocks that it holds or is given
	PinnedByDefault            // because agents load it
	PinnedByChoice
)

// ProtectionOf judges a real path, whether or not a file is there yet.
func ProtectionOf(v view.View, realPath string) Protection {
	name, watched := v.Layout.NameOf(realPath)
	record, approved := v.Pin(realPath)
	if !watched && approved {
		name, watched = v.NameOf(realPath) // a link that stands for a folder
	}
	switch {
	case !watched || v.Layout.Unpinned(name):
		return Unprotected
	case isChosen(v, name):
		return PinnedByChoice
	case v.Layout.PinsWhole(name) || approved && record.Latest().Whole:
		return PinnedByDefault
	case pin.IsMarkdown(name):
		return BlocksOnly
	}
	return Unprotected
}

// isChosen reports whether the owner pinned a file, under its own name or by way of a link.
func isChosen(v view.View, name string) bool {
	itself := func(name string) bool {
		r, rel := v.Layout.Find(name)
		if r == nil {
			return false
		}
		pinned, _ := v.Layout.PinSetting(r, rel)
		return pinned || r.Files.PinsByChoice(rel)
	}
	return itself(name) || slices.ContainsFunc(v.Layout.Aliases, func(a roots.Alias) bool {
		return history.Within(name, a.Dir) && itself(a.Link+name[len(a.Dir):])
	}) || slices.ContainsFunc(v.Unstored(), func(link history.File) bool {
		if !link.IsLink() || !itself(link.Name()) {
			return false
		}
		hops, _ := v.Follow(link, v.Current().File)
		return slices.ContainsFunc(hops, func(hop history.File) bool { return hop.Name() == name })
	})
}

// Covers reports whether a project needs no reporting: it is watched, or the owner had it forgotten.
func Covers(s *history.Snapshot, project string) bool {
	return slices.ContainsFunc(s.Roots(), func(r history.Root) bool {
		dir := r.RealPath("")
		return r.Kind != "" && dir == project && !r.Suspended || len(r.Only) == 0 && history.Within(project, dir)
	})
}

// ApprovedRules returns what is approved in a folder of operator rules, and whether that folder has been recorded.
func ApprovedRules(s *history.Snapshot, realDir string) (rules []history.PinRecord, recorded bool) {
	for _, name := range history.NamesFor(s.Watched(), realDir) {
		root, _ := s.Root(name)
		recorded = recorded || root.Scanned && s.Ever().IsDir(name)
	}
	if !recorded {
		return nil, false
	}
	return slices.DeleteFunc(s.PinsBelow(realDir), func(record history.PinRecord) bool {
		file := string(record.Path)
		return path.Dir(file) != realDir || !strings.HasSuffix(file, ".md") || record.Latest().IsLink()
	}), true
}

// Glance is a [Look] that is quick enough for a hook, since it reads only the known pins, any among some names that have
// changed, and what is at some real paths. For the other pins of found projects, but for one, it goes by the record.
func Glance(ctx context.Context, scope view.Scope, project string, changed, realPaths []string, use func(view.View) error) error {
	request := view.Request{Narrow: true}
	err := scope.View(func(v view.View) error {
		urgent := suspects(v, changed, realPaths)
		var approved []string
		for _, record := range v.Pins() {
			approved = append(approved, string(record.Path))
		}
		scope.Notable = namesAt(v, approved)
		maps.Copy(scope.Notable, urgent)
		v.Notable = scope.Notable
		canWait := func(name string) bool {
			root, _ := v.Layout.Find(name)
			return !urgent[name] && root != nil && isAnothers(root, project)
		}
		request.Targets = slices.DeleteFunc(scope.Notable.Sorted(), canWait)
		request.Reread = slices.DeleteFunc(Read(v).Names(), canWait)
		return nil
	})
	if err != nil {
		return err
	}
	return view.Look(ctx, scope, request, use)
}

// namesAt returns the names of the files that are, or would be, at some real paths.
func namesAt(v view.View, realPaths []string) history.Names {
	names := history.Names{}
	for _, realPath := range realPaths {
		if name, watched := v.Layout.NameOf(realPath); watched && !v.Current().IsDir(name) {
			names[name] = true
		}
	}
	return names
}

// isAnothers reports whether a root is a project that was only found, and that an agent at work in some project does not load.
func isAnothers(root *roots.Root, project string) bool {
	dir := root.Files.Dir
	return root.Kind == discover.ProjectKind && root.Discovered && string(root.Main) != project && !history.Within(project, dir) && !history.Within(dir, project)
}

func suspects(v view.View, changed, realPaths []string) history.Names {
	names := history.NamesOf(slices.DeleteFunc(changed, func(name string) bool { return !v.Layout.PinsWhole(name) })...)
	maps.Copy(names, namesAt(v, realPaths))
	for _, alarm := range v.PinAlarms() {
		names[string(alarm.Name)] = true
	}
	for _, link := range v.Unstored() {
		if v.Layout.MayPin(link) {
			names[link.Name()] = true
		}
	}
	return names
}

// Look is [view.Look] that also hashes every pin, whatever its stamp says.
func Look(ctx context.Context, viewer view.Viewer, request view.Request, use func(view.View) error) error {
	list, err := view.Ask(viewer, Read)
	if err != nil {
		return err
	}
	request.Reread = list.Names()
	return view.Look(ctx, viewer, request, use)
}
