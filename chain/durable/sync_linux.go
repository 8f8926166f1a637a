package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes a file's bytes and size durable.
func Sync(f *os.File) error {
	if err := unix.Fdatasync(int(f.Fd())); err != nil {
		return &os.PathError{Op: "sync", Path: f.Name(), Err: err}
	}
	return nil
}
