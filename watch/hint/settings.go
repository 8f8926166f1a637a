package hint

import (
	"cmp"
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/watch/finding"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// extension is one in a file of settings, which has a name as if it were recorded if it lies in its root.
type extension struct {
	discover.Extension
	file string
}

func (e extension) finding() finding.Finding {
	kind := finding.Server
	if e.IsHook {
		kind = finding.Hook
	}
	return finding.OfExtension(e.file, e.Path, history.Hint{Kind: kind, Line: e.Line, Detail: e.Name}, e.Digest)
}

// newExtensions returns the hooks and servers of some roots that the record does not know.
func newExtensions(v view.View, names []string) (fresh []extension) {
	defer account.Borrow()()
	seen := map[event.Digest]bool{}
	for _, name := range names {
		root, _ := v.Layout.Find(name)
		if root == nil || name == history.OwnRoot || v.Places.IsStuck(root.Name) {
			continue
		}
		for _, e := range extensionsOf(root) {
			if seen[e.Digest] || v.KnowsExtension(e.Digest) {
				continue
			}
			seen[e.Digest] = true
			file := e.Path
			if rel, inside := root.Files.Rel(e.Path); inside {
				file = root.NameOf(rel)
			}
			fresh = append(fresh, extension{e, file})
		}
	}
	return fresh
}

// extensionsOf opens, in a folder that was named whole, only the settings of the agents that call hooks. The others' may hold keys, and nothing else reads them there.
func extensionsOf(root *roots.Root) (all []discover.Extension) {
	dir := root.RealPath("")
	agents := slices.DeleteFunc(slices.Clone(host.All), func(a *host.Agent) bool { return root.Kind == "" && len(a.Wire.Events) == 0 })
	kind := cmp.Or(root.Kind, root.Files.Homes[dir], host.Named(dir))
	switch {
	case slices.Contains(agents, host.Find(kind)):
		return discover.ExtensionsOfHome(host.Home{Kind: kind, Dir: dir})
	case kind == discover.ProjectKind, kind == "" && len(root.Only) == 0:
		for _, start := range roots.StartingPoints(root.Root) {
			all = append(all, discover.ExtensionsOfProject(start, agents)...)
		}
	}
	return all
}

// Baseline returns the records that take some roots' hooks and servers as they are first found.
func Baseline(v view.View, names []string) []history.Record {
	var found finding.List
	for _, e := range newExtensions(v, names) {
		found = append(found, e.finding())
	}
	return Dismiss(found, history.Actor{Kind: "rule", ID: "first-record"})
}

// Dismiss returns the records that end some hints.
func Dismiss(hints finding.List, actor history.Actor) (records []history.Record) {
	const mostInAReceipt = 1 << 10
	seqs, digests := map[event.Text][]int64{}, map[event.Text][]event.Digest{}
	for _, f := range hints {
		switch name := f.Names[0]; {
		case f.Path != "":
			digests[f.Path] = append(digests[f.Path], f.Extension)
		case f.Hint.Seq > 0:
			seqs[name] = append(seqs[name], f.Hint.Seq)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seqs)) {
		records = append(records, history.Dismissal{Actor: actor, Name: name, To: slices.Compact(slices.Sorted(slices.Values(seqs[name])))})
	}
	for _, path := range slices.Sorted(maps.Keys(digests)) {
		for some := range slices.Chunk(digests[path], mostInAReceipt) {
			records = append(records, history.Extensions{Actor: actor, Path: path, To: some})
		}
	}
	return records
}
