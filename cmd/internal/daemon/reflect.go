package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/control"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/memory/rime"
	"sidecar/watch"
	"sidecar/watch/reflection"
)

// Reflect is one bounded run of reflection, as the state's only writer. It
// answers the commands that read meanwhile, and refuses those that write.
func Reflect(ctx context.Context, session *engine.Session, monitor watch.Monitor) (result history.Session, err error) {
	_, noIndex := os.Lstat(filepath.Join(monitor.Source, rime.IndexName))
	if _, isNew := os.Stat(string(reflection.FolderOf(session.State, event.Text(filepath.Base(monitor.Source))))); noIndex != nil && isNew != nil {
		return result, exit.Usagef("%s is not a session: %v", monitor.Source, noIndex)
	}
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
