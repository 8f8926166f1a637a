package watch

import (
	"context"
	"fmt"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/loss"
	"sidecar/watch/sweep"
	"sidecar/watch/view"
)

// syncAndJudge is [Recorder.Sync] for the holder of the judging lock.
func syncAndJudge(ctx context.Context, r *Recorder) error {
	if err := r.exclusively(ctx, func() error { return r.scanEverything(ctx, false) }); err != nil {
		return err
	}
	if err := vetPins(ctx, r, false); err != nil {
		return err
	}
	if err := judgeLosses(ctx, r, loss.WeighBursts); err != nil {
		return err
	}
	if err := judgeSweep(ctx, r, ""); err != nil {
		return err
	}
	if err := noteHints(ctx, r, false); err != nil {
		return err
	}
	if err := packIfBehind(ctx, r); err != nil {
		return err
	}
	return keepWithinSize(ctx, r)
}

// judgeLosses closes the incidents that are mended, and records what each burst has lost.
// The caller holds the judging lock.
func judgeLosses(ctx context.Context, r *Recorder, weigh func(view.View) loss.Verdict) error {
	for {
		if _, err := decide(ctx, r, loss.CloseMended); err != nil {
			return err
		}
		weighed, err := decide(ctx, r, weigh)
		if err != nil || !weighed.More {
			return err
		}
	}
}

// decide reaches a verdict beside the recorder, and commits it.
func decide(ctx context.Context, r *Recorder, judge func(view.View) loss.Verdict) (loss.Verdict, error) {
	verdict, err := view.Ask(r, judge)
	if err != nil || len(verdict.Records)+len(verdict.Bursts)+len(verdict.Unmended) == 0 {
		return verdict, err
	}
	return verdict, r.exclusively(ctx, func() error {
		if err := r.log.Commit(verdict.Records...); err != nil {
			return err
		}
		return r.log.check(r.log.store.NoteJudged(verdict.Judgement))
	})
}

// judgeNowAndThen does beside a run all that need not hold recording up, until ctx ends.
func judgeNowAndThen(ctx context.Context, r *Recorder) {
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if r.Failure() == nil {
			_ = judgeOnce(ctx, r) // the recorder reports a failure to commit, and status any other
		}
	}
}

func judgeOnce(ctx context.Context, r *Recorder) error {
	r.judging.Lock()
	defer r.judging.Unlock()
	var sweepIsDue bool
	err := r.View(func(v view.View) error {
		opening, open := sweep.Current(v)
		sweepIsDue = open && sweep.Due(opening) != ""
		return nil
	})
	if err != nil {
		return err
	}
	if sweepIsDue {
		return syncAndJudge(ctx, r)
	}
	if err := vetPins(ctx, r, true); err != nil {
		return err
	}
	due := func(v view.View) loss.Verdict { return loss.WeighDueBursts(v, time.Now()) }
	if err := judgeLosses(ctx, r, due); err != nil {
		return err
	}
	if err := noteHints(ctx, r, true); err != nil {
		return err
	}
	last, err := view.Ask(r, view.View.LastReceiptAt)
	if err != nil {
		return err
	}
	if scope := r.Scope(); time.Since(last) > scope.Settings.Loss.Gap {
		scope.Texts.Clear()
	}
	return keepWithinSize(ctx, r)
}

// Acknowledge closes some incidents as intended: all of them, in one commit, or none. No id may be there twice.
func Acknowledge(ctx context.Context, r *Recorder, ids []int, actor history.Actor) (closed []history.Loss, err error) {
	r.judging.Lock()
	defer r.judging.Unlock()
	var closings []history.Record
	for _, id := range ids {
		// What is acknowledged is the incident as status shows it, with all that its burst has added.
		_, err := decide(ctx, r, func(v view.View) loss.Verdict { return loss.WeighBurstOf(v, id) })
		if err != nil {
			return nil, err
		}
		incident, err := view.Try(r, func(v view.View) (history.Incident, error) { return v.FindIncident(id) })
		if err != nil {
			return nil, err
		}
		if incident.Outcome != "" {
			return nil, fmt.Errorf("incident %d is closed already: it was %s", id, incident.Outcome)
		}
		closed = append(closed, incident.Loss)
		closings = append(closings, loss.Closing(incident, history.Acknowledged, actor))
	}
	return closed, r.exclusively(ctx, func() error { return r.log.Commit(closings...) })
}
