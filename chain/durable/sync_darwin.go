package durable

import "os"

// Sync makes a file's bytes and size durable, with F_FULLFSYNC.
func Sync(f *os.File) error { return f.Sync() }
