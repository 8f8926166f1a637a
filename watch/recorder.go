package watch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/memory/discover"
	"sidecar/watch/events"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/sessions"
	"sidecar/watch/view"
)

// Options adjust a [Recorder]. The functions must not call it.
type Options struct {
	view.Settings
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
	Listener *events.Listener // nil until [Recorder.Listen]

	log     *journal
	queue   *events.Queue
	current atomic.Bool // the queue accounts for all that the record may be behind by

	// Of the three locks, none is taken while a later one is held.
	judging sync.Mutex
	packing sync.Mutex  // held while stored versions are rewritten or shredded
	vetDue  atomic.Bool // the judge has pins to look at

	mu          sync.Mutex // held for each pass and each commit, and guards the rest
	sessions    sessions.Keeper
	imports     pins.Imports
	finder      discover.Finder
	wanted      roots.Wanted               // as last defined
	pinned      history.Names              // as last reviewed; nil before that
	pinWriters  map[string]*history.Writer // who last changed each
	vetted      map[string]int64           // the seq of each pin that the judge has just looked at
	wrote       map[written]history.Caller // as hooks have noted while no daemon ran
	unseenSince time.Time                  // until current: when the disk was last known to match the record
	scanned     map[string]*roots.Root     // each as it was at its last whole scan, or when this recorder began
	runID       string
	earlier     pins.Earlier // the record as this recorder found it
}

// NewRecorder returns a recorder for a store that nothing else writes to.
func NewRecorder(store *history.Store, options Options) (*Recorder, error) {
	scope, err := view.NewScope(&store.Reader, options.Settings)
	if err != nil {
		return nil, err
	}
	r := &Recorder{log: &journal{store: store, options: options}, queue: events.NewQueue(), pinWriters: map[string]*history.Writer{}}
	r.log.scope.Store(&scope)
	r.scanned = map[string]*roots.Root{}
	for _, root := range scope.Layout.Roots {
		r.scanned[string(root.Name)] = root
	}
	r.sessions = sessions.Keeper{Log: r.log, Queue: r.queue, Written: options.Reflected}
	return r, store.View(func(s *history.Snapshot) error {
		r.unseenSince = s.LastReceiptAt()
		r.earlier = pins.Earlier{Seq: s.End().Seq - 1, At: s.LastReceiptAt(), Layout: scope.Layout}
		r.log.announced = s.End()
		return nil
	})
}

// Scope returns what is watched now.
func (r *Recorder) Scope() view.Scope { return r.log.Scope() }

// View implements [view.Viewer]. It never waits for a pass.
func (r *Recorder) View(use func(view.View) error) error { return r.log.View(use) }

// Failure returns why recording has stopped, or nil.
func (r *Recorder) Failure() error { return r.log.Failure() }

// Fail stops recording until the store can be reopened, as after a failed write.
func (r *Recorder) Fail(err error) { _ = r.log.Fail(err) }

// Unrecorded returns the files and folders in which the disk may be ahead of the record.
func (r *Recorder) Unrecorded() []string {
	everything := r.Scope().Layout.RootNames()
	if !r.current.Load() || r.Failure() != nil {
		return everything
	}
	if r.Listener == nil {
		return nil // a short writer, which has only just scanned everything
	}
	drained := r.Listener.Drain()
	if !drained || r.hasFewFiles() {
		return everything
	}
	return append(r.Listener.Polled(), r.queue.Pending()...)
}

// hasFewFiles reports whether a stat of everything takes only some tens of milliseconds.
// Nothing else finds a write through a hard link or a mapping, which notifies no folder.
func (r *Recorder) hasFewFiles() bool {
	const few = 5000
	count, _ := view.Ask(r, func(v view.View) (count int) {
		for _, root := range v.Layout.RootNames() {
			count += v.Count(root)
		}
		return count
	})
	return count <= few
}

// Mend makes the store fit to use, if it is not.
func (r *Recorder) Mend(ctx context.Context) error {
	return r.exclusively(ctx, func() error { return nil })
}

// exclusively runs work as the only writer, once the store is fit to write to.
func (r *Recorder) exclusively(ctx context.Context, work func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Failure() == nil {
		// What deletes a state may still be at it, so nothing is put back until the next call.
		if err := r.log.check(r.log.store.Check()); IsWiped(err) {
			return err
		}
	}
	if f := r.log.failure.Load(); f != nil {
		if err := r.resume(ctx, f); err != nil {
			return r.log.Fail(err)
		}
	}
	return work()
}

// IsWiped reports whether an error says that the state is gone, from which a run cannot resume.
func IsWiped(err error) bool {
	var hold *chain.HoldError
	return errors.As(err, &hold) && hold.Report.Verdict == chain.Missing
}

func (r *Recorder) resume(ctx context.Context, f *failure) error {
	if err := r.log.reopen(); err != nil {
		return err
	}
	if _, err := audit(r.log, false); err != nil {
		return err
	}
	everything := r.Scope().Layout.RootNames()
	r.Listener.Forget(everything)
	if err := r.pass(ctx, plan{targets: everything, since: f.since}, steps); err != nil {
		return err
	}
	gap := history.Gap{Reason: "recording had stopped: " + history.ReasonOf(f.err), Since: f.since.UTC()}
	if err := r.log.Commit(gap); err != nil {
		return err
	}
	r.log.failure.Store(nil)
	if failed := r.log.options.Failed; f.told && failed != nil {
		failed(nil)
	}
	return nil
}

// Sync returns once every change made before the call has a durable receipt.
// It stats every file and reads every pin, so it relies on no notification.
// A burst that is still open is judged as it stands.
func (r *Recorder) Sync(ctx context.Context) error {
	r.judging.Lock()
	defer r.judging.Unlock()
	return syncAndJudge(ctx, r)
}

// Recheck reads every file and every stored version, and stores again what has gone missing.
func (r *Recorder) Recheck(ctx context.Context) error {
	return r.exclusively(ctx, func() error { return r.scanEverything(ctx, true) })
}

// scanEverything brings the record level with the disk.
func (r *Recorder) scanEverything(ctx context.Context, deep bool) error {
	if _, err := audit(r.log, deep); err != nil {
		return err
	}
	everything := plan{targets: r.Scope().Layout.RootNames(), rereadPins: true, rereadAll: deep}
	if !r.current.Load() {
		everything.since = r.unseenSince
	}
	if err := r.settle(ctx, r.Listener.Settled(), everything); err != nil {
		return err
	}
	r.current.Store(true)
	return nil
}
