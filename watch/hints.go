package watch

import (
	"context"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/finding"
	"sidecar/watch/hint"
	"sidecar/watch/view"
)

// noteHints has the index remember them, so that status need look only at later edits. The caller holds the judging lock.
func noteHints(ctx context.Context, r *Recorder, patient bool) error {
	var (
		isDue bool
		lists history.HintLists
		size  int64
	)
	err := r.View(func(v view.View) error {
		isDue = v.HasEditsToHint() && (!patient || !mayBeMoving(v))
		if isDue {
			lists, size = hint.Update(v), v.End().Seq
		}
		return nil
	})
	if err != nil || !isDue {
		return err
	}
	return r.exclusively(ctx, func() error { return r.log.check(r.log.store.NoteHints(lists, size)) })
}

// mayBeMoving reports whether a file was created just now. The deletion that would make that a rename is recorded a moment later.
func mayBeMoving(v view.View) bool {
	for edit := range v.EditsBefore(v.End().Seq) {
		if time.Since(edit.At).Abs() > time.Second {
			break
		}
		if edit.Created {
			return true
		}
	}
	return false
}

// Dismiss ends some hints.
func Dismiss(ctx context.Context, r *Recorder, hints finding.List, actor history.Actor) error {
	return r.exclusively(ctx, func() error { return r.log.Commit(hint.Dismiss(hints, actor)...) })
}
