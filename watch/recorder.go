package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/watch/alarm"
)

// Settings are the owner's limits and thresholds.
type Settings struct {
	MaxFile  int64    // the longest file that is stored
	MaxSize  int64    // of all stored versions; past it the oldest go
	RuleDirs []string // further folders of operator rules: absolute, or relative to each project
	Loss     alarm.Thresholds
	Volatile *memory.Globs // files whose loss is no alarm; nil for those that the hosts rewrite by design
}

// DefaultSettings are those of an empty configuration.
func DefaultSettings() Settings {
	return Settings{MaxFile: DefaultMaxFile, MaxSize: 2 << 30, Loss: alarm.Defaults}
}

// Options adjust a [Recorder]. The functions must not call it.
type Options struct {
	Settings
	RestorePins bool // act on the roots that ask for their pins to be put back

	// Committed is told of each commit, before whoever asked for it.
	Committed func([]history.Receipt)
	// Reflected is told when a session's own files have changed.
	Reflected func()
	// Failed is told when recording stops, and with nil when it has resumed.
	Failed func(error)
}

// Recorder keeps a history in step with the disk. It is safe for concurrent use.
//
// When a write fails it stops recording. Any later call first tries to reopen
// the store through recovery and to scan everything, as a new run would.
type Recorder struct {
	store   *history.Store
	options Options
	memo    *rootMemo
	hints   *hints
	calls   calls
	watches *watches // nil until Start

	layout   atomic.Pointer[layout]
	failure  atomic.Pointer[failure]
	littered atomic.Bool // the restore under way may have left files behind
	current  atomic.Bool // the hints account for all that the record may be behind by

	candidatesMu sync.Mutex
	judged       map[string]int64 // by root: the last receipt of its burst when that was judged
	candidates   nameSet          // at least the files for which layout.mayPin or mayBeCut holds

	mu          sync.Mutex          // held for each pass and each change of policy
	sessions    map[string]*session // by real folder; nil until they are first needed
	wanted      Wanted              // as last defined
	lastPins    nameSet
	importsOf   map[event.Digest][]string // as written in each version of a pin
	unseenSince time.Time                 // until current: when the disk was last known to match the record
	retainAbove int64                     // the store's size below which retention has nothing new to look at
	runID       string
}

type failure struct {
	err   error
	since time.Time
}

// NewRecorder returns a recorder for a store that nothing else writes to.
func NewRecorder(store *history.Store, options Options) (*Recorder, error) {
	r := &Recorder{store: store, options: options, memo: newRootMemo(), hints: newHints(), judged: map[string]int64{}}
	var err error
	if r.unseenSince, err = history.Ask(&store.Reader, (*history.Snapshot).LastReceiptAt); err != nil {
		return nil, err
	}
	return r, r.reload()
}

// reload makes the layout anew from the record.
func (r *Recorder) reload() error {
	return r.store.View(func(s *history.Snapshot) error {
		l := readLayout(s, r.store.Dir())
		candidates := findCandidates(s, l)
		r.candidatesMu.Lock()
		defer r.candidatesMu.Unlock()
		r.candidates = candidates
		r.layout.Store(l)
		return nil
	})
}

func (r *Recorder) pinCandidates() nameSet {
	r.candidatesMu.Lock()
	defer r.candidatesMu.Unlock()
	return maps.Clone(r.candidates)
}

// Failure returns why recording has stopped, or nil.
func (r *Recorder) Failure() error {
	if f := r.failure.Load(); f != nil {
		return f.err
	}
	return nil
}

// Fail stops recording until the store can be reopened, as after a failed write.
func (r *Recorder) Fail(err error) { _ = r.fail(err) }

func (r *Recorder) fail(err error) error {
	since := time.Now()
	earlier := r.failure.Load()
	if earlier != nil {
		since = earlier.since
	}
	r.failure.Store(&failure{err, since})
	if earlier == nil && r.options.Failed != nil {
		r.options.Failed(err)
	}
	return err
}

// exclusively runs work as the only writer, once the store is fit to write to.
func (r *Recorder) exclusively(ctx context.Context, work func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.failure.Load(); f != nil {
		if err := r.resume(ctx, f); err != nil {
			return r.fail(err)
		}
	}
	return work()
}

func (r *Recorder) resume(ctx context.Context, f *failure) error {
	before, _ := history.Ask(&r.store.Reader, (*history.Snapshot).End) // the index may be what failed
	if err := r.store.Reopen(); err != nil {
		return err
	}
	if err := r.announce(before); err != nil {
		return err
	}
	if err := r.reload(); err != nil {
		return err
	}
	r.unwatch(r.layout.Load().everything())
	if err := r.pass(ctx, plan{targets: r.layout.Load().everything(), since: f.since}); err != nil {
		return err
	}
	gap := history.Gap{Reason: "recording had stopped: " + reason(f.err), Since: f.since.UTC()}
	if err := r.commit(gap); err != nil {
		return err
	}
	if r.failure.Store(nil); r.options.Failed != nil {
		r.options.Failed(nil)
	}
	return nil
}

// announce tells of the receipts that recovery found or wrote, as commits would have.
func (r *Recorder) announce(from chain.Position) error {
	end, err := history.Ask(&r.store.Reader, (*history.Snapshot).End)
	if err != nil || r.options.Committed == nil {
		return err
	}
	for receipt, err := range history.Receipts(r.store.Dir(), from, end.Seq) {
		if err != nil {
			return err
		}
		receipt.Line.Bytes = slices.Clone(receipt.Line.Bytes)
		r.options.Committed([]history.Receipt{receipt})
	}
	return nil
}

func (r *Recorder) commit(records ...history.Record) error {
	_, err := r.commitWithStamps(records, nil)
	return err
}

func (r *Recorder) commitWithStamps(records []history.Record, stamps map[string]uint64) ([]history.Receipt, error) {
	if len(records)+len(stamps) == 0 && !r.store.Queued() {
		return nil, nil
	}
	receipts, err := r.store.Commit(records, stamps)
	if err != nil {
		return nil, r.fail(fmt.Errorf("cannot record: %w", err))
	}
	if r.options.Committed != nil && len(receipts) > 0 {
		r.options.Committed(receipts)
	}
	return receipts, nil
}

// commitPolicy commits records that alter the layout.
func (r *Recorder) commitPolicy(records ...history.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := r.commit(records...); err != nil {
		return err
	}
	return r.reload()
}

// Sync returns once every change made before the call has a durable receipt.
// It stats every file and reads every pin, so it relies on no notification.
// A burst that is still open is judged as it stands.
func (r *Recorder) Sync(ctx context.Context) error {
	return r.exclusively(ctx, func() error { return r.sync(ctx) })
}

func (r *Recorder) sync(ctx context.Context) error {
	everything := plan{targets: r.layout.Load().everything(), rereadPins: true}
	if !r.current.Load() {
		everything.since = r.unseenSince
	}
	if err := r.settle(ctx, r.allHints(), everything); err != nil {
		return err
	}
	r.current.Store(true)
	if err := r.judgeBursts(true); err != nil {
		return err
	}
	return r.closeDueSweep()
}
