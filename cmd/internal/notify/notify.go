// Package notify tells the owner of alarms: in a notice on the desktop, or through
// a command of theirs. Neither holds recording up, and neither gets any file's content.
package notify

import (
	"time"

	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/finding"
)

// Notifier passes alarms on, by the way that is set up.
type Notifier struct {
	causes
	way     way      // nil if nobody is to be told
	desktop *desktop // the same, if it is that
}

// way is the desktop or the command. Its first two methods are called with the lock held.
type way interface {
	raise(*alarm)
	endBatch() // follows the alarms that came together
	test(sample *alarm) Trial
	close()
}

// New returns a notifier, which costs nothing until there is an alarm. Say is given messages for the owner.
func New(cfg config.Config, invocation func() ui.Invocation, say func(message string)) *Notifier {
	n := &Notifier{causes: causes{open: map[subject]*alarm{}, current: &cause{}, deleted: map[string]time.Time{}}}
	if args := cfg.NotifyCommand(); len(args) > 0 {
		n.way = &command{causes: &n.causes, args: args, complain: say, invocation: invocation}
	} else if cfg.NotifiesDesktop() {
		n.desktop = &desktop{causes: &n.causes, invocation: invocation, say: say, show: show}
		n.way = n.desktop
	}
	return n
}

// HoldBack keeps the desktop's notice until Close, by when the owner may have dealt with its alarms.
// If they are at a terminal, what is left is said there. Call it before any alarm.
func (n *Notifier) HoldBack(atTerminal bool) {
	if n.desktop == nil {
		return
	}
	n.desktop.held = true
	if atTerminal {
		n.desktop.show = func(notice notice) (uint32, error) {
			n.desktop.say("\n" + notice.Title + "\n" + notice.Body)
			return 0, nil
		}
	}
}

// Tell passes on the alarms among some receipts, which were committed together.
func (n *Notifier) Tell(receipts []history.Receipt) {
	if n.way == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	raisedBefore := n.raised
	for _, r := range receipts {
		found, isAlarm := finding.RaisedBy(r.Record)
		if !isAlarm {
			n.follow(r)
			continue
		}
		if name, named := r.Name(); named && found.Kind != finding.Sweep {
			found.Message = name + ": " + found.Message
		}
		n.way.raise(&alarm{Finding: found, seq: r.Seq, at: r.At})
	}
	if n.raised > raisedBefore {
		n.way.endBatch()
	}
}

// unrecorded returns an alarm that has no receipt.
func unrecorded(f finding.Finding) *alarm { return &alarm{Finding: f, seq: -1, at: time.Now()} }

// Stopped raises the alarm for a recorder that cannot record.
func (n *Notifier) Stopped(reason error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.way != nil {
		n.way.raise(unrecorded(finding.OfStop(reason)))
	}
}

// Resumed ends that alarm.
func (n *Notifier) Resumed() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.resume()
}

// Close passes on what still waits. It gives the desktop a few seconds, and waits for no command. The notifier may be nil.
func (n *Notifier) Close() {
	if n != nil && n.way != nil {
		n.way.close()
	}
}

// CheckDesktop returns why no notice could be shown now, if notices are wanted. It shows none.
func (n *Notifier) CheckDesktop() error {
	if n.desktop == nil {
		return nil
	}
	_, err := show(notice{})
	return err
}

// Trial is how a sample alarm fared by one way.
type Trial struct {
	Way    string `json:"way"` // desktop or command
	Worked bool   `json:"worked"`
	Error  string `json:"error,omitempty"`
}

// Test sends a sample alarm, if there is a way, and waits for the outcome.
func (n *Notifier) Test() []Trial {
	if n.way == nil {
		return nil
	}
	return []Trial{n.way.test(unrecorded(finding.OfTest()))}
}

func newTrial(way string, err error) Trial {
	if err != nil {
		return Trial{Way: way, Error: ui.Escape(err.Error())}
	}
	return Trial{Way: way, Worked: true}
}
