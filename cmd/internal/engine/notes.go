package engine

import (
	"context"
	"time"

	"sidecar/chain/history"
)

// Leave makes notes durable without taking the lock. A daemon commits them at once, and otherwise the next writer does.
var Leave = Call[[]history.Note, bool]{name: "leave", do: (*Engine).leave}

func (e *Engine) leave(ctx context.Context, notes []history.Note) (committed bool, err error) {
	if err := history.Spool(e.State, notes); err != nil || e.Daemon == nil {
		return false, err
	}
	for _, note := range notes {
		if note.Denial != nil && note.Denial.Verdict == history.Denied {
			e.Recorder.ToolEnded(note.Denial.Caller)
		}
	}
	// The recorder may be busy with a long scan, which an agent must not wait for.
	const patience = time.Second
	taken := e.Daemon.TakeNotes()
	select {
	case <-taken:
		return true, nil
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false, nil
}
