// Package control is the daemon's Unix socket. It carries calls from commands,
// in gob, and admits only the daemon's own user and root.
//
// The daemon speaks first, so a client can tell a hung daemon from a busy one.
package control

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"sidecar/cmd/internal/exit"
)

const (
	socketName   = "control.sock"
	protocol     = 1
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
	path := filepath.Join(stateDir, socketName)
	_ = os.Remove(path)
	var listener *net.UnixListener
	err = viaShortPath(stateDir, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the control socket: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	_ = os.Chmod(path, 0o600) // the folder's mode and the check of the peer both stand behind this

	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for ctx.Err() == nil {
			conn, err := listener.AcceptUnix()
			if err == nil {
				serving.Go(func() { converse(ctx, conn, handle) })
			} else if ctx.Err() == nil {
				time.Sleep(50 * time.Millisecond) // out of descriptors, most likely
			}
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		_ = os.Remove(path)
		serving.Wait()
	}, nil
}

func converse(ctx context.Context, conn *net.UnixConn, handle Handler) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if uid, err := peerUID(conn); err != nil || uid != 0 && uid != os.Geteuid() {
		return
	}
	pending := bufio.NewWriter(conn) // gob writes each type apart, and each write wakes the peer
	in, out := gob.NewDecoder(conn), gob.NewEncoder(pending)
	for err := out.Encode(greeting{protocol, os.Getpid()}); err == nil && pending.Flush() == nil; {
		var method string
		if in.Decode(&method) != nil {
			return
		}
		respond, failure := handle(ctx, method, in)
		if ctx.Err() != nil {
			return
		}
		if failure != nil {
			err = out.Encode(reply{exit.Of(failure)})
		} else if err = out.Encode(reply{}); err == nil {
			err = respond(out)
		}
	}
}

// Client is a connection to a daemon.
type Client struct {
	PID     int
	conn    net.Conn
	in      *gob.Decoder
	out     *gob.Encoder
	pending *bufio.Writer
}

// Dial connects to the daemon of a state folder.
// It waits for the greeting with some patience, or if that is zero with the usual.
func Dial(stateDir string, patience time.Duration) (*Client, error) {
	patience = cmp.Or(patience, greetingTime)
	c := &Client{}
	err := viaShortPath(stateDir, func(path string) (err error) {
		c.conn, err = net.DialTimeout("unix", path, patience)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s belongs to another user: %w", stateDir, fs.ErrPermission)
	case errors.Is(err, syscall.EAGAIN):
		return nil, ErrNoAnswer // its backlog is full
	case err != nil:
		return nil, ErrNoDaemon
	}
	c.pending = bufio.NewWriter(c.conn)
	c.in, c.out = gob.NewDecoder(c.conn), gob.NewEncoder(c.pending)
	var hello greeting
	_ = c.conn.SetDeadline(time.Now().Add(patience))
	switch err = c.in.Decode(&hello); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = ErrNoAnswer
	case err != nil:
		err = ErrNoDaemon
	case hello.Protocol != protocol:
		err = fmt.Errorf("the running sidecar (pid %d) is another version; restart it", hello.PID)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.PID = hello.PID
	return c, c.conn.SetDeadline(time.Time{})
}

// Close hangs up.
func (c *Client) Close() { _ = c.conn.Close() }

// Call makes one call and waits for its answer.
func Call[Request, Response any](c *Client, method string, request Request) (response Response, err error) {
	var r reply
	if c.out.Encode(method) != nil || c.out.Encode(request) != nil || c.pending.Flush() != nil || c.in.Decode(&r) != nil {
		return response, ErrHungUp
	}
	if r.Failure != nil {
		return response, r.Failure
	}
	if c.in.Decode(&response) != nil {
		return response, ErrHungUp
	}
	return response, nil
}

func peerUID(conn *net.UnixConn) (uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { uid, err = socketUID(int(fd)) })
	return uid, errors.Join(controlErr, err)
}
