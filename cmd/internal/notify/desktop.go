package notify

import (
	"errors"
	"sync"
	"time"

	"sidecar/cmd/internal/ui"
	"sidecar/watch/finding"
)

const (
	gatherTime = time.Second      // that a notice waits for further alarms
	quietTime  = 10 * time.Minute // in which an open alarm is not told again
	mostTries  = 10               // with the wait doubling, for a desktop that is not up yet
)

// desktop makes one notice of the alarms of one cause. An alarm that comes too late
// for it, as a loss does after the pins that went with it, replaces it with a fuller one.
type desktop struct {
	invocation func() ui.Invocation
	say        func(message string)
	show       func(notice) (id uint32, err error)
	held       bool // nothing is shown before close

	showing sync.Mutex // held while the desktop is called, so that close waits for that

	*causes
	timer *time.Timer // nil unless a notice is due
	tries int
}

func (d *desktop) raise(a *alarm) {
	earlier := d.open[subjectOf(a.Finding)]
	if earlier != nil && a.Kind != finding.Sweep && !a.Loss.Worse && earlier.Standing == a.Standing && a.at.Sub(earlier.at) < quietTime {
		return
	}
	d.add(a)
	d.current.due = true
	if d.timer == nil || d.tries > 0 {
		d.tries = 0
		d.showAfter(gatherTime)
	}
}

func (d *desktop) endBatch() {} // its timer gathers more than one

func (d *desktop) test(sample *alarm) Trial {
	_, err := show(compose(finding.List{sample.Finding}, d.invocation()))
	return newTrial("desktop", err)
}

func (d *desktop) showAfter(wait time.Duration) {
	if d.timer != nil {
		d.timer.Stop()
	}
	if !d.held {
		d.timer = time.AfterFunc(wait, d.flush)
	}
}

// flush shows the notice that is due, if any of its alarms is still open.
func (d *desktop) flush() {
	d.showing.Lock()
	defer d.showing.Unlock()
	due, alarms := d.takeDue()
	if len(alarms) == 0 {
		return
	}
	n := compose(alarms, d.invocation())
	n.Replaces = due.notice
	id, err := d.show(n)
	switch {
	case err == nil:
		due.notice = id
	case errors.Is(err, errNoDesktop):
		d.tryAgain(due)
	default: // it may have been shown all the same, so it is not sent again
		d.say("sidecar: the desktop notice failed: " + ui.Escape(err.Error()))
	}
}

func (d *desktop) takeDue() (*cause, finding.List) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer = nil
	if !d.current.due {
		return nil, nil
	}
	d.current.due = false
	return d.current, findingsOf(d.alarmsOf(d.current))
}

// tryAgain is for a service, which starts at login and may find a loss before the desktop is up.
func (d *desktop) tryAgain(unshown *cause) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tries++
	if d.tries >= mostTries {
		return
	}
	for _, a := range d.alarmsOf(unshown) {
		a.cause = d.current // which may have begun meanwhile
	}
	d.current.due = true
	d.showAfter(gatherTime << (d.tries - 1))
}

func (d *desktop) close() {
	d.mu.Lock()
	d.held = true
	if d.timer != nil {
		d.timer.Stop()
	}
	d.mu.Unlock()
	d.flush()
}
