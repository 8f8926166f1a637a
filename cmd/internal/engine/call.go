package engine

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"reflect"

	"sidecar/chain/history"
)

// Call is one piece of work, with the types of its request and its response.
// Where there is nothing to say the type is bool, whose value is ignored.
type Call[Request, Response any] struct {
	Name   string
	Writes bool
	Direct bool // it goes round the daemon, where the state can be read
	do     work[Request, Response]
}

type work[Request, Response any] = func(context.Context, *Engine, Request) (Response, error)

// handler serves a call of any type.
type handler func(context.Context, *Engine, *gob.Decoder) (func(*gob.Encoder) error, error)

// handlers are those of all the calls, by name.
var handlers = map[string]handler{}

func register[Request, Response any](c Call[Request, Response]) Call[Request, Response] {
	handlers[c.Name] = c.serve
	return c
}

func reading[Request, Response any](name string, do work[Request, Response]) Call[Request, Response] {
	return register(Call[Request, Response]{Name: name, do: do})
}

func writing[Request, Response any](name string, do work[Request, Response]) Call[Request, Response] {
	return register(Call[Request, Response]{Name: name, Writes: true, do: do})
}

func direct[Request, Response any](name string, do work[Request, Response]) Call[Request, Response] {
	return register(Call[Request, Response]{Name: name, Direct: true, do: do})
}

// Run does the work. If that finds the index damaged, it builds another and tries again.
func (c Call[Request, Response]) Run(ctx context.Context, e *Engine, request Request) (Response, error) {
	response, err := c.do(ctx, e, request)
	if done := c.Writes && err == nil; done || e.reader == nil || !e.reader.Damaged() && !errors.Is(err, history.ErrIndexDamaged) {
		return response, err
	}
	if err := e.mendIndex(ctx); err != nil {
		return response, err
	}
	return c.do(ctx, e, request)
}

func (c Call[Request, Response]) serve(ctx context.Context, e *Engine, in *gob.Decoder) (func(*gob.Encoder) error, error) {
	var request Request
	if err := in.Decode(&request); err != nil {
		return nil, err
	}
	if c.Writes && e.Daemon == nil {
		return nil, fmt.Errorf("reflect start (pid %d) is the only writer of this state while it runs", os.Getpid())
	}
	if c.Writes {
		select {
		case <-e.Daemon.Ready():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	response, err := c.Run(ctx, e, request)
	return func(out *gob.Encoder) error { return out.Encode(response) }, err
}

// Handle answers a call that came over the control socket.
func (e *Engine) Handle(ctx context.Context, name string, request *gob.Decoder) (func(*gob.Encoder) error, error) {
	if serve := handlers[name]; serve != nil {
		return serve(ctx, e, request)
	}
	return nil, refuse(request, fmt.Errorf("the running sidecar is too old to %s; restart it", name))
}

// refuse reads a request past, so that the connection can go on.
func refuse(request *gob.Decoder, why error) error {
	return errors.Join(why, request.DecodeValue(reflect.Value{}))
}
