package watch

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

type hint struct {
	first, due time.Time
	waited     bool // it has had its grace, and nothing has happened since
}

// hints are the names that may have changed, waiting to settle.
type hints struct {
	wake chan struct{} // signalled when a hint falls due sooner than any other

	mu       sync.Mutex
	waiting  map[string]hint
	working  map[string]hint // taken, and not yet committed
	earliest time.Time
}

func newHints() *hints {
	return &hints{wake: make(chan struct{}, 1), waiting: map[string]hint{}}
}

// add notes that something happened to a name.
func (h *hints) add(name string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	next := hint{first: now, due: now.Add(settleTime)}
	if earlier, ok := h.waiting[name]; ok {
		next.first = earlier.first
	}
	if limit := next.first.Add(maxSettle); next.due.After(limit) {
		next.due = limit
	}
	h.put(name, next)
}

// postpone gives a name its grace, unless it is waiting already.
func (h *hints) postpone(name string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, ok := h.waiting[name]; !ok {
		h.put(name, hint{first: now, due: now.Add(graceTime), waited: true})
	}
}

func (h *hints) put(name string, next hint) {
	h.waiting[name] = next
	if h.earliest.IsZero() || next.due.Before(h.earliest) {
		h.earliest = next.due
		signal(h.wake)
	}
}

// next returns a time before which nothing falls due, or zero if nothing waits.
func (h *hints) next() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.earliest
}

// take returns the hints that are due by a time. They count as pending until done.
func (h *hints) take(by time.Time) map[string]hint {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.working, h.earliest = map[string]hint{}, time.Time{}
	for name, waiting := range h.waiting {
		if !waiting.due.After(by) {
			h.working[name] = waiting
			delete(h.waiting, name)
		} else if h.earliest.IsZero() || waiting.due.Before(h.earliest) {
			h.earliest = waiting.due
		}
	}
	if len(h.waiting) == 0 {
		h.waiting = map[string]hint{} // a map never shrinks
	}
	return h.working
}

func (h *hints) done() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.working = nil
}

// pending returns every name whose record may be behind.
func (h *hints) pending() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(h.waiting)), maps.Keys(h.working))
}

// signal wakes the reader of a channel with room for one, without waiting.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
