package pins

import (
	"fmt"
	"os"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Request asks what there is to approve.
type Request struct {
	Names []string // files and folders; none means everything
	At    *int64   // approve the versions as of this receipt, not the present ones
	Also  bool     // keep earlier versions approved too
	Links bool     // approve links, and with them what they lead to

	Imports []string // with Links: imports that are asked for by their own paths
}

// Proposal is one thing to approve. It names exact content, so that what the
// owner was shown is what is approved, whatever happens to the file meanwhile.
type Proposal struct {
	Name   string
	Pin    *Pin           // a pin to move to Pin.Now
	Also   bool           // its earlier versions stay approved
	Unread bool           // it came from upstream, and needs only to be read
	Link   *history.File  // a link to accept: symbolic, or a file that has hard links
	Import bool           // Place is a file that the pin of this name imports from outside the roots
	Memory bool           // with Import: Place is the folder to which the settings of this name move memory
	Place  string         // where Link leads or, with no Link or Import, where the root or the mount point of this name now is
	Mount  history.Reason // with Place: why the mount point is not entered
}

// Propose returns what a request would approve.
func Propose(v view.View, request Request) ([]Proposal, error) {
	asked, pins := history.NamesOf(request.Names...), Read(v)
	wanted := func(name string) bool { return len(asked)+len(request.Imports) == 0 || asked.Covers(name) }
	if request.Links {
		return proposeLinks(v, pins, wanted, asked, request.Imports)
	}
	proposals := proposePlaces(v, asked)
	if request.At == nil && !request.Also {
		proposals = append(proposals, proposeUnread(v, pins, wanted)...)
	}
	for _, p := range pins {
		if !wanted(p.Name) {
			continue
		}
		if request.At != nil {
			if err := p.rewind(v.Snapshot, *request.At); err != nil {
				return nil, err
			}
		}
		// Naming a pin that has several approved versions narrows them to this one.
		if !p.Differs() && (!asked[p.Name] || request.Also || len(p.Record.Versions) < 2 && !p.Record.MayBeAbsent) {
			continue
		}
		_, exists := v.File(p.Name)
		unpinned := exists && p.Now == nil && p.IsWhole()
		if request.Also && unpinned && asked[p.Name] {
			return nil, fmt.Errorf("%s is no longer a pin, so there is no version to approve beside the earlier one", p.Name)
		}
		proposals = append(proposals, Proposal{Name: p.Name, Pin: &p, Also: request.Also && !unpinned})
	}
	for name := range asked {
		_, isPin := pins.Find(name)
		_, isFile := v.File(name)
		root, rel := v.Layout.Find(name)
		isVolume := root != nil && root.VolumeOf(rel) == rel
		if isFile && !isPin && !isVolume && len(proposals) == 0 {
			return nil, fmt.Errorf("%s is not a pin; sidecar pin makes it one", name)
		}
	}
	return proposals, nil
}

// proposeUnread offers what came from upstream, set against the version that the owner last saw.
func proposeUnread(v view.View, pins List, wanted func(string) bool) (proposals []Proposal) {
	for _, unread := range v.Unread() {
		p := Pin{Name: string(unread.Name), Path: string(unread.Path), Now: unread.To, Difference: Compare("", unread.Read, unread.To)}
		if unread.Read != nil {
			p.Record.Versions = []history.Approved{*unread.Read}
		}
		root, _ := v.Layout.Find(p.Name)
		if now, _ := pins.Find(p.Name); root != nil && wanted(p.Name) && !now.Differs() {
			proposals = append(proposals, Proposal{Name: p.Name, Pin: &p, Unread: true})
		}
	}
	return proposals
}

// rewind makes a pin's version as of a receipt the one to judge.
func (p *Pin) rewind(s *history.Snapshot, seq int64) error {
	whole := p.IsWhole()
	file, ok := s.At(seq).File(p.Name)
	if !ok || !whole && len(file.Blocks) == 0 {
		return fmt.Errorf("%s held no pin at that point", p.Name)
	}
	p.Now = &history.Approved{File: file, Whole: whole}
	p.judge()
	return nil
}

// proposePlaces offers to follow the roots that are no longer where they were.
func proposePlaces(v view.View, asked history.Names) (proposals []Proposal) {
	for _, obstacle := range v.Obstacles() {
		root, rel := v.Layout.Find(string(obstacle.Name))
		isMount := obstacle.Reason == history.OtherFilesystem || obstacle.Reason == history.VolumeAway
		isWaiting := obstacle.Reason == history.OtherFilesystem && !obstacle.Refused && len(asked) == 0
		if root != nil && isMount && (isWaiting || asked[string(obstacle.Name)]) {
			proposals = append(proposals, Proposal{Name: string(obstacle.Name), Place: root.RealPath(rel), Mount: obstacle.Reason})
		}
		if root == nil || rel != "" {
			continue
		}
		name, place := root.NameOf(""), roots.Resolved(string(root.Path))
		// An empty mount point is a disk that is away, not a root that was emptied.
		moved := obstacle.Reason == history.RootElsewhere && (len(asked) == 0 || asked[name])
		if moved || obstacle.Reason == history.RootOtherDisk && asked[name] && hasEntries(place) {
			proposals = append(proposals, Proposal{Name: name, Place: place})
		}
	}
	return proposals
}

func hasEntries(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) > 0
}

func proposeLinks(v view.View, pins List, wanted func(string) bool, asked history.Names, paths []string) ([]Proposal, error) {
	var proposals []Proposal
	for _, file := range v.Unstored() {
		root, _ := v.Layout.Find(file.Name())
		refused := file.Withheld == history.HardLink || file.IsLink() && LinkRefused(v, file)
		if root == nil || !refused || !wanted(file.Name()) {
			continue
		}
		proposal := Proposal{Name: file.Name(), Link: &file}
		if file.IsLink() {
			var err error
			if proposal.Place, err = v.Layout.LinkTarget(v.Snapshot, file); err != nil {
				if asked[file.Name()] {
					return nil, fmt.Errorf("%s cannot be approved: %s", file.Name(), err.Error())
				}
				continue
			}
			if p, ok := pins.Find(file.Name()); ok && p.Differs() {
				proposal.Pin = &p
			}
		}
		proposals = append(proposals, proposal)
	}
	imports, err := proposeImports(v, wanted, asked, history.NamesOf(paths...))
	if len(proposals) > 0 && len(imports) == 0 {
		return proposals, nil
	}
	return append(proposals, imports...), err
}

// Approve returns the receipts that carry proposals out.
func Approve(v view.View, proposals []Proposal, actor history.Actor) (records []history.Record, err error) {
	d := v.Draft()
	for _, p := range proposals {
		if p.Pin != nil {
			approval := p.Pin.Approval(actor, history.ByOwner, p.Pin.Now)
			if p.Unread {
				approval.Basis = history.ByReading
			}
			approval.Also = p.Also
			approval.Absent = p.Also && (p.Pin.Now == nil || p.Pin.Was() == nil)
			records = append(records, approval)
		}
		if p.Link != nil {
			records = append(records, history.LinkApproval{Actor: actor, Name: event.Text(p.Name), Path: event.Text(v.RealPath(p.Name)), To: p.Link.Link})
		}
		if err := p.watchPlace(v, d); err != nil {
			return nil, err
		}
	}
	return append(records, d.Records(v.Snapshot, actor)...), nil
}

func (p Proposal) watchPlace(v view.View, d *roots.Draft) error {
	switch {
	case p.Mount != "":
		d.SetVolume(p.Name, p.Mount == history.OtherFilesystem)
	case p.Memory:
		return d.WatchMovedMemory(p.Place)
	case p.Import:
		return d.WatchImport(p.Place)
	case p.Link != nil && p.Link.IsLink():
		return d.WatchTarget(p.Place, v.RealPath(p.Name))
	case p.Place != "":
		return d.AcceptPlace(p.Name, p.Place)
	}
	return nil
}

// ImportsAt returns the paths of the unwatched imports that lead where any of some paths do.
// Moved memory goes by the settings that name it, too.
func ImportsAt(s *history.Snapshot, paths []string) (imports []string) {
	for _, root := range s.Watched() {
		for _, refused := range root.Unfollowed {
			file := roots.ResolvedFile(string(refused.Path))
			if roots.LeadsToFile(file) && slices.ContainsFunc(paths, func(path string) bool { return roots.ResolvedFile(path) == file }) {
				imports = append(imports, string(refused.Path))
			}
		}
		for _, moved := range root.Elsewhere {
			if slices.Contains(paths, roots.Resolved(string(moved.Path))) || slices.Contains(paths, s.RealPath(string(moved.By))) {
				imports = append(imports, string(moved.Path))
			}
		}
	}
	return imports
}

// proposeImports offers to watch what some pins import from outside the roots.
// The error is for a pin that was named and imports credentials, if nothing else is on offer.
func proposeImports(v view.View, wanted func(string) bool, asked, paths history.Names) (proposals []Proposal, err error) {
	for _, root := range v.Layout.Roots {
		for _, refused := range root.Unwatched() {
			switch name, byPath := string(refused.By), paths[string(refused.Path)]; {
			case refused.Secret && (asked[name] || byPath):
				err = fmt.Errorf("%s imports %s, where credentials or transcripts are kept; sidecar never opens those", name, refused.Path)
			case !refused.Secret && !refused.Excess && (wanted(name) || byPath):
				proposals = append(proposals, Proposal{Name: name, Import: true, Memory: refused.Memory, Place: string(refused.Path)})
			}
		}
	}
	if len(proposals) > 0 {
		return proposals, nil
	}
	return nil, err
}
