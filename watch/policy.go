package watch

import (
	"context"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Define records what is to be watched. The next sync scans it.
func Define(ctx context.Context, r *Recorder, wanted roots.Wanted, actor history.Actor) error {
	return r.exclusively(ctx, func() error {
		r.wanted = wanted
		if err := r.log.redraft(actor, func(d *roots.Draft) error { return d.Define(wanted) }); err != nil {
			return err
		}
		_ = r.log.store.RememberExclusions() // recording goes on where the user's home cannot be written
		return nil
	})
}

// Forget stops watching a root. Its history and its approvals stay.
func Forget(ctx context.Context, r *Recorder, name string, actor history.Actor) error {
	return r.exclusively(ctx, func() error {
		err := r.log.redraft(actor, func(d *roots.Draft) error {
			err := d.Forget(name)
			if err == nil {
				r.Listener.Forget([]string{name}) // while the layout still knows where it is
			}
			return err
		})
		if err != nil {
			return err
		}
		return r.scanEverything(ctx, false) // a root round this one takes its files over
	})
}

// Approve carries proposals out. It returns the pins among or below them that differ on disk even so.
func Approve(ctx context.Context, r *Recorder, proposals []pins.Proposal, actor history.Actor) (differing []string, err error) {
	approved := history.Names{}
	err = r.exclusively(ctx, func() error {
		err := r.log.apply(func(v view.View) ([]history.Record, error) { return pins.Approve(v, proposals, actor) })
		if err != nil {
			return err
		}
		for _, p := range proposals {
			approved[p.Name] = true
			r.queue.Add(p.Name, time.Now()) // a file whose hard links were approved must be read again to be stored
		}
		return r.scanEverything(ctx, false)
	})
	if err != nil {
		return nil, err
	}
	list, err := view.Ask(r, pins.Read)
	for _, name := range list.Differing().Names() {
		if approved.Covers(name) {
			differing = append(differing, name)
		}
	}
	return differing, err
}

// MarkRead notes that the owner has seen some versions that came from upstream, if those are still the pins' own.
func MarkRead(ctx context.Context, r *Recorder, seen []history.Approval, actor history.Actor) error {
	if err := r.Sync(ctx); err != nil {
		return err
	}
	return r.exclusively(ctx, func() error {
		return r.log.apply(func(v view.View) ([]history.Record, error) { return pins.MarkRead(v, seen, actor), nil })
	})
}

// SetPinned makes one file a pin or an ordinary file, and reports whether that was news.
func SetPinned(ctx context.Context, r *Recorder, name string, pinned bool, actor history.Actor) (changed bool, err error) {
	err = r.exclusively(ctx, func() error {
		err := r.log.apply(func(v view.View) (records []history.Record, err error) {
			records, changed, err = pins.Set(v, name, pinned, actor)
			return records, err
		})
		if err != nil {
			return err
		}
		return r.pass(ctx, plan{}, []step{(*pass).reviewPins})
	})
	return changed, err
}
