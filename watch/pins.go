package watch

import (
	"cmp"
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/pin"
)

// Pin is a file that is a pin, holds pinned blocks, or was approved as either.
type Pin struct {
	Name   string
	Path   string
	Now    *history.Approved // the file as a pin now; nil if it is gone or is a pin no longer
	Record history.PinRecord // with no versions if nothing was ever approved

	// How it differs from what is approved. A file with several blocks can differ in more than one way.
	Changed, Added, Removed bool
}

// Standing returns "changed", "removed" or "added", or "" if the pin is as approved.
func (p Pin) Standing() string {
	switch {
	case p.Changed:
		return "changed"
	case p.Removed:
		return "removed"
	case p.Added:
		return "added"
	}
	return ""
}

// Was returns the version that was approved last, or nil.
func (p Pin) Was() *history.Approved {
	if len(p.Record.Versions) == 0 {
		return nil
	}
	latest := p.Record.Latest()
	return &latest
}

func pinEntries(name string, version *history.Approved) []pin.Entry {
	switch {
	case version == nil:
		return nil
	case version.Whole:
		return []pin.Entry{pin.NewEntry(name, 0, version.Ref.Hash.String())}
	}
	entries := make([]pin.Entry, len(version.Blocks))
	for i, block := range version.Blocks {
		entries[i] = pin.NewEntry(name, i+1, block.String())
	}
	return entries
}

// judge compares the pin with each approved version, the latest last.
func (p *Pin) judge() {
	p.Added, p.Removed = p.Now != nil, p.Now == nil
	if p.Record.Lapsed {
		return
	}
	now := pin.Read(pinEntries(p.Name, p.Now))
	for _, version := range p.Record.Versions {
		diff := pin.Diff(pin.Read(pinEntries(p.Name, &version)), now)
		p.Added, p.Removed = len(diff.Added) > 0, len(diff.Removed) > 0
		// A link and a file that holds the link's text have one hash.
		p.Changed = len(diff.Changed) > 0 || diff.Empty() && version.Link != p.Now.Link
		if p.Standing() == "" {
			return
		}
	}
}

func findCandidates(s *history.Snapshot, l *layout) nameSet {
	candidates := nameSet{}
	for _, r := range l.roots {
		for file := range s.Current().Below(r.name("")) {
			if l.mayPin(file) {
				candidates[file.Name()] = true
			}
		}
	}
	return candidates
}

// readPins judges the pins among the candidates, as lookup knows them, and all
// that is approved. It returns them by name.
func readPins(s *history.Snapshot, l *layout, candidates nameSet, lookup func(string) (history.File, bool)) []Pin {
	pins := map[string]*Pin{}
	note := func(file history.File, whole bool) {
		name := file.Name()
		if l.unpinned(name) || !whole && (len(file.Blocks) == 0 || pins[name] != nil) {
			return
		}
		pins[name] = &Pin{Name: name, Path: s.RealPath(name), Now: &history.Approved{File: file, Whole: whole}}
	}
	for name := range candidates {
		file, ok := lookup(name)
		if !ok {
			continue
		}
		whole := l.pinsWhole(name)
		if note(file, whole); whole && file.IsLink() {
			hops, _ := s.Follow(file, lookup)
			for _, hop := range hops {
				note(hop, true) // pinning a second name pins both
			}
		}
	}
	byPath := map[string]*Pin{}
	for _, p := range pins {
		byPath[p.Path] = p
	}
	for _, record := range s.Pins() {
		if p := byPath[string(record.Path)]; p != nil {
			p.Record = record
		} else if name, watched := s.NameOf(string(record.Path)); watched {
			pins[name] = &Pin{Name: name, Path: string(record.Path), Record: record}
		}
	}
	var judged []Pin
	for _, p := range slices.SortedFunc(maps.Values(pins), func(a, b *Pin) int { return cmp.Compare(a.Name, b.Name) }) {
		// Until a root's first scan is over, its pins are not known.
		if r, _ := l.find(p.Name); r != nil && r.Scanned {
			p.judge()
		}
		judged = append(judged, *p)
	}
	return judged
}

// recordedPins judges the pins as they were last recorded.
func (r *Recorder) recordedPins(s *history.Snapshot) []Pin {
	return readPins(s, r.layout.Load(), r.pinCandidates(), s.Current().File)
}

// takeBaseline ends the first scan of some roots. It approves the pins of the
// directories that were never recorded before, in their first recorded version.
func (r *Recorder) takeBaseline(roots []*root) error {
	if len(roots) == 0 {
		return nil
	}
	actor := history.Actor{Kind: "rule", ID: "first-record"}
	records, err := history.Ask(&r.store.Reader, func(s *history.Snapshot) (records []history.Record) {
		seen := everSeen(s)
		for _, p := range r.recordedPins(s) {
			root, _ := r.layout.Load().find(p.Name)
			if !slices.Contains(roots, root) || p.Now == nil || p.Was() != nil || s.Doubtful() || seen(p.Path) {
				continue
			}
			// A crash may have cut the first scan short, and the pin been changed since.
			for first := range s.Versions(p.Name) {
				if version := (history.Approved{File: first, Whole: p.Now.Whole}); version.Whole || len(first.Blocks) > 0 {
					records = append(records, approval(actor, history.ByFirstRecord, p, &version))
				}
				break
			}
		}
		return records
	})
	if err != nil {
		return err
	}
	for _, root := range roots {
		scanned := root.Root
		scanned.Scanned = true
		records = append(records, history.RootChange{Actor: actor, From: &root.Root, To: scanned})
	}
	return r.commitPolicy(records...)
}

// everSeen returns a test for real paths that some earlier root took in.
func everSeen(s *history.Snapshot) func(realPath string) bool {
	var earlier []*memory.Selection
	for _, r := range s.EverScanned() {
		earlier = append(earlier, &memory.Selection{Root: memory.Root{Dir: string(r.Dir), Only: texts(r.Only)}})
	}
	return func(realPath string) bool {
		return slices.ContainsFunc(earlier, func(root *memory.Selection) bool {
			rel, inside := root.Rel(realPath)
			return inside && root.Selects(rel)
		})
	}
}

func approval(actor history.Actor, basis history.Basis, p Pin, to *history.Approved) history.Approval {
	a := history.Approval{Actor: actor, Basis: basis, Name: event.Text(p.Name), Path: event.Text(p.Path), To: to}
	if was := p.Was(); was != nil {
		a.From = &was.Ref.Hash
	}
	return a
}

// review writes a receipt for each new link that is refused, and for each pin
// that has come to differ from its approved version or has stopped doing so.
func (r *Recorder) review(newLinks []string) error {
	records, err := history.Ask(&r.store.Reader, func(s *history.Snapshot) (records []history.Record) {
		for _, name := range newLinks {
			if link, ok := s.Current().File(name); ok && linkRefused(s, link, s.Current().File) {
				records = append(records, history.LinkRefused{Name: link.Ref.ID, Reason: ReasonSymlink})
			}
		}
		raised := map[event.Text]history.PinAlarm{}
		for _, alarm := range s.PinAlarms() {
			raised[alarm.Name] = alarm
		}
		r.lastPins = nameSet{}
		for _, p := range r.recordedPins(s) {
			if r.lastPins[p.Name] = true; p.Standing() == "" {
				continue
			}
			fingerprint := pin.Read(pinEntries(p.Name, p.Now)).Fingerprint()
			alarm := history.PinAlarm{Name: event.Text(p.Name), Standing: p.Standing(), Fingerprint: fingerprint}
			if raised[alarm.Name] != alarm {
				records = append(records, alarm)
			}
			delete(raised, alarm.Name)
		}
		for _, name := range slices.Sorted(maps.Keys(raised)) {
			if root, _ := r.layout.Load().find(string(name)); root != nil {
				records = append(records, history.PinAlarm{Name: name})
			}
		}
		return records
	})
	if err != nil {
		return err
	}
	return r.commit(records...)
}

// linkRefused reports whether a link leads to nothing that is watched.
func linkRefused(s *history.Snapshot, link history.File, lookup func(string) (history.File, bool)) bool {
	hops, isSecondName := s.Follow(link, lookup)
	if isSecondName {
		return false
	}
	// An approved link may lead to a folder, which is then a root.
	last := append([]history.File{link}, hops...)[len(hops)]
	target, ok := s.LinkPath(last)
	return !ok || !s.LinkApproved(last) || !slices.ContainsFunc(history.NamesFor(s.Watched(), target), func(name string) bool {
		root, _ := s.Root(name)
		return len(root.Only) == 0 && (string(root.Name) == name || s.Current().IsDir(name))
	})
}
