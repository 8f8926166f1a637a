package notify

import (
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/finding"
	"sidecar/watch/loss"
)

const (
	mostAtOnce = 16
	timeLimit  = time.Minute

	// lossWait is how long a pin's alarm waits for that of a loss which may have the same cause.
	lossWait = loss.Grace + 3*time.Second

	// The alarm must fit in a pipe's buffer, so that a command that never reads blocks nothing.
	nameBytes    = 4 << 10
	messageBytes = 2 << 10
)

// Alarm is what the command is given. It holds no content of any file.
type Alarm struct {
	Kind     finding.Kind               `json:"kind"`
	Seq      int64                      `json:"seq"`
	At       time.Time                  `json:"at"`
	Message  string                     `json:"message"`
	Incident int                        `json:"incident,omitempty"`
	Names    query.List[event.Text]     `json:"names"` // the first few, if Count is more
	Count    int                        `json:"count"`
	Writers  query.List[history.Writer] `json:"writers"` // empty if unknown
	Undo     string                     `json:"undo"`    // a command line, or "" if no command of ours undoes it
}

func newAlarm(f *alarm, in ui.Invocation) Alarm {
	message := in.Show(f.Message)
	a := Alarm{
		Kind: f.Kind, Seq: f.seq, At: f.at.UTC(), Incident: f.Loss.Incident, Count: max(1, len(f.Names)+f.Omitted), Writers: f.Writers,
		Message: strings.ToValidUTF8(message[:min(len(message), messageBytes)], ""),
	}
	room := nameBytes
	for _, name := range f.Names {
		room -= len(name)
		if room >= 0 || len(a.Names) == 0 {
			a.Names = append(a.Names, name)
		}
	}
	for _, remedy := range f.Remedies {
		if remedy.Purpose == finding.ToUndo {
			a.Undo = report.Command(in, remedy)
		}
	}
	return a
}

// command runs the owner's command for each alarm, with no shell, and never waits for it.
type command struct {
	args       []string
	complain   func(message string)
	invocation func() ui.Invocation

	starting sync.Mutex // held while commands are being started, so that close waits for that

	*causes
	held    []*alarm // of pins
	release *time.Timer
	waiting []Alarm
	running int
}

// raise holds the alarms of pins back, since a command cannot be told more later.
func (c *command) raise(a *alarm) {
	c.add(a)
	switch {
	case a.Kind == finding.Pin:
		c.held = append(c.held, a)
	case isLoss(a.Finding):
		c.raiseLoss(a)
	default:
		c.send(a)
	}
}

// raiseLoss tells of a loss in place of its pins, unless they are all that it has and have been told of.
func (c *command) raiseLoss(a *alarm) {
	told := slices.DeleteFunc(c.pinsOf(a), func(pin *alarm) bool { return slices.Contains(c.held, pin) })
	if len(told) < len(a.Names)+a.Omitted {
		c.send(a)
	}
	c.held = slices.DeleteFunc(c.held, func(pin *alarm) bool { return slices.Contains(a.Names, pin.Names[0]) })
	clear(c.deleted)
}

func (c *command) endBatch() {
	switch {
	case !c.wentWithOthers(c.held):
		c.sendHeld()
	case c.release == nil:
		c.release = time.AfterFunc(lossWait, c.releaseHeld)
	}
}

func (c *command) releaseHeld() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendHeld()
}

func (c *command) sendHeld() {
	if c.release != nil {
		c.release.Stop()
	}
	if len(c.held) > 0 {
		c.send(asOne(c.held))
	}
	c.held, c.release = nil, nil
}

// asOne returns one alarm for those of some pins.
func asOne(alarms []*alarm) *alarm {
	all := *alarms[0]
	if pins := findingsOf(alarms); len(pins) > 1 {
		all.Names, all.Remedies = pins.Names(), pins.Remedies()
		all.Message = strings.Join(describePins(pins), "; ")
	}
	return &all
}

func (c *command) send(a *alarm) {
	c.waiting = append(c.waiting, newAlarm(a, c.invocation()))
	go c.startUpTo(mostAtOnce)
}

// test lets the command's own messages through to stderr.
func (c *command) test(sample *alarm) Trial {
	wait, err := c.start(newAlarm(sample, c.invocation()), os.Stderr)
	if err == nil {
		err = wait()
	}
	return newTrial("command", err)
}

// close starts the command for each alarm that still waits. Those that are running carry on alone.
func (c *command) close() {
	c.releaseHeld()
	c.startUpTo(math.MaxInt)
}

func (c *command) startUpTo(limit int) {
	c.starting.Lock()
	defer c.starting.Unlock()
	for {
		c.mu.Lock()
		if len(c.waiting) == 0 || c.running >= limit {
			c.mu.Unlock()
			return
		}
		next := c.waiting[0]
		c.waiting, c.running = c.waiting[1:], c.running+1
		c.mu.Unlock()

		wait, err := c.start(next, nil)
		if err != nil {
			c.finished(err)
			continue
		}
		go func() {
			c.finished(wait())
			c.startUpTo(mostAtOnce)
		}()
	}
}

func (c *command) finished(err error) {
	if err != nil {
		c.complain("sidecar: the notify command failed: " + ui.Escape(err.Error()))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
}

// start runs the command in a session of its own, with the alarm already in its pipe.
func (c *command) start(input Alarm, stderr io.Writer) (wait func() error, err error) {
	text, _ := event.Marshal(input) // its types always marshal
	in, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	_ = out.SetWriteDeadline(time.Now().Add(time.Second))
	_, err = out.Write(append(text, '\n'))
	err = errors.Join(err, out.Close())
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Stdin, cmd.SysProcAttr = in, &syscall.SysProcAttr{Setsid: true}
	cmd.Stderr = stderr
	err = cmd.Start()
	if err != nil {
		return nil, err
	}
	return func() error {
		defer time.AfterFunc(timeLimit, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()
		return cmd.Wait()
	}, nil
}
