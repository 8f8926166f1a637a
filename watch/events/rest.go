package events

import (
	"cmp"
	"time"
)

// A database is read whole, so after each reading it rests. The rest doubles for as long as the writes go on.
const (
	shortestRest   = time.Second
	longestRest    = 16 * time.Second
	busyRest       = 2 * time.Second // after a reading that failed, and so stored nothing
	bytesPerSecond = 2 << 20         // of rest, so that a long one rests longer still

	// AfterEveryRest is further off than any name can fall due.
	AfterEveryRest = time.Hour
)

// rest is a time in which a name waits, whatever happens to it.
type rest struct {
	length    time.Duration
	until     time.Time
	busySince time.Time // if its last readings have all failed
}

// Rest holds back a database of some size that has just been read, or was too busy to be.
func (q *Queue) Rest(name string, size int64, wasBusy bool, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for other, r := range q.resting {
		if now.Sub(r.until) > r.length && (r.busySince.IsZero() || now.Sub(r.until) > longestRest) {
			delete(q.resting, other)
		}
	}
	r := q.resting[name]
	r.length = max(shortestRest, min(2*r.length, longestRest), time.Duration(size/bytesPerSecond)*time.Second)
	r.until = now.Add(r.length)
	if wasBusy {
		r.length, r.until, r.busySince = busyRest, now.Add(busyRest), cmp.Or(r.busySince, now)
	} else {
		r.busySince = time.Time{}
	}
	q.resting[name] = r
	if waiting, ok := q.waiting[name]; ok {
		q.put(name, waiting)
	}
}

// BusyFor returns how long each reading of a database has failed.
func (q *Queue) BusyFor(name string, now time.Time) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	since := q.resting[name].busySince
	if since.IsZero() {
		return 0
	}
	return now.Sub(since)
}
