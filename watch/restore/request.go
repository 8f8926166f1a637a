package restore

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/pins"
	"sidecar/watch/view"
)

// Request says what to put back. With nothing but names, a pin goes back
// to its approved version, a deleted file to its last, and another to its previous.
type Request struct {
	Names    []string // none means every pin and every open incident
	At       int64    // the files as of this receipt, if AtGiven
	AtGiven  bool
	Incident int   // what this incident lost
	Undo     int64 // the files as before this restore
	Revert   int64 // the files without the edit of this receipt
	Move     Move  // if given, this and nothing else
}

// Plan is what a request comes to.
type Plan struct {
	Steps []Step
	Kept  []string // files that were edited in an incident's burst, and are no part of its loss
}

// Make plans a request.
func Make(v view.View, request Request) (plan Plan, err error) {
	p := requestPlanner{planner: newPlanner(v), asked: history.NamesOf(request.Names...), pins: pins.Read(v), edited: history.Names{}}
	p.addSecondNames()
	switch {
	case request.Move != Move{}:
		p.move(request.Move)
	case request.Undo != 0:
		err = p.undo(request.Undo)
	case request.Revert != 0:
		err = p.revert(request.Revert)
	case request.Incident != 0:
		err = p.incident(request.Incident)
	case request.AtGiven:
		p.at(request.At)
	default:
		p.byDefault()
	}
	plan.Steps = vet(v, p.withUnchecked())
	HoldBack(plan.Steps)
	for _, step := range plan.Steps {
		delete(p.edited, step.Name)
	}
	if len(plan.Steps) > 0 {
		plan.Kept = p.edited.Sorted()
	}
	return plan, err
}

// requestPlanner chooses the files that a request means.
type requestPlanner struct {
	*planner
	asked  history.Names
	pins   pins.List
	edited history.Names
}

func (p requestPlanner) wanted(name string) bool { return len(p.asked) == 0 || p.asked.Covers(name) }

// addSecondNames has a pinned link stand for the file that it was approved as leading to.
func (p requestPlanner) addSecondNames() {
	for _, pin := range p.pins {
		if was := pin.Was(); p.asked.Covers(pin.Name) && was != nil && was.IsLink() {
			link := was.File
			link.Ref.ID = event.Text(pin.Name)
			hops, _ := p.Follow(link, p.Approved().File)
			for _, hop := range hops {
				p.asked[hop.Name()] = true
			}
		}
	}
}

func (p requestPlanner) undo(id int64) error {
	made := p.RestoredBy(id)
	if len(made) == 0 {
		return fmt.Errorf("no restore has the number %d, or it changed nothing", id)
	}
	for _, file := range made {
		if p.wanted(file.Name()) {
			p.undoFile(file)
		}
	}
	return nil
}

// incident brings back what was lost, and the pins that its burst removed.
func (p requestPlanner) incident(id int) error {
	incident, err := p.FindIncident(id)
	if err != nil {
		return err
	}
	p.joinAdopted([]history.Incident{incident})
	loss := incident.Loss
	lost := history.NamesOfLost(loss.Files)
	for _, pin := range p.pins {
		last, _ := p.Ever().File(pin.Name)
		removed := last.Deleted && p.inBurst(last, loss)
		if pin.IsRestorable() && p.wanted(pin.Name) && (lost[pin.Name] && pin.Was().Whole || !lost[pin.Name] && removed) {
			p.pin(pin.Name, *pin.Was())
		}
	}
	p.lost([]history.Incident{incident})
	return nil
}

func (p requestPlanner) inBurst(version history.File, loss history.Loss) bool {
	return loss.From <= version.Seq && version.Seq <= loss.Through && p.Layout.MemoryOf(version.Name()) == loss.MemoryName()
}

// lost plans each file once, however many of the incidents it is in.
func (p requestPlanner) lost(incidents []history.Incident) {
	byName := map[string][]history.LostFile{}
	for _, incident := range incidents {
		p.noteEdits(incident.Loss)
		for _, lost := range incident.Loss.Files {
			if name := string(lost.Name); p.wanted(name) && (incident.Outcome != "" || !incident.Settled[lost.Name]) {
				byName[name] = append(byName[name], lost)
			}
		}
	}
	for name, losses := range byName {
		var blocks *history.Approved
		if pin, _ := p.pins.Find(name); pin.IsRestorable() && !pin.Was().Whole {
			blocks = pin.Was()
		}
		p.lostFile(losses, blocks)
		delete(p.edited, name)
	}
}

// noteEdits finds the files that a loss's burst has changed, and that are still there.
func (p requestPlanner) noteEdits(loss history.Loss) {
	end := p.burstEnd(loss)
	for edit := range p.Edits(loss.From-1, end) {
		name := edit.Name()
		_, isThere := p.Current().File(name)
		if !isThere || !p.wanted(name) || p.Layout.MemoryOf(name) != loss.MemoryName() {
			continue
		}
		before, existed := p.At(loss.From - 1).File(name)
		after, _ := p.Version(name, end)
		if existed && !before.SameContent(after) {
			p.edited[name] = true
		}
	}
}

// burstEnd returns the last receipt of a loss's burst, as far as that is still known.
func (p requestPlanner) burstEnd(loss history.Loss) int64 {
	for _, burst := range p.Bursts(string(loss.Root)) {
		if burst.Incident == loss.Incident {
			return burst.LastSeq
		}
	}
	return loss.Through
}

func (p requestPlanner) at(seq int64) {
	names := slices.Sorted(maps.Keys(p.asked))
	if len(names) == 0 {
		names = p.Layout.RootNames()
	}
	for _, name := range names {
		found := len(p.asked) == 0
		for file := range p.At(seq).Within(name) {
			p.versionAt(file.Name(), file, seq)
			found = true
		}
		if !found {
			p.refuse(name, errors.New("nothing is recorded of it at that point, and a restore deletes nothing"))
		}
	}
}

// byDefault goes from the surest meaning to the least: a whole pin's approved version, what an
// open incident lost, a pinned block, and last a file's previous version.
func (p requestPlanner) byDefault() {
	p.mend(slices.DeleteFunc(p.OpenIncidents(), func(incident history.Incident) bool {
		root, _ := p.Root(string(incident.Loss.Root))
		return root.Forgotten
	}))
	for name := range p.asked {
		p.goBack(name)
	}
}

// mend plans for the pins that differ, and for some incidents.
func (p requestPlanner) mend(incidents []history.Incident) {
	planPins := func(whole bool) {
		for _, pin := range p.pins {
			switch was, named := pin.Was(), p.asked[pin.Name]; {
			case was == nil || !p.wanted(pin.Name) || was.Whole != whole:
			case !named && pin.IsRestorable() && p.isJoined(pin.Name):
				p.leave(pin.Name)
			case pin.IsRestorable(), named && pin.Record.Lapsed:
				p.pin(pin.Name, *was)
			case named && whole:
				p.leave(pin.Name)
			}
		}
	}
	p.joinAdopted(incidents)
	planPins(true)
	p.lost(incidents)
	planPins(false)
}

// goBack plans for a file's previous version, or for a folder that is gone.
func (p requestPlanner) goBack(name string) {
	if latest, isFile := p.Ever().File(name); isFile && (!latest.Deleted || !p.Ever().IsDir(name)) {
		p.previous(latest)
	} else if !p.Current().IsDir(name) {
		p.vanished(name)
	}
}

// withUnchecked returns the steps, and one for vet to refuse wherever the record
// says that nothing is needed but the disk could not be seen.
func (p requestPlanner) withUnchecked() []Step {
	steps, unchecked := p.sortedSteps(), history.Names{}
	for _, obstacle := range p.Obstacles() {
		if !obstacle.Refused && obstacle.Reason != history.RootMissing {
			unchecked[string(obstacle.Name)] = true
		}
	}
	for name := range p.settled {
		if unchecked.Covers(name) {
			steps = append(steps, Step{Name: name})
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.Name, b.Name) })
	return steps
}
