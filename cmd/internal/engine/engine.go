// Package engine does the work of the commands, the same way whether it runs
// in the daemon or in the command's own process.
//
// Each piece of work is a [Call]. A [Session] sends it to the daemon if one is
// running, and otherwise opens the state itself: with the lock only if it writes.
package engine

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/watch"
)

// Engine is an open state folder.
type Engine struct {
	State  string
	Config config.Config

	Lock     *chain.Lock // these three are nil unless this process is the writer
	Store    *history.Store
	Recorder *watch.Recorder

	Daemon Daemon // nil unless this process is one

	reader    *history.Reader
	ruleTexts ruleTexts
	guest     *guest // nil unless a user is allowed in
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
	var err error
	if e.Store, err = history.Open(lock); err == nil {
		e.reader = &e.Store.Reader
		e.Recorder, err = watch.NewRecorder(e.Store, options)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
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

func (e *Engine) view(read func(*history.Snapshot) error) error {
	past, err := e.past()
	if err != nil {
		return err
	}
	return past.View(read)
}

func (e *Engine) look(ctx context.Context, options watch.SurveyOptions) (watch.Survey, error) {
	if e.Recorder != nil {
		return e.Recorder.Look(ctx, options)
	}
	if chain.IsMirror(e.State) { // its roots are paths on another machine
		return watch.Survey{}, chain.ErrMirror
	}
	past, err := e.past()
	if err != nil {
		return watch.Survey{}, err
	}
	return watch.Look(ctx, past, e.Config.Settings(), options)
}

// Owner is the actor of a change of policy that this process's user asks for.
func Owner() history.Actor {
	return history.Actor{Kind: "user", ID: "uid:" + strconv.Itoa(os.Getuid())}
}

// Call is one piece of work, with the types of its request and its response.
type Call[Request, Response any] struct {
	name   string
	writes bool
	direct bool // it goes round the daemon, where the state can be read
	do     func(*Engine, context.Context, Request) (Response, error)
}

// method is a [Call] of any type, as the daemon serves it.
type method interface {
	method() string
	serve(context.Context, *Engine, *gob.Decoder) (func(*gob.Encoder) error, error)
}

var methods = []method{
	Status, Verify, Log, Diff, Show, Sync, Propose, Approve, SetPinned, Forget,
	PlanRestore, Restore, Acknowledge, PlanPurge, Purge, OpenSweep, CloseSweep, ReflectStatus, ResetSession,
	Context, Leave, Consult, ApprovedRules, Observed,
}

func (c Call[Request, Response]) method() string { return c.name }

func (c Call[Request, Response]) serve(ctx context.Context, e *Engine, in *gob.Decoder) (func(*gob.Encoder) error, error) {
	var request Request
	if err := in.Decode(&request); err != nil {
		return nil, err
	}
	if c.writes && e.Daemon == nil {
		return nil, fmt.Errorf("reflect start (pid %d) is the only writer of this state while it runs", os.Getpid())
	}
	if c.writes {
		select {
		case <-e.Daemon.Ready():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	response, err := c.do(e, ctx, request)
	return func(out *gob.Encoder) error { return out.Encode(response) }, err
}

// Handle answers a call that came over the control socket.
func (e *Engine) Handle(ctx context.Context, name string, request *gob.Decoder) (func(*gob.Encoder) error, error) {
	return e.dispatch(ctx, methods, name, request, func() error { return fmt.Errorf("the running sidecar is too old to %s; restart it", name) })
}

func (e *Engine) dispatch(ctx context.Context, among []method, name string, request *gob.Decoder, refuse func() error) (func(*gob.Encoder) error, error) {
	for _, m := range among {
		if m.method() == name {
			return m.serve(ctx, e, request)
		}
	}
	return nil, errors.Join(refuse(), request.DecodeValue(reflect.Value{}))
}

// List is a slice whose JSON is [] when it is empty, never null.
type List[T any] []T

// MarshalJSON implements [json.Marshaler].
func (l List[T]) MarshalJSON() ([]byte, error) { return event.Marshal(append([]T{}, l...)) }
