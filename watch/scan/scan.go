// Package scan compares names on disk with their record, through the confined door. It is the one way to learn what is there.
//
// A name that cannot be read is an obstacle. It is never taken for a deletion, and what was last recorded there stands.
package scan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/watch/events"
	"sidecar/watch/roots"
)

// backlog is how many findings may wait to be taken.
const backlog = 4096

// StallSeconds is how long a root may make no progress before it is given up as unchecked.
const StallSeconds = 5

// ErrStalled is why a root that hangs is unchecked.
var ErrStalled = errors.New("timed out")

// Scan compares some names on disk with their record.
type Scan struct {
	Past    *history.Reader
	Layout  *roots.Layout
	MaxFile int64
	Memo    *Memo

	Targets history.Names          // the files and folders to look at
	Probe   bool                   // also look at any root that is not where it last was
	Narrow  bool                   // never widen the targets to a whole root
	Reread  func(name string) bool // read this file even if its stamp has not moved

	// Hurried reports whether a database that is too busy to read will be tried again later.
	Hurried func() bool
	// ReadDatabase, if set, is told of each one that is read, from any goroutine.
	ReadDatabase func(name string, read DatabaseRead)
	// Keep is given each version that should be stored. Its content lasts only for the call.
	Keep func(v Version, unchanged bool) error
	// Found is given each change, from one goroutine.
	Found func(change *history.Change) error
	// Sighted, if set, is given from the same goroutine each file that has only a new stamp.
	Sighted func(file history.File) error
	// Listener, if set, is told of each folder before it is listed.
	Listener *events.Listener

	// What [Scan.Run] learns besides changes.
	Covered   history.Names
	Obstacles map[string]history.Obstacle
	Moved     []history.RootMoved
	Locations map[event.Text]confine.Location

	census       func() map[confine.ID]uint64
	storedInodes func() (map[uint64]bool, error)
	counted      atomic.Int64 // files that the census has seen, as a sign of life
}

// Memo is what is remembered of the roots from one scan to the next.
type Memo struct {
	mu        sync.Mutex
	locations map[event.Text]confine.Location
	stuck     map[event.Text]bool // an access that timed out has still not returned
}

// NewMemo remembers nothing.
func NewMemo() *Memo {
	return &Memo{locations: map[event.Text]confine.Location{}, stuck: map[event.Text]bool{}}
}

func (m *Memo) recall(name event.Text) (last confine.Location, stuck bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.locations[name], m.stuck[name]
}

// IsStuck reports whether an access to a root has timed out, and has still not returned.
func (m *Memo) IsStuck(name event.Text) bool {
	_, stuck := m.recall(name)
	return stuck
}

// IsPresent reports whether a root existed when it was last looked for.
func (m *Memo) IsPresent(name event.Text) bool {
	last, _ := m.recall(name)
	return last.Path != "" && last.IsDir()
}

// Remember takes the [Scan.Locations] of a scan that was recorded.
func (m *Memo) Remember(locations map[event.Text]confine.Location) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(m.locations, locations)
}

func (m *Memo) setStuck(name event.Text, stuck bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stuck[name] = stuck
}

// Run looks at the targets. A root that hangs is left behind, as an obstacle.
func (s *Scan) Run(ctx context.Context) error {
	s.Covered, s.Obstacles = history.Names{}, map[string]history.Obstacle{}
	s.Locations = map[event.Text]confine.Location{}
	s.census = sync.OnceValue(s.countHardLinks)
	s.storedInodes = sync.OnceValues(s.findStoredInodes)
	below := map[*roots.Root][]string{}
	for name := range s.Targets {
		if r, rel := s.Layout.Find(name); r != nil && !s.Targets.Covers(history.Parent(name)) {
			below[r] = append(below[r], rel)
		}
	}
	for _, r := range s.Layout.Roots {
		if !s.Probe && len(below[r]) == 0 {
			continue
		}
		slices.Sort(below[r])
		err := s.scanRoot(ctx, r, below[r])
		if errors.Is(err, ErrStalled) {
			s.Locations[r.Name] = confine.Location{} // so that it is scanned whole when it answers
			s.Obstacles[r.NameOf("")] = history.Obstacle{Name: r.Name, Reason: history.ReasonOf(err)}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// finding is one thing that a walk has to tell.
type finding struct {
	change   history.Change
	isNews   bool
	obstacle *history.Obstacle // in place of a change
}

// scanRoot walks in other goroutines, so that a filesystem that hangs can be
// left behind, and passes on what they find.
func (s *Scan) scanRoot(ctx context.Context, r *roots.Root, rels []string) error {
	last, stuck := s.Memo.recall(r.Name)
	if stuck {
		return ErrStalled
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &walk{Scan: s, root: r, rels: rels, findings: make(chan *finding, backlog)} // so that the walk goes on during a commit
	var walkErr error
	go func() {
		walkErr = w.run(ctx, last)
		close(w.findings)
	}()

	var failure error
	// Counting ticks, not time, keeps a suspended machine from looking like a stall.
	watchdog, activity, stillTicks := time.NewTicker(time.Second), int64(0), 0
	defer watchdog.Stop()
	for {
		select {
		case f, more := <-w.findings:
			switch {
			case !more:
				return s.finish(w, cmp.Or(failure, walkErr))
			case f.obstacle != nil:
				s.Obstacles[string(f.obstacle.Name)] = *f.obstacle
			case failure == nil:
				failure = s.pass(f)
				if failure != nil {
					cancel()
				}
			}
			stillTicks = 0
		case <-watchdog.C:
			stillTicks++
			if activity != w.activity() {
				activity, stillTicks = w.activity(), 0
			}
			if stillTicks < StallSeconds {
				continue
			}
			s.Memo.setStuck(r.Name, true)
			go func() {
				for more := true; more; {
					_, more = <-w.findings
				}
				s.Memo.setStuck(r.Name, false)
			}()
			return cmp.Or(failure, ErrStalled)
		}
	}
}

func (s *Scan) pass(f *finding) error {
	if f.isNews {
		return s.Found(&f.change)
	}
	return s.Sighted(f.change.File)
}

func (s *Scan) finish(w *walk, err error) error {
	s.Locations[w.root.Name] = w.location
	for _, rel := range w.rels {
		s.Covered[w.root.NameOf(rel)] = true
	}
	if w.movedTo != "" {
		s.Moved = append(s.Moved, history.RootMoved{Name: w.root.Name, From: w.root.Dir, To: event.Text(w.movedTo)})
	}
	return err
}
