package events

import (
	"errors"
	"time"

	"sidecar/chain/history"
)

// writers would learn which process changed each name. Only Linux can.
type writers struct{}

// CheckAttribution returns why this process could not learn who writes a file.
func CheckAttribution(...string) error { return errors.ErrUnsupported }

func startWriters() *writers                            { return nil }
func (*writers) close()                                 {}
func (*writers) mark(string, uint64) error              { return nil }
func (*writers) unmark(string)                          {}
func (*writers) take(string, time.Time) *history.Writer { return nil }
func (*writers) expire(time.Time)                       {}
