// Package events turns what the kernel and the agents say into hints of where to look, and of who wrote there.
//
// A hint is never the truth: a scan says what is on disk, and timed scans cover what hints miss.
package events

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	settleTime = 10 * time.Millisecond  // of quiet, before a name is read
	maxSettle  = time.Second            // however constant the writes
	graceTime  = 250 * time.Millisecond // more for a file that is empty or gone: usually half a save
)

// Hint is a name's wait.
type Hint struct {
	first, due time.Time
	Waited     bool // it has had its grace, and nothing has happened since
}

// Hints are the names that may have changed, waiting to settle.
type Hints struct {
	Wake chan struct{} // signalled when a hint falls due sooner than any other

	mu       sync.Mutex
	waiting  map[string]Hint
	working  map[string]Hint // taken, and not yet committed
	resting  map[string]rest
	earliest time.Time
}

// NewHints returns none.
func NewHints() *Hints {
	return &Hints{Wake: make(chan struct{}, 1), waiting: map[string]Hint{}, resting: map[string]rest{}}
}

// Add notes that something happened to a name.
func (h *Hints) Add(name string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	next := Hint{first: now, due: now.Add(settleTime)}
	if earlier, ok := h.waiting[name]; ok {
		next.first = earlier.first
	}
	if limit := next.first.Add(maxSettle); next.due.After(limit) {
		next.due = limit
	}
	h.put(name, next)
}

// Postpone gives a name its grace, unless it is waiting already.
func (h *Hints) Postpone(name string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, ok := h.waiting[name]; !ok {
		h.put(name, Hint{first: now, due: now.Add(graceTime), Waited: true})
	}
}

func (h *Hints) put(name string, next Hint) {
	if until := h.resting[name].until; until.After(next.due) {
		next.due = until
	}
	h.waiting[name] = next
	if h.earliest.IsZero() || next.due.Before(h.earliest) {
		h.earliest = next.due
		signal(h.Wake)
	}
}

// Next returns a time before which nothing falls due, or zero if nothing waits.
func (h *Hints) Next() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.earliest
}

// Take returns the hints that are due by a time. They count as pending until done.
func (h *Hints) Take(by time.Time) map[string]Hint {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.working, h.earliest = map[string]Hint{}, time.Time{}
	for name, waiting := range h.waiting {
		if !waiting.due.After(by) {
			h.working[name] = waiting
			delete(h.waiting, name)
		} else if h.earliest.IsZero() || waiting.due.Before(h.earliest) {
			h.earliest = waiting.due
		}
	}
	if len(h.waiting) == 0 {
		h.waiting = map[string]Hint{} // a map never shrinks
	}
	return h.working
}

// Done says that what was taken has been committed.
func (h *Hints) Done() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.working = nil
}

// Pending returns every name whose record may be behind.
func (h *Hints) Pending() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(h.waiting)), maps.Keys(h.working))
}

func (h *Hints) isWaiting(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, waits := h.waiting[name]
	return waits
}

// signal wakes the reader of a channel with room for one, without waiting.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
