package watch

import (
	"context"
	"errors"
	"time"

	"sidecar/chain/blob"
	"sidecar/chain/history"
	"sidecar/watch/view"
)

// A daemon packs once no file has changed for a while. Anyone does once this much waits.
const (
	packAfter    = 20 * time.Second
	mostUnpacked = 64 << 20
)

// Pack stores as deltas the versions that later ones have followed, and gives the space back.
// Recording goes on meanwhile. On a disk that is nearly full it is left for later.
func Pack(ctx context.Context, r *Recorder) error {
	backlog, err := view.Ask(r, view.View.Backlog)
	if err != nil || backlog.Last.IsZero() {
		return err
	}
	for more := true; more && err == nil; {
		more, err = packSome(ctx, r)
	}
	if errors.Is(err, history.ErrNoRoom) {
		return nil
	}
	return err
}

// packSome holds the lock for one round, so that a purge waits for no more.
func packSome(ctx context.Context, r *Recorder) (more bool, err error) {
	r.packing.Lock()
	defer r.packing.Unlock()
	more, err = r.log.store.Pack(ctx, r.turns(ctx))
	if !more && ctx.Err() == nil {
		err = errors.Join(err, r.log.store.Compact(ctx, r.turns(ctx), blob.MuchWaste))
	}
	return more, err
}

// turns lets work that runs beside the recorder write. A write that fails stops recording, as any does.
func (r *Recorder) turns(ctx context.Context) history.Turn {
	return func(work func() error) error {
		return r.exclusively(ctx, func() error { return r.log.check(work()) })
	}
}

// packNowAndThen packs beside a run, until ctx ends.
func packNowAndThen(ctx context.Context, r *Recorder) {
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	var tried history.Backlog // and left, for want of room or by a failure
	var again time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		backlog, err := view.Ask(r, view.View.Backlog)
		isDue := backlog.Bytes > tried.Bytes+mostUnpacked || time.Since(backlog.Last).Abs() > packAfter && time.Now().After(again)
		if err != nil || r.Failure() != nil || backlog.Last.IsZero() || !isDue {
			continue
		}
		_ = Pack(ctx, r) // the recorder reports a failure to write, and an audit one to read
		tried, _ = view.Ask(r, view.View.Backlog)
		again = time.Now().Add(packAfter)
	}
}

// packIfBehind is for the writers that run too briefly to be idle.
func packIfBehind(ctx context.Context, r *Recorder) error {
	backlog, err := view.Ask(r, view.View.Backlog)
	if err != nil || r.Listener != nil || backlog.Bytes <= mostUnpacked {
		return err
	}
	return Pack(ctx, r)
}
