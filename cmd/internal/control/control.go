// Package control is the daemon's Unix socket. It carries calls from commands,
// in gob, and admits only the daemon's own user and root. A user whom root allows
// in has a socket of their own.
//
// The daemon speaks first, so a client can tell a hung daemon from a busy one.
package control

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"sidecar/cmd/internal/exit"
)

const (
	socketName   = "control.sock"
	protocol     = 2 // raise it in a release that changes any call, or an older daemon drops what it does not know
	greetingTime = 3 * time.Second
)

var (
	// ErrNoDaemon means that nothing listens on the socket.
	ErrNoDaemon = errors.New("sidecar is not running")
	// ErrNoAnswer means that a daemon is there but does not speak.
	ErrNoAnswer = errors.New("the running sidecar does not answer")
	// ErrHungUp means that the daemon went away in the middle of a call.
	ErrHungUp = errors.New("the running sidecar stopped before it answered")
)

type greeting struct{ Protocol, PID int }

type reply struct{ Failure *exit.Error }

// viaShortPath calls use with a path to the socket that fits in a socket
// address, which holds about 100 bytes.
func viaShortPath(stateDir string, use func(path string) error) error {
	if path := filepath.Join(stateDir, socketName); len(path) < 100 {
		return use(path)
	}
	dir, err := os.Open(stateDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName))
}

// Handler answers one call. It decodes the request, and returns a function that encodes the response.
type Handler func(ctx context.Context, method string, request *gob.Decoder) (respond func(*gob.Encoder) error, err error)

// Serve answers calls until stop is called, which waits for those under way.
// The caller must hold the state's lock, so that any socket there is a dead one.
func Serve(stateDir string, handle Handler) (stop func(), err error) {
	return listen(stateDir, os.Geteuid(), math.MaxInt64, func(ctx context.Context, conn *net.UnixConn) {
		c, err := greet(conn, conn)
		for err == nil {
			var method string
			err = c.in.Decode(&method)
			if err == nil {
				err = c.answer(ctx, method, handle)
			}
		}
	})
}

// listen converses with one user and root, on at most some number of connections at once.
func listen(dir string, uid int, most int64, converse func(context.Context, *net.UnixConn)) (stop func(), err error) {
	path := filepath.Join(dir, socketName)
	_ = os.Remove(path)
	var listener *net.UnixListener
	err = viaShortPath(dir, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the control socket: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	// If these fail, the check of the peer still stands.
	_ = os.Chmod(path, 0o600)
	_ = os.Chown(path, uid, -1)

	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		slots := semaphore.NewWeighted(most)
		for {
			if err := slots.Acquire(ctx, 1); err != nil {
				return
			}
			conn, err := listener.AcceptUnix()
			if err != nil {
				slots.Release(1)
				if ctx.Err() == nil {
					time.Sleep(50 * time.Millisecond) // out of descriptors, most likely
				}
				continue
			}
			serving.Go(func() {
				defer slots.Release(1)
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				if peer, err := peerUID(conn); err == nil && (peer == 0 || peer == uid) {
					converse(ctx, conn)
				}
			})
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		_ = os.Remove(path)
		serving.Wait()
	}, nil
}

// conversation is the daemon's end of a connection.
type conversation struct {
	in      *gob.Decoder
	out     *gob.Encoder
	pending *bufio.Writer // gob writes each type apart, and each write wakes the peer
}

// greet begins a conversation.
func greet(from io.Reader, to io.Writer) (conversation, error) {
	pending := bufio.NewWriterSize(to, 32<<10)
	c := conversation{gob.NewDecoder(from), gob.NewEncoder(pending), pending}
	if err := c.out.Encode(greeting{protocol, os.Getpid()}); err != nil {
		return c, err
	}
	return c, pending.Flush()
}

// answer serves a call whose method has been read. An error ends the conversation.
func (c conversation) answer(ctx context.Context, method string, handle Handler) error {
	respond, failure := handle(ctx, method, c.in)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var r reply
	if failure != nil {
		r.Failure = exit.Of(failure)
	}
	err := c.out.Encode(r)
	if err == nil && failure == nil {
		err = respond(c.out)
	}
	if err != nil {
		return err
	}
	return c.pending.Flush()
}

func peerUID(conn *net.UnixConn) (uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { uid, err = socketUID(int(fd)) })
	return uid, errors.Join(controlErr, err)
}
