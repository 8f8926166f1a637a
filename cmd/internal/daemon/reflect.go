package daemon

import (
	"context"
	"errors"

	"sidecar/cmd/internal/control"
	"sidecar/cmd/internal/engine"
	"sidecar/watch"
)

// Reflect is one bounded run of reflection, as the state's only writer. It
// answers the commands that read meanwhile, and refuses those that write.
func Reflect(ctx context.Context, session *engine.Session, monitor watch.Monitor) (result watch.Session, err error) {
	lock, err := engine.AcquireAlone(ctx, session.State)
	if err != nil {
		return result, err
	}
	e, err := engine.OpenWriter(lock, session.Config, session.Writing)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	stop, err := control.Serve(session.State, e.Handle)
	if err != nil {
		return result, err
	}
	defer stop()
	return e.Recorder.Monitor(ctx, monitor, engine.Owner())
}
