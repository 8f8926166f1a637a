// Package events turns what the kernel and the agents say into a queue of names to look at, and notes who wrote there.
//
// The queue is never the truth: a scan says what is on disk, and timed scans cover what notifications miss.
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

// Wait is a name's time in the queue.
type Wait struct {
	first, due time.Time
	Waited     bool // it has had its grace, and nothing has happened since
}

// Queue has the names that may have changed, waiting to settle.
type Queue struct {
	Wake chan struct{} // signalled when a name falls due sooner than any other

	mu       sync.Mutex
	waiting  map[string]Wait
	working  map[string]Wait // taken, and not yet committed
	resting  map[string]rest
	earliest time.Time
}

// NewQueue returns an empty one.
func NewQueue() *Queue {
	return &Queue{Wake: make(chan struct{}, 1), waiting: map[string]Wait{}, resting: map[string]rest{}}
}

// Add notes that something happened to a name.
func (q *Queue) Add(name string, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	next := Wait{first: now, due: now.Add(settleTime)}
	if earlier, ok := q.waiting[name]; ok {
		next.first = earlier.first
	}
	if limit := next.first.Add(maxSettle); next.due.After(limit) {
		next.due = limit
	}
	q.put(name, next)
}

// Postpone gives a name its grace, unless it is waiting already.
func (q *Queue) Postpone(name string, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, ok := q.waiting[name]; !ok {
		q.put(name, Wait{first: now, due: now.Add(graceTime), Waited: true})
	}
}

func (q *Queue) put(name string, next Wait) {
	if until := q.resting[name].until; until.After(next.due) {
		next.due = until
	}
	q.waiting[name] = next
	if q.earliest.IsZero() || next.due.Before(q.earliest) {
		q.earliest = next.due
		signal(q.Wake)
	}
}

// Next returns a time before which nothing falls due, or zero if nothing waits.
func (q *Queue) Next() time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.earliest
}

// Take returns the names that are due by a time. They count as pending until done.
func (q *Queue) Take(by time.Time) map[string]Wait {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.working, q.earliest = map[string]Wait{}, time.Time{}
	for name, waiting := range q.waiting {
		if !waiting.due.After(by) {
			q.working[name] = waiting
			delete(q.waiting, name)
		} else if q.earliest.IsZero() || waiting.due.Before(q.earliest) {
			q.earliest = waiting.due
		}
	}
	if len(q.waiting) == 0 {
		q.waiting = map[string]Wait{} // a map never shrinks
	}
	return q.working
}

// Done says that what was taken has been committed.
func (q *Queue) Done() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.working = nil
}

// Pending returns every name whose record may be behind.
func (q *Queue) Pending() []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(q.waiting)), maps.Keys(q.working))
}

func (q *Queue) isWaiting(name string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	_, waits := q.waiting[name]
	return waits
}

// signal wakes the reader of a channel with room for one, without waiting.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
