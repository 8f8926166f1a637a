// Package exit ties errors to exit codes.
package exit

import (
	"errors"
	"fmt"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/blob"
	"sidecar/watch/finding"
	"sidecar/watch/roots"
)

// The exit codes.
const (
	OK        = 0
	Attention = 1 // for commands other than status: it failed
	Usage     = 2
	Degraded  = 3
	Broken    = 4
)

// For returns the code of a report whose worst finding has some severity.
func For(worst finding.Severity) int {
	return map[finding.Severity]int{finding.Notice: OK, finding.Degraded: Degraded, finding.Attention: Attention, finding.Broken: Broken}[worst]
}

// ForState is [For] by the name of a state. One that is unknown is degraded.
func ForState(state string) int {
	for severity := range finding.Broken + 1 {
		if severity.State() == state {
			return For(severity)
		}
	}
	return Degraded
}

// Error is a failure with its exit code and, where there is one, the next step.
// It can cross the control socket.
type Error struct {
	Code    int
	Message string   // empty if the command has said all there is to say
	Next    []string // arguments of the sidecar command that deals with it

	NeedsRoot bool // the same command would work under sudo
}

func (e *Error) Error() string { return e.Message }

// Usagef returns an error for wrong usage or configuration.
func Usagef(format string, args ...any) *Error {
	return &Error{Code: Usage, Message: fmt.Sprintf(format, args...)}
}

// With ends a command with a code and no further word.
func With(code int) error {
	if code == OK {
		return nil
	}
	return &Error{Code: code}
}

// Of classifies an error, which must not be nil.
func Of(err error) *Error {
	e := &Error{Code: Attention, Message: err.Error()}
	var (
		known *Error
		hold  *chain.HoldError
	)
	switch {
	case errors.As(err, &known):
		e.Code, e.Next, e.NeedsRoot = known.Code, known.Next, known.NeedsRoot
	case errors.As(err, &hold):
		e.Code, e.Next = Broken, []string{"recover"}
	case errors.Is(err, blob.ErrDamaged):
		e.Code, e.Next = Broken, []string{"verify"}
	case errors.As(err, new(*backup.DamageError)):
		e.Code = Broken
	case errors.Is(err, backup.ErrNotSetUp):
		e.Next = []string{"backup", "init", "DEST", "--identity", "FILE"}
	case errors.Is(err, backup.ErrNothingCopied):
		e.Next = []string{"backup"}
	case errors.Is(err, chain.ErrNoRecord), errors.Is(err, chain.ErrUnfinished):
		e.Code, e.Next = Degraded, []string{"run"}
	case errors.Is(err, roots.ErrBadRoot), errors.Is(err, chain.ErrForeign), errors.Is(err, chain.ErrMirror):
		e.Code = Usage
	}
	return e
}
