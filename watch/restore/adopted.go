package restore

import (
	"errors"
	"fmt"

	"sidecar/chain/history"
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
				return nil, fmt.Errorf("both machines have it, and %w; keep this one with ack, or take the other with restore --at %d", err, seq)
			}
			return joined, nil
		}, theirs, here)
	}
}

// hadOnce reports whether a file is as it was at some time up to a receipt, and can still be had from the record.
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
	if woven, isJSON := weaveJSON(theirs, nil, ours); isJSON && text.IsJSON(name) {
		return woven, nil
	}
	return nil, errors.New("two of its kind cannot be joined")
}
