package notify

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/finding"
)

// causeGap is the longest time between two things that still count as one cause.
const causeGap = 3 * time.Second

// causes knows which alarms are open, and which of them belong together. Its lock also guards the way that tells of them.
type causes struct {
	mu        sync.Mutex
	open      map[subject]*alarm
	raised    int // alarms so far
	current   *cause
	restoring []event.Text         // the pins that on_pin_change is putting back
	deleted   map[string]time.Time // a few of the files that went last
}

// cause is what some alarms have in common.
type cause struct {
	last   time.Time // when the latest of it happened
	due    bool      // there is more to it than the desktop has shown
	notice uint32    // its id there
}

// alarm is a finding, with its receipt's place and time.
type alarm struct {
	finding.Finding
	seq   int64
	at    time.Time
	order int
	cause *cause
}

// subject is what an alarm is about.
type subject struct {
	kind     finding.Kind
	name     event.Text
	incident int
}

func subjectOf(f finding.Finding) subject {
	if isLoss(f) || len(f.Names) == 0 {
		return subject{kind: f.Kind, incident: f.Loss.Incident}
	}
	return subject{kind: f.Kind, name: f.Names[0]}
}

// add opens an alarm, as part of the current cause or as a new one.
func (c *causes) add(a *alarm) {
	happened := a.at
	if isLoss(a.Finding) {
		happened = a.Loss.Until
	}
	isCurrent := func(pin *alarm) bool { return pin.cause == c.current }
	if !c.current.due && happened.Sub(c.current.last) >= causeGap && !slices.ContainsFunc(c.pinsOf(a), isCurrent) {
		c.current = &cause{}
	}
	if happened.After(c.current.last) {
		c.current.last = happened
	}
	c.raised++
	a.order, a.cause = c.raised, c.current
	c.open[subjectOf(a.Finding)] = a
}

// pinsOf returns the open alarms of the pins that an alarm names.
func (c *causes) pinsOf(a *alarm) (pins []*alarm) {
	for _, name := range a.Names {
		if pin := c.open[subject{kind: finding.Pin, name: name}]; pin != nil {
			pins = append(pins, pin)
		}
	}
	return pins
}

// alarmsOf returns a cause's open alarms, the oldest first.
func (c *causes) alarmsOf(wanted *cause) []*alarm {
	all := slices.SortedFunc(maps.Values(c.open), func(a, b *alarm) int { return cmp.Compare(a.order, b.order) })
	return slices.DeleteFunc(all, func(a *alarm) bool { return a.cause != wanted })
}

// wentWithOthers reports whether some pins were removed, and other files with them.
func (c *causes) wentWithOthers(pins []*alarm) bool {
	if len(pins) == 0 || slices.ContainsFunc(pins, func(pin *alarm) bool { return pin.Standing != history.Removed }) {
		return false
	}
	names := findingsOf(pins).Names()
	for name, at := range c.deleted {
		if !slices.Contains(names, event.Text(name)) && pins[0].at.Sub(at) < causeGap {
			return true
		}
	}
	return false
}

func findingsOf(alarms []*alarm) (list finding.List) {
	for _, a := range alarms {
		list = append(list, a.Finding)
	}
	return list
}

// follow takes in a receipt that raises no alarm, but may end or change one.
func (c *causes) follow(receipt history.Receipt) {
	switch r := receipt.Record.(type) {
	case history.Change:
		if r.Deleted {
			c.noteDeletion(r.Name(), receipt.At)
		}
	case history.RestoreStarted:
		c.restoring = r.Auto
	case history.PinAlarm:
		c.settlePin(r.Name)
	case history.Loss:
		grown := finding.OfLoss(r)
		if a := c.open[subjectOf(grown)]; a != nil && !r.Continues {
			a.Finding = grown
		}
	case history.IncidentClosed:
		delete(c.open, subject{kind: finding.Loss, incident: r.Incident})
	case history.SessionReset:
		delete(c.open, subject{kind: finding.Reflection, name: r.Session})
	case history.RootChange:
		if r.To.Forgotten || r.From != nil && r.From.Dir != r.To.Dir {
			delete(c.open, subject{kind: finding.Moved, name: r.To.Name})
		}
	}
}

func (c *causes) noteDeletion(name string, at time.Time) {
	const most = 64
	if len(c.deleted) == most {
		maps.DeleteFunc(c.deleted, func(_ string, earlier time.Time) bool { return at.Sub(earlier) > causeGap })
	}
	if len(c.deleted) < most {
		c.deleted[name] = at
	}
}

// settlePin ends a pin's alarms. If it was put back unasked, that is what the owner is told.
func (c *causes) settlePin(name event.Text) {
	about := subject{kind: finding.Pin, name: name}
	a := c.open[about]
	delete(c.open, about)
	delete(c.open, subject{kind: finding.Restore, name: name})
	if a != nil && slices.Contains(c.restoring, name) {
		putBack := *a // the command may still hold the original
		putBack.Finding = finding.OfPutBack(a.Finding)
		c.open[subjectOf(putBack.Finding)] = &putBack
	}
	c.restoring = slices.DeleteFunc(slices.Clone(c.restoring), func(pin event.Text) bool { return pin == name })
}

// resume takes a stopped recorder out of its cause.
func (c *causes) resume() {
	about := subject{kind: finding.Stopped}
	switch a := c.open[about]; {
	case a == nil || a.cause == nil:
	case a.cause.due:
		delete(c.open, about)
	default: // one that was shown stays known, so that a disk that fills again and again is one alarm
		a.cause = nil
	}
}
