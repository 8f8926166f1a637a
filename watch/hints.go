package watch

import (
	"context"

	"sidecar/chain/history"
	"sidecar/watch/finding"
	"sidecar/watch/hint"
	"sidecar/watch/view"
)

// noteHints has the index remember them, so that status need look only at later edits. The caller holds the judging lock.
func noteHints(ctx context.Context, r *Recorder) error {
	var (
		isDue bool
		lists history.HintLists
		size  int64
	)
	err := r.View(func(v view.View) error {
		isDue, lists, size = v.HasEditsToHint(), hint.Update(v), v.End().Seq
		return nil
	})
	if err != nil || !isDue {
		return err
	}
	return r.exclusively(ctx, func() error { return r.log.check(r.log.store.NoteHints(lists, size)) })
}

// Dismiss ends some hints.
func Dismiss(ctx context.Context, r *Recorder, hints finding.List, actor history.Actor) error {
	return r.exclusively(ctx, func() error {
		return r.log.apply(func(v view.View) ([]history.Record, error) { return hint.Dismiss(v, hints, actor), nil })
	})
}
