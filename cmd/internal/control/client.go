package control

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"
)

// Client is a connection to a daemon.
type Client struct {
	PID     int
	conn    *net.UnixConn
	in      *gob.Decoder
	out     *gob.Encoder
	pending *bufio.Writer
}

// VersionError means that the daemon speaks another protocol.
type VersionError struct{ PID int }

func (e VersionError) Error() string {
	return fmt.Sprintf("the running sidecar (pid %d) is another version; restart it", e.PID)
}

// RunningPID returns that of the daemon of a state folder, whatever its version, or 0 if none answers.
func RunningPID(stateDir string) int {
	c, err := Dial(stateDir, 0)
	if err != nil {
		other, _ := errors.AsType[VersionError](err)
		return other.PID
	}
	c.Close()
	return c.PID
}

// Dial connects to the daemon of a state folder.
// It waits for the greeting until a timeout, or if that is zero the usual one.
func Dial(stateDir string, timeout time.Duration) (*Client, error) {
	return DialAround(stateDir, timeout, func() {})
}

// DialAround is [Dial] that does some other work while the daemon wakes and greets.
func DialAround(stateDir string, timeout time.Duration, meanwhile func()) (*Client, error) {
	timeout = cmp.Or(timeout, greetingTime)
	c := &Client{}
	err := viaShortPath(stateDir, func(path string) (err error) {
		c.conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"}) // which never waits
		return err
	})
	meanwhile()
	switch {
	case errors.Is(err, syscall.EPERM):
		return nil, fmt.Errorf("a sandbox keeps this process from the socket in %s: %w", stateDir, fs.ErrPermission)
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
	_ = c.conn.SetDeadline(time.Now().Add(timeout))
	err = c.in.Decode(&hello)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = ErrNoAnswer
	case err != nil:
		err = ErrNoDaemon
	case hello.Protocol != protocol:
		err = VersionError{hello.PID}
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
	err = c.out.Encode(method)
	if err == nil {
		err = c.out.Encode(request)
	}
	if err == nil {
		err = c.pending.Flush()
	}
	if err == nil {
		err = c.in.Decode(&r)
	}
	if err != nil {
		return response, ErrHungUp
	}
	if r.Failure != nil {
		return response, r.Failure
	}
	if err := c.in.Decode(&response); err != nil {
		return response, ErrHungUp
	}
	return response, nil
}
