package watch

import (
	"time"

	"sidecar/chain/history"
)

// writers would learn which process changed each name. Only Linux can.
type writers struct{}

func startWriters() *writers                            { return nil }
func (*writers) close()                                 {}
func (*writers) mark(string)                            {}
func (*writers) unmark(string)                          {}
func (*writers) take(string, time.Time) *history.Writer { return nil }
func (*writers) expire(time.Time)                       {}
