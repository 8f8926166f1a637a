// Package pins judges the owner's standing instructions against what is approved,
// and works out the receipts that move them.
package pins

import (
	"cmp"
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/database"
	"sidecar/memory/pin"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Pin is a file that is a pin, holds pinned blocks, or was approved as either.
type Pin struct {
	Name   string
	Path   string
	Now    *history.Approved // the file as a pin now; nil if it is gone or is a pin no longer
	Record history.PinRecord // with no versions if nothing was ever approved

	Difference // from what is approved
}

// Was returns the version that was approved last, or nil.
func (p Pin) Was() *history.Approved {
	if len(p.Record.Versions) == 0 {
		return nil
	}
	latest := p.Record.Latest()
	return &latest
}

// IsWhole reports whether all of the file is a pin or, if it is gone, was.
func (p Pin) IsWhole() bool {
	version := cmp.Or(p.Now, p.Was())
	return version != nil && version.Whole
}

// IsRestorable reports whether a pin differs from an approved version that stands.
func (p Pin) IsRestorable() bool { return p.Differs() && p.Was() != nil && !p.Record.Lapsed }

// judge compares the pin with each approved version, the latest last.
func (p *Pin) judge() {
	p.Difference = Difference{Added: p.Now != nil, Removed: p.Now == nil}
	if p.Record.Lapsed {
		return
	}
	if p.Record.MayBeAbsent && p.Now == nil {
		p.Difference = Difference{}
		return
	}
	for _, version := range p.Record.Versions {
		p.Difference = Compare(p.Name, &version, p.Now)
		if !p.Differs() {
			return
		}
	}
}

// Approval returns the receipt that moves the pin to a version, or with nil approves its removal.
func (p Pin) Approval(actor history.Actor, basis history.Basis, to *history.Approved) history.Approval {
	a := history.Approval{Actor: actor, Basis: basis, Name: event.Text(p.Name), Path: event.Text(p.Path), To: to}
	if was := p.Was(); was != nil {
		a.From = &was.Ref.Hash
	}
	return a
}

// List is some pins, by name.
type List []Pin

// Find returns the pin that has a name.
func (list List) Find(name string) (Pin, bool) {
	i, found := slices.BinarySearchFunc(list, name, func(p Pin, name string) int { return cmp.Compare(p.Name, name) })
	if !found {
		return Pin{}, false
	}
	return list[i], true
}

// Names returns the pins' names.
func (list List) Names() (names []string) {
	for _, p := range list {
		names = append(names, p.Name)
	}
	return names
}

// Differing returns those that are not as approved.
func (list List) Differing() List {
	return slices.DeleteFunc(slices.Clone(list), func(p Pin) bool { return !p.Differs() })
}

func (list List) entries() (entries []pin.Entry) {
	for _, p := range list {
		entries = append(entries, entriesOf(p.Name, p.Now)...)
	}
	return entries
}

// Count counts whole files and blocks.
func (list List) Count() int { return len(list.entries()) }

// Fingerprint stands for the pins as they are now.
func (list List) Fingerprint() string { return pin.Read(list.entries()).Fingerprint() }

// Read judges the pins that there are now, and all that is approved.
func Read(v view.View) List { return ReadFrom(v, v.File) }

// ReadFrom is [Read] for the files as lookup knows them, such as at some point.
func ReadFrom(v view.View, lookup func(name string) (history.File, bool)) List {
	pins := present(v, lookup)
	byPath := map[string]*Pin{}
	for _, p := range pins {
		byPath[p.Path] = p
	}
	for _, record := range v.Pins() {
		if p := byPath[string(record.Path)]; p != nil {
			p.Record = record
		} else if name, watched := v.NameOf(string(record.Path)); watched && !isNoFileNow(v, name) {
			pins[name] = &Pin{Name: name, Path: string(record.Path), Record: record}
		}
	}
	var list List
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		// Until a root's first scan is over, its pins are not known.
		if root, _ := v.Layout.Find(name); root != nil && root.Scanned && !awaitsAdoption(v, *pins[name]) {
			pins[name].judge()
		}
		list = append(list, *pins[name])
	}
	return list
}

// isNoFileNow reports whether a name that format 1 could approve is a database's journal, or a database that now stays shut.
func isNoFileNow(v view.View, name string) bool {
	root, rel := v.Layout.Find(name)
	isShut := database.HasUsualName(name) && root != nil && root.Files.Judge(rel, false, nil) > memory.Private
	return isShut || database.HasJournalName(name)
}

func present(v view.View, lookup func(string) (history.File, bool)) map[string]*Pin {
	pins := map[string]*Pin{}
	note := func(file history.File, whole bool) {
		name := file.Name()
		if v.Layout.Unpinned(name) || !whole && (len(file.Blocks) == 0 || pins[name] != nil) {
			return
		}
		pins[name] = &Pin{Name: name, Path: v.RealPath(name), Now: &history.Approved{File: file, Whole: whole}}
	}
	for name := range v.Notable {
		file, ok := lookup(name)
		if !ok {
			continue
		}
		whole := v.Layout.PinsVersion(file)
		note(file, whole)
		if whole && file.IsLink() {
			hops, _ := v.Follow(file, lookup)
			for _, hop := range hops {
				note(hop, true) // pinning a second name pins both
			}
		}
	}
	return pins
}

// LinkRefused reports whether a link leads to nothing that is watched.
func LinkRefused(v view.View, link history.File) bool {
	hops, isSecondName := v.Follow(link, v.File)
	if isSecondName {
		return false
	}
	// An approved link may lead to a folder, which is then a root.
	last := append([]history.File{link}, hops...)[len(hops)]
	target, ok := v.LinkPath(last)
	if ok && leadsToWatchedSkill(v, last, target) {
		return false
	}
	return !ok || !v.LinkApproved(last) || !slices.ContainsFunc(history.NamesFor(v.Watched(), target), func(name string) bool {
		return roots.IsFolderFor(v.Snapshot, name, v.RealPath(last.Name()))
	})
}

// leadsToWatchedSkill reports whether a link among skills leads to a folder that is recorded anyway, as when one agent's
// skills are links to the shared ones. Nothing more is read for it, so it needs no approval.
func leadsToWatchedSkill(v view.View, link history.File, target string) bool {
	if !memory.IsInSkills(link.Name()) || v.Layout.PinsVersion(link) {
		return false
	}
	return slices.ContainsFunc(history.NamesFor(v.Watched(), target+"/any/run.sh"), func(name string) bool {
		root, rel := v.Layout.Find(name)
		return root != nil && root.Files.Reaches(rel) && root.Files.Selects(rel, false)
	})
}
