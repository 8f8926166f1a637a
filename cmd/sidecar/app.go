package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/hook"
	"sidecar/cmd/internal/notify"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/service"
	"sidecar/cmd/internal/ui"
)

// app is what the commands share.
type app struct {
	stateFlag, configFlag string
	json                  bool
	allow                 allowFlags

	command    string // its name, once the command line has been accepted
	session    client.Session
	system     *service.System  // if the state is a system service's
	otherState string           // that of a system service which this user's own record hides
	wouldHide  bool             // a first record of this user's own would hide a system service's
	notifier   *notify.Notifier // for the alarms that this process raises, when no daemon runs
	configErr  error            // the file is unusable
	standsIn   bool             // the session has the last approved configuration, since the file is unusable or gone
}

// dealWithAlarms are the commands that may record an alarm only to end it. No agent may run them.
var dealWithAlarms = []string{"restore", "revert", "approve", "ack", "recover"}

// action wraps a command's work with finding the state and the configuration.
func (a *app) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.command = command.Name()
		if err := locate(a, command); err != nil {
			return err
		}
		if !slices.Contains(needNoFallback, topCommand(command).Name()) {
			a.fallBack(command)
		}
		a.startNotifier()
		if slices.Contains(dealWithAlarms, command.Name()) {
			a.notifier.HoldBack(ui.IsTerminal(os.Stderr))
		}
		return work(command.Context(), args)
	}
}

func (a *app) close() error {
	defer a.notifier.Close()
	return a.session.Close()
}

// tolerant is [app.action] for a command that may be needed to mend a broken configuration.
func (a *app) tolerant(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, args []string) error {
		if a.configErr != nil && a.stateIsEmpty() {
			return a.configErr
		}
		a.warnOfConfig()
		return work(ctx, args)
	})
}

// configured is [app.action] for a command that the defaults would mislead, but that the last approved configuration serves.
func (a *app) configured(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, args []string) error {
		if a.configErr != nil && !a.standsIn {
			return a.configErr
		}
		a.warnOfConfig()
		return work(ctx, args)
	})
}

func (a *app) stateIsEmpty() bool {
	entries, _ := os.ReadDir(a.session.State)
	return len(entries) == 0 && !a.isGuest()
}

// isGuest reports whether the state can be reached only through the system service.
func (a *app) isGuest() bool { return a.session.Service != "" }

func (a *app) hook() hook.Hook {
	return hook.Hook{Session: &a.session, Invocation: a.invocation, ConfigErr: a.configErr}
}

func (a *app) style() report.Style {
	return report.Style{Palette: ui.PaletteFor(os.Stdout), Invocation: a.labelled(a.lazyLabels())}
}

func (a *app) invocation() ui.Invocation {
	invocation := ui.Invocation{Program: program()}
	if state, err := config.Absolute(a.stateFlag); a.stateFlag != "" && err == nil {
		invocation.Flags = []string{"--state", state}
	}
	if a.system != nil {
		return toSystem(invocation, a.system)
	}
	return invocation
}

// program returns how to start this binary from any directory.
func program() string {
	self, err := os.Executable()
	if err != nil {
		return "sidecar"
	}
	if onPath, err := exec.LookPath("sidecar"); err == nil {
		onPath, _ = filepath.EvalSymlinks(onPath)
		if onPath == self {
			return "sidecar"
		}
	}
	return self
}

// realDir resolves a directory from the command line.
func realDir(dir string) (_ string, err error) {
	if dir, err = config.Absolute(dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// printResult prints a result as JSON, or in words.
func printResult[T any](a *app, result T, words func() string) error {
	if !a.json {
		_, err := os.Stdout.WriteString(words())
		return err
	}
	text, err := ui.JSON(result)
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

// collectSeldom is for a command with a small heap and much garbage, since each collection scans all of the program's data.
func collectSeldom() { debug.SetGCPercent(300) }
