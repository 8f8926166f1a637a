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

// Target is what to purge: all that some files and folders have held, or else every version that holds a text.
type Target struct {
	Names []string
	Text  []byte
}

// Plan is what purging a target would do. It goes by content, so each
// version stands for all that have its digest.
type Plan struct {
	Doomed  []history.File
	Spared  []Spared
	Renamed []string // the other names that these files have had
	Shared  []string // other files, which lose the versions that they have in common with these
	Needed  []string // files that an open incident could then no longer give their lost text back
	Unread  int      // stored versions that could not be searched for a text

	asked history.Names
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

// choice is the versions that a target means.
type choice struct {
	asked    history.Names // the files that it is about
	renamed  history.Names
	journals history.Names
	includes func(history.File) bool
	unread   int
}

func named(v view.View, names []string) choice {
	asked, journals := history.NamesOf(names...), history.Names{}
	followed, renamed := underOtherNames(v, asked)
	for _, file := range journalsOf(v, asked, renamed, followed) {
		followed[file.Seq], journals[file.Name()] = true, true
	}
	includes := func(file history.File) bool { return asked.Covers(file.Name()) || followed[file.Seq] }
	return choice{asked: asked, renamed: renamed, journals: journals, includes: includes}
}

// Find plans a purge.
func Find(v view.View, target Target) Plan {
	var c choice
	if target.Text != nil {
		c = holding(v, target.Text)
	} else {
		c = named(v, target.Names)
	}
	plan := Plan{Renamed: c.renamed.Sorted(), Unread: c.unread, asked: c.asked}
	used, doomed := inUse(v.Snapshot, sameBlocks(v, c.asked)), map[event.Digest]bool{}
	for file := range v.AllStored() {
		if _, seen := doomed[file.Ref.Hash]; seen || !v.Available(file) || !c.includes(file) {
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
		if doomed[file.Ref.Hash] && !c.asked.Covers(file.Name()) && !c.renamed[file.Name()] && !c.journals[file.Name()] {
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

// Approvals returns those that must come before the plan is carried out.
func (p Plan) Approvals(v view.View) (records []history.Record) {
	for _, approval := range sameBlocks(v, p.asked) {
		records = append(records, approval)
	}
	return records
}
