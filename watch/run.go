package watch

import (
	"context"
	"sync"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/events"
	"sidecar/watch/loss"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// How often the scans that cover for notifications run.
const (
	probeEvery   = 2 * time.Second  // is each root where it was; poll what cannot be watched
	pinsEvery    = time.Minute      // pins, by content; everything by stat, if that is few files
	statEvery    = 10 * time.Minute // everything, by stat
	contentEvery = time.Hour        // everything, by content

	maxRetryDelay = 30 * time.Second
	pollingShare  = 20 // polling takes at most one part in this many of the time
)

// Begin writes the receipt for a run's start, and one for the time in which
// nothing was watching. From then on the run's mount points are in no root.
func (r *Recorder) Begin(ctx context.Context, run history.RunStarted) error {
	return r.exclusively(ctx, func() error {
		lastSeen, err := view.Ask(r, view.View.LastReceiptAt)
		if err != nil {
			return err
		}
		records := []history.Record{run}
		if !lastSeen.IsZero() {
			records = append(records, history.Gap{Reason: history.NotRunning, Since: lastSeen.UTC()})
		}
		receipts, err := r.log.commit(records, nil)
		if err != nil {
			return err
		}
		r.runID = receipts[0].ID
		return r.log.reload(view.Scope.ReloadLayout) // mount points make no file a pin
	})
}

// End records what is still settling, and the stop of the run that [Recorder.Begin] started.
func (r *Recorder) End(ctx context.Context, cause string) error {
	r.judging.Lock()
	defer r.judging.Unlock()
	if err := r.Failure(); err != nil {
		return err
	}
	err := r.exclusively(ctx, func() error {
		if !r.current.Load() {
			return nil
		}
		return r.settle(ctx, r.Listener.Settled(), plan{last: true})
	})
	if err != nil {
		return err
	}
	if err := vetPins(ctx, r, false); err != nil {
		return err
	}
	if err := judgeLosses(ctx, r, loss.WeighBursts); err != nil {
		return err
	}
	return r.exclusively(ctx, func() error {
		if r.Listener != nil {
			if err := r.sessions.Stop(); err != nil {
				return err
			}
		}
		return r.log.Commit(history.RunStopped{Cause: cause, Run: r.runID})
	})
}

// Listen has later scans watch each folder that they enter. Call it before any
// other method. The cookie is a file outside the roots that may be touched.
func (r *Recorder) Listen(cookie string) (stop func()) {
	r.Listener = events.Listen(cookie, r.queue, func() *roots.Layout { return r.Scope().Layout })
	return r.Listener.Close
}

// Run records changes as they settle, until ctx ends or the state is wiped. It needs
// [Recorder.Listen] and a first [Recorder.Sync]. Failures are reported through [Options.Failed].
func (r *Recorder) Run(ctx context.Context) {
	var beside sync.WaitGroup
	defer beside.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	beside.Go(func() { judgeNowAndThen(ctx, r) })
	beside.Go(func() { packNowAndThen(ctx, r) })

	timetable := newTimetable(time.Now())
	probe, settled := time.NewTicker(probeEvery), time.NewTimer(0)
	defer probe.Stop()
	for {
		if next := r.queue.Next(); !next.IsZero() {
			settled.Reset(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return
		case <-r.queue.Wake:
		case <-settled.C:
			r.settleDue(ctx)
		case now := <-probe.C:
			if IsWiped(r.Failure()) {
				return
			}
			r.Listener.NoticeMounts()
			r.cover(ctx, timetable, now)
		}
	}
}

func (r *Recorder) settleDue(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Failure() != nil {
		r.queue.Take(time.Now()) // resuming scans everything
		r.queue.Done()
		return
	}
	_ = r.settle(ctx, time.Now(), plan{patient: true})
}

// timetable says when each covering scan is next due.
type timetable struct {
	poll, pins, stat, content, retry time.Time
	retryDelay                       time.Duration
}

func newTimetable(now time.Time) *timetable {
	return &timetable{pins: now.Add(pinsEvery), stat: now.Add(statEvery), content: now.Add(contentEvery)}
}

// takeTurn reports whether a time has come, and if so sets the next.
func takeTurn(next *time.Time, now time.Time, every time.Duration) bool {
	if now.Before(*next) {
		return false
	}
	*next = now.Add(every)
	return true
}

// cover runs the timed scans that are due. A recorder that has stopped tries less and less often.
func (r *Recorder) cover(ctx context.Context, t *timetable, now time.Time) {
	switch {
	case r.Failure() == nil:
		t.retryDelay = 0
	case now.Before(t.retry):
		return
	default:
		t.retry = now.Add(t.retryDelay)
		t.retryDelay = min(t.retryDelay+probeEvery, maxRetryDelay)
	}
	_ = r.exclusively(ctx, func() error {
		what := plan{probe: true, patient: true}
		what.rereadPins = takeTurn(&t.pins, now, pinsEvery)
		what.rereadAll = takeTurn(&t.content, now, contentEvery)
		statAll := takeTurn(&t.stat, now, statEvery) || what.rereadPins && r.hasFewFiles()
		missing, err := audit(r.log, what.rereadAll)
		if err != nil {
			return err
		}
		if statAll || what.rereadAll || missing {
			what.targets = r.Scope().Layout.RootNames()
		} else if !now.Before(t.poll) {
			what.targets = r.Listener.Polled()
			defer func(start time.Time) { t.poll = now.Add(pollingShare * time.Since(start)) }(time.Now())
		}
		return r.pass(ctx, what, steps)
	})
}
