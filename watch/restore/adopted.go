package restore

import (
	"errors"
	"fmt"

	"sidecar/chain/history"
	"sidecar/watch/alarm"
	"sidecar/watch/text"
)

// joinAdopted plans for the files that an adopted record has, and that this machine has too. Neither side loses a line.
func (p requestPlanner) joinAdopted(incidents []history.Incident) {
	for _, incident := range incidents {
		if !incident.Loss.Adopted {
			continue
		}
		for _, lost := range incident.Loss.Files {
			here, exists := p.Current().File(string(lost.Name))
			if exists && p.wanted(here.Name()) && !incident.Settled[lost.Name] {
				p.join(here, lost.Before)
			}
		}
	}
}

func (p requestPlanner) join(here history.File, seq int64) {
	name := here.Name()
	theirs, _ := p.Version(name, seq)
	pin, isPin := p.pins.Find(name)
	if isPin && pin.Was() != nil && pin.Was().Whole { // the other machine's may have been tampered with
		theirs = pin.Was().File
	}
	switch {
	case here.SameContent(theirs):
		p.leave(name)
	case p.hadOnce(here, seq): // as a clone may, of notes that were not committed since
		p.version(name, theirs)
	default:
		p.combine(here, func(c [][]byte) ([]byte, error) {
			joined, err := joinContents(name, c[0], c[1])
			if err != nil {
				return nil, fmt.Errorf("both machines have it, and %w; ack keeps this one, and restore %s --at %d takes the other", err, name, seq)
			}
			return joined, nil
		}, theirs, here)
	}
	if step := p.steps[name]; isPin && step.Merged {
		step.Unapproved = true
		p.steps[name] = step
	}
}

// isJoined reports whether a pin is as a restore has made it of both machines' lines. Only naming it takes this machine's out again.
func (p requestPlanner) isJoined(name string) bool {
	now, exists := p.Current().File(name)
	if !exists || p.hadOnce(now, now.Seq-1) {
		return false
	}
	for id := range p.NextIncident() {
		incident, _ := p.Incident(id)
		if incident.Loss.Adopted && history.NamesOfLost(incident.Loss.Files)[name] {
			return p.wasRestored(now)
		}
	}
	return false
}

func (p requestPlanner) wasRestored(file history.File) bool {
	for line := range p.Lines(p.Past.Dir(), history.Selection{From: file.Seq, Until: file.Seq + 1}) {
		receipt, _ := history.Decode(line) // one that cannot be read is no restore's
		change, _ := receipt.Record.(history.Change)
		return change.Restore != 0
	}
	return false
}

// hadOnce reports whether a file is as it was at some time up to a receipt.
func (p requestPlanner) hadOnce(file history.File, seq int64) bool {
	for earlier := range p.Versions(file.Name()) {
		if earlier.Seq <= seq && earlier.SameContent(file) {
			return true
		}
	}
	return false
}

func joinContents(name string, theirs, ours []byte) ([]byte, error) {
	if canWeave(name, theirs, ours) {
		return unite(theirs, ours)
	}
	woven, isJSON := weaveJSON(ours, nil, theirs) // where both give a key a value, the first stands
	if !isJSON || !text.IsJSON(name) || len(alarm.Units(ours).Minus(alarm.Units(woven))) > 0 {
		return nil, errors.New("two of its kind cannot be joined")
	}
	return woven, nil
}
