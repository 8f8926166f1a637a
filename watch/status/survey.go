// Package status finds all that there is to tell about a view of the files.
package status

import (
	"fmt"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/watch/finding"
	"sidecar/watch/loading"
	"sidecar/watch/loss"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/sessions"
	"sidecar/watch/view"
	"sidecar/watch/vouch"
)

// Survey is the files as they are now, set against the record.
type Survey struct {
	Findings finding.List

	Roots       []Root
	Unrecorded  int // changes that have no receipt yet
	Pins        pins.List
	Unread      []history.Unread
	Fingerprint string // empty unless every pin could be seen
	Sessions    []sessions.Session
	Loading     loading.Loading
	Labels      roots.Labels
	Memories    []Memory
}

// Root is a watched root and the number of files in it.
type Root struct {
	history.Root
	Files int
}

// checks are all that a survey looks for. Findings of one severity are shown in this order.
var checks = []func(view.View, Survey) finding.List{
	losses, differingPins, movedRoots, goneRoots, heldSessions, crowding, unreadableApprovals,
	func(v view.View, s Survey) finding.List { return Obstacles(v, s.Pins) },
	unreadPins, abandonedPins, idlePatterns, sweeps, overSize, departedProjects, unclonedProjects, tooManyProjects,
}

// Take surveys a view. With everyCycle it verifies each session's whole chain.
func Take(v view.View, everyCycle bool) Survey {
	s := Survey{Roots: countFiles(v), Unrecorded: len(v.Pending), Sessions: sessions.Survey(v, everyCycle)}
	s.Pins, s.Unread = vouch.Apply(v, pins.Read(v))
	s.Loading = loading.Read(v, s.Pins)
	s.Labels = roots.ReadLabels(v.Snapshot)
	s.Memories = findMemories(v, s.Labels)
	if allSeen(v, s.Pins) {
		s.Fingerprint = s.Pins.Fingerprint()
	}
	for _, check := range checks {
		s.Findings = append(s.Findings, check(v, s)...)
	}
	return s
}

func countFiles(v view.View) (counted []Root) {
	more := map[string]int{}
	for _, change := range v.Pending {
		root, _ := history.Split(change.Name())
		if _, recorded := v.Current().File(change.Name()); change.Deleted {
			more[root]--
		} else if !recorded {
			more[root]++
		}
	}
	for _, root := range v.Layout.Roots {
		name := string(root.Name)
		counted = append(counted, Root{root.Root, v.Count(name) + more[name]})
	}
	return counted
}

func losses(v view.View, _ Survey) (list finding.List) {
	for _, open := range loss.Open(v) {
		list = append(list, finding.OfLoss(open))
	}
	return list
}

// differingPins lists a file that has several blocks once for each way in which they differ.
func differingPins(_ view.View, s Survey) (list finding.List) {
	differing := s.Pins.Differing()
	for _, standing := range []history.Standing{history.Changed, history.Removed, history.Added} {
		for _, p := range differing {
			if p.Is(standing) {
				list = append(list, finding.OfPin(event.Text(p.Name), standing, nil))
			}
		}
	}
	return list
}

func movedRoots(v view.View, _ Survey) (list finding.List) {
	for _, moved := range v.Moved {
		list = append(list, finding.OfMove(moved))
	}
	return list
}

func goneRoots(v view.View, s Survey) (list finding.List) {
	for _, root := range v.Layout.Roots {
		lostFrom := func(f finding.Finding) bool {
			return f.Loss.Root == root.Name || f.Standing == history.Removed && history.Within(string(f.Names[0]), string(root.Name))
		}
		if v.Absent[string(root.Name)] && root.Discovered && slices.ContainsFunc(s.Findings, lostFrom) {
			list = append(list, finding.OfGone(root.Name))
		}
	}
	return list
}

func heldSessions(_ view.View, s Survey) (list finding.List) {
	for _, session := range s.Sessions {
		if run := session.Now.Run; run.State == history.Held {
			list = append(list, finding.OfRecoverableHold(session.Name, run.Reason, event.Text(session.Restore)))
		}
	}
	return list
}

// crowding stands unless the limit has been raised since.
func crowding(v view.View, _ Survey) finding.List {
	if alarm := v.Retention().Crowding; alarm.Limit >= v.Settings.MaxSize {
		return finding.List{finding.OfCrowding(alarm)}
	}
	return nil
}

// unreadableApprovals makes sure that the pins could be put back.
func unreadableApprovals(v view.View, s Survey) finding.List {
	for _, p := range s.Pins {
		was := p.Was()
		if was == nil || !was.Ref.Stored || p.Record.Lapsed {
			continue
		}
		if _, err := v.Past.Content(was.Ref.Hash); err != nil {
			text := fmt.Sprintf("the approved version of %s cannot be read back (sync stores it again if it is on disk): %v", p.Name, err)
			return finding.List{finding.OfProblem(text)}
		}
	}
	return nil
}

func unreadPins(_ view.View, s Survey) (list finding.List) {
	for _, unread := range s.Unread {
		list = append(list, finding.OfUpstream(unread.Approval))
	}
	return list
}

func abandonedPins(v view.View, s Survey) (list finding.List) {
	for _, p := range s.Pins.Differing() {
		if why := v.AutoRestores(p.Name).Abandoned; why != "" {
			list = append(list, finding.OfNote(fmt.Sprintf("%s is no longer restored automatically: %s", p.Name, why)))
		}
	}
	return list
}

func idlePatterns(v view.View, s Survey) (list finding.List) {
	for _, root := range v.Layout.Roots {
		for _, glob := range root.Files.Pin {
			matches := func(p pins.Pin) bool {
				in, rel := v.Layout.Find(p.Name)
				return in == root && memory.Globs{glob}.Covers(rel)
			}
			if root.Scanned && root.Name != history.OwnRoot && !slices.ContainsFunc(s.Pins, matches) {
				list = append(list, finding.OfNote(fmt.Sprintf("the pin pattern %s matches nothing in %s", glob, root.Name)))
			}
		}
	}
	return list
}

func sweeps(v view.View, _ Survey) finding.List {
	switch sweep, exists := v.Sweep(0); {
	case exists && sweep.Closing == nil:
		return finding.List{finding.OfNote("a sweep window is open until " + sweep.Opening.Deadline.Local().Format(time.DateTime))}
	case exists && sweep.Closing.Verdict == history.SweepModified && time.Since(sweep.Closing.Closed) < history.Day:
		return finding.List{finding.OfNote(fmt.Sprintf("pins were modified during the sweep of %s; the log says which", sweep.Closing.Date))}
	}
	return nil
}

func overSize(v view.View, _ Survey) finding.List {
	if usage, err := v.Past.Usage(); err != nil || usage <= v.Settings.MaxSize {
		return nil
	}
	return finding.List{finding.OfNote("stored versions take more than history.max_size; latest versions, approved pins and open incidents are kept regardless")}
}
