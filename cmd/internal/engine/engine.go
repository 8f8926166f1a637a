// Package engine does the work of the commands, the same way whether it runs
// in the daemon or in the command's own process.
//
// Each piece of work is a [Call], and calls.go lists them all. Package client sends one to the daemon
// if one is running. What a call answers is worked out by package query, or by the recorder.
package engine

import (
	"context"
	"errors"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/query"
	"sidecar/watch"
	"sidecar/watch/pins"
	"sidecar/watch/scan"
	"sidecar/watch/view"
)

// Engine is an open state folder.
type Engine struct {
	State  string
	Config config.Config

	Lock     *chain.Lock // these three are nil unless this process is the writer
	Store    *history.Store
	Recorder *watch.Recorder

	Daemon Daemon // nil unless this process is one

	reader *history.Reader
	rules  query.Rules
	guest  *guest // nil unless a user is allowed in
}

// Daemon is what the engine needs to know of the run that it serves.
type Daemon interface {
	// Ready is closed once the first scan is durable and the mount is up.
	Ready() <-chan struct{}
	// Mount returns the mount point, or else why there is none.
	Mount() (dir, whyNot string)
	// TakeNotes returns a channel that is closed once what is in the spool has been committed.
	TakeNotes() <-chan struct{}
}

// OpenWriter makes the holder of a lock the state's writer. Closing it releases the lock.
func OpenWriter(lock *chain.Lock, cfg config.Config, options watch.Options) (*Engine, error) {
	e := &Engine{State: lock.Dir(), Config: cfg, Lock: lock}
	options.Settings = cfg.Settings()
	if err := e.openStore(options); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) openStore(options watch.Options) (err error) {
	if e.Store, err = history.Open(e.Lock); err != nil {
		return err
	}
	e.reader = &e.Store.Reader
	e.Recorder, err = watch.NewRecorder(e.Store, options)
	if !errors.Is(err, history.ErrIndexDamaged) {
		return err
	}
	if err := e.Store.Reopen(); err != nil {
		return err
	}
	e.Recorder, err = watch.NewRecorder(e.Store, options)
	return err
}

func (e *Engine) mendIndex(ctx context.Context) error {
	if e.Recorder != nil {
		return e.Recorder.Mend(ctx)
	}
	return e.reader.Rebuild()
}

// Close releases whatever the engine has opened.
func (e *Engine) Close() (err error) {
	if e.Store != nil {
		err = e.Store.Close()
	} else if e.reader != nil {
		err = e.reader.Close()
	}
	if e.Lock != nil {
		err = errors.Join(err, e.Lock.Close())
	}
	return err
}

// past returns the history. A reader opens it only now, so that status can
// report on a chain that cannot be opened.
func (e *Engine) past() (_ *history.Reader, err error) {
	if e.reader == nil {
		e.reader, err = history.OpenReader(e.State)
	}
	return e.reader, err
}

// scope is quick to get, and looks for the roots afresh. Without a recorder it knows no notable names.
func (e *Engine) scope() (view.Scope, error) {
	if e.Recorder != nil {
		scope := e.Recorder.Scope()
		scope.Places = scan.NewMemo()
		return scope, nil
	}
	past, err := e.past()
	if err != nil {
		return view.Scope{}, err
	}
	return view.Scope{Past: past, Settings: e.Config.Settings(), Places: scan.NewMemo()}.ReloadLayout()
}

// view reads the record alone.
func (e *Engine) view(use func(view.View) error) error {
	if e.Recorder != nil {
		return e.Recorder.View(use)
	}
	scope, err := e.scope()
	if err != nil {
		return err
	}
	return scope.View(use)
}

// look reads the record with the disk laid over it. A daemon needs to look only at
// the pins and where notifications point, unless it is asked to hash every file.
func (e *Engine) look(ctx context.Context, deep bool, use func(view.View) error) error {
	if r := e.Recorder; r != nil && deep {
		return pins.Look(ctx, r, view.Request{Targets: r.Scope().Layout.RootNames(), Deep: true}, use)
	} else if r != nil {
		return pins.Look(ctx, r, view.Request{Targets: r.Unrecorded()}, use)
	}
	if chain.IsMirror(e.State) { // its roots are paths on another machine
		return chain.ErrMirror
	}
	past, err := e.past()
	if err != nil {
		return err
	}
	scope, err := view.NewScope(past, e.Config.Settings())
	if err != nil {
		return err
	}
	return pins.Look(ctx, scope, view.Request{Targets: scope.Layout.RootNames(), Deep: deep}, use)
}
