// Package purge works out which stored versions hold what some files once held.
package purge

import (
	"cmp"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/watch/pins"
	"sidecar/watch/restore"
	"sidecar/watch/view"
)

// Plan is what purging some names would do. It goes by content, so each
// version stands for all that have its digest.
type Plan struct {
	Doomed  []history.File
	Spared  []Spared
	Renamed []string // the other names that these files have had
	Shared  []string // other files, which lose the versions that they have in common with these
	Needed  []string // files that an open incident could then no longer give their lost text back
}

// Spared is content that a purge leaves, and why.
type Spared struct {
	Hash event.Digest `json:"hash"`
	Name event.Text   `json:"name"` // the file that keeps it
	Why  Use          `json:"why"`
	// A database keeps deleted rows in its free space.
	Database bool `json:"database,omitempty"`
}

// Use is why content is spared.
type Use string

// The uses of content.
const (
	OnDisk   Use = "on disk now"
	Approved Use = "approved"
)

// inUse returns the content that is on disk now or approved, each with one file that has it.
// It leaves out the approved versions that some approvals would replace.
func inUse(s *history.Snapshot, replacing []history.Approval) map[event.Digest]Spared {
	used := map[event.Digest]Spared{}
	for _, record := range s.Pins() {
		name, _ := s.NameOf(string(record.Path))
		for _, version := range record.Versions {
			if !record.Lapsed && !slices.ContainsFunc(replacing, func(a history.Approval) bool { return a.Path == record.Path }) {
				used[version.Ref.Hash] = Spared{Hash: version.Ref.Hash, Name: cmp.Or(event.Text(name), version.Ref.ID), Why: Approved}
			}
		}
	}
	for _, root := range s.Watched() {
		for file := range s.Current().Below(string(root.Name)) {
			used[file.Ref.Hash] = Spared{Hash: file.Ref.Hash, Name: file.Ref.ID, Why: OnDisk}
		}
	}
	return used
}

// sameBlocks returns approvals of the present files whose pinned blocks are as approved.
// They move no pin, and free the older file, whose other text may hold the secret.
func sameBlocks(v view.View, asked history.Names) (approvals []history.Approval) {
	for _, p := range pins.Read(v) {
		if asked.Covers(p.Name) && p.Now != nil && !p.Differs() && len(p.Record.Versions) == 1 && !p.Was().SameContent(p.Now.File) {
			approvals = append(approvals, p.Approval(history.Watcher, history.BySameBlocks, p.Now))
		}
	}
	return approvals
}

// inOtherRoots returns the names that the same real files have had in other roots, such as one that was forgotten.
func inOtherRoots(v view.View, asked history.Names) history.Names {
	paths, others := history.Names{}, map[string]string{}
	for _, root := range v.Roots() {
		for file := range v.Ever().Below(string(root.Name)) {
			if path := v.RealPath(file.Name()); asked.Covers(file.Name()) {
				paths[path] = true
			} else {
				others[file.Name()] = path
			}
		}
	}
	same := history.Names{}
	for name, path := range others {
		if now, _ := v.Layout.NameOf(path); paths[path] || asked.Covers(now) {
			same[name] = true
		}
	}
	return same
}

// Find plans to purge some files and folders.
func Find(v view.View, names []string) (plan Plan) {
	asked := history.NamesOf(names...)
	followed, renamed := underOtherNames(v, asked)
	plan.Renamed = renamed.Sorted()
	journals := history.Names{}
	for _, file := range journalsOf(v, asked, renamed, followed) {
		followed[file.Seq], journals[file.Name()] = true, true
	}
	used, doomed := inUse(v.Snapshot, sameBlocks(v, asked)), map[event.Digest]bool{}
	for file := range v.AllStored() {
		if _, seen := doomed[file.Ref.Hash]; seen || !v.Available(file) || !asked.Covers(file.Name()) && !followed[file.Seq] {
			continue
		}
		spared, isSpared := used[file.Ref.Hash]
		doomed[file.Ref.Hash] = !isSpared
		if isSpared {
			content, _ := v.Read(file)
			spared.Database = database.Is(content)
			plan.Spared = append(plan.Spared, spared)
		} else {
			plan.Doomed = append(plan.Doomed, file)
		}
	}
	for file := range v.AllVersions() {
		if doomed[file.Ref.Hash] && !asked.Covers(file.Name()) && !renamed[file.Name()] && !journals[file.Name()] {
			plan.Shared = append(plan.Shared, file.Name())
		}
	}
	plan.Shared = slices.Compact(plan.Shared)
	plan.Needed = neededByIncidents(v, doomed).Sorted()
	return plan
}

// journalsOf returns the versions that format 1 recorded of some databases' journals. Under
// another name, it leaves out those from when that name was a different database's.
func journalsOf(v view.View, asked, renamed history.Names, followed map[int64]bool) (journals []history.File) {
	isOwn := func(name string, seq int64) bool {
		main, existed := v.Version(name, seq)
		isFollowed := func(file history.File) bool { return followed[file.Seq] && file.SameContent(main) }
		return !existed || main.Deleted || slices.ContainsFunc(slices.Collect(v.Versions(name)), isFollowed)
	}
	for file := range v.AllVersions() {
		name, mayBe := database.Of(file.Name())
		if !mayBe || file.Deleted || file.Size == 0 {
			continue
		}
		if (asked[name] || renamed[name] && isOwn(name, file.Seq)) && restore.IsJournal(v, file) {
			journals = append(journals, file)
		}
	}
	return journals
}

func neededByIncidents(v view.View, doomed map[event.Digest]bool) history.Names {
	needed := history.Names{}
	for _, incident := range v.OpenIncidents() {
		for _, lost := range incident.Loss.Files {
			for _, seq := range lost.Sources() {
				if source, _ := v.Version(string(lost.Name), seq); doomed[source.Ref.Hash] {
					needed[string(lost.Name)] = true
				}
			}
		}
	}
	return needed
}

// underOtherNames returns the seqs of what some files held, or had quoted, under other names, and those names.
func underOtherNames(v view.View, asked history.Names) (seqs map[int64]bool, names history.Names) {
	elsewhere := inOtherRoots(v, asked)
	versions := followRenames(v, func(name string) bool { return asked.Covers(name) || elsewhere[name] })
	for name := range elsewhere {
		versions = slices.AppendSeq(versions, v.Versions(name))
	}
	seqs, names = map[int64]bool{}, history.Names{}
	for _, file := range versions {
		seqs[file.Seq], names[file.Name()] = true, true
	}
	for block := range v.Quotations() {
		seqs[block.Seq] = seqs[block.Seq] || names[block.Name()]
	}
	return seqs, names
}

// Approvals returns those that must come before the purge of some names.
func Approvals(v view.View, names []string) (records []history.Record) {
	for _, approval := range sameBlocks(v, history.NamesOf(names...)) {
		records = append(records, approval)
	}
	return records
}
