package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/host"
	"sidecar/memory/rime"
)

// nameFlag is a flag that refuses to be empty, as a script's unset variable
// leaves it. Taken as absent, it would have the command act on something else.
type nameFlag struct{ name *string }

func (nameFlag) String() string { return "" }
func (nameFlag) Type() string   { return "NAME" }

func (f nameFlag) Set(text string) error {
	if *f.name = text; text == "" {
		return errors.New("it is empty")
	}
	return nil
}

// amountFlag is a flag that takes a number above 0.
type amountFlag struct {
	value, most float64
	unit        string
	fractions   bool
}

func (f *amountFlag) String() string { return fmt.Sprint(f.value) }
func (*amountFlag) Type() string     { return "N" }

func (f *amountFlag) Set(text string) (err error) {
	f.value, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch inRange := err == nil && f.value > 0 && f.value <= f.most; {
	case inRange && (f.fractions || f.value == math.Trunc(f.value)):
		return nil
	case f.fractions:
		return fmt.Errorf("it must be a number of %s above 0 and at most %g, with no unit", f.unit, f.most)
	}
	return fmt.Errorf("it must be a whole number of %s from 1 to %g, with no unit", f.unit, f.most)
}

func atMostOneOf(command *cobra.Command, flags ...string) error {
	given := slices.DeleteFunc(flags, func(flag string) bool { return !command.Flags().Changed(flag) })
	if len(given) > 1 {
		return fmt.Errorf("give --%s or --%s, not both", given[0], given[1])
	}
	return nil
}

// oneSelector checks the command line of a command whose session is named by a flag.
func oneSelector(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return atMostOneOf(command, "session-id", "source-dir", "monitor-dir")
	}
	flag := "session-id"
	if command.Flags().Lookup(flag) == nil || strings.Contains(args[0], "/") || !strings.HasPrefix(args[0], rime.SessionPrefix) {
		flag = "source-dir"
	}
	return fmt.Errorf("reflect %s takes no argument; to name a session, use --%s %s", command.Name(), flag, ui.Quote(args[0]))
}

// sessionFlags select a session.
type sessionFlags struct{ id, dir string }

func (f *sessionFlags) addTo(command *cobra.Command) {
	command.Flags().Var(nameFlag{&f.id}, "session-id", "the session in the default folder whose own folder has this `NAME`")
	command.Flags().Var(nameFlag{&f.dir}, "source-dir", "the session in `DIR`")
}

// source returns the selected session's folder.
func (f sessionFlags) source() (string, error) {
	if f.dir != "" {
		return config.Absolute(f.dir)
	}
	folder := host.RimeSessions()
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), rime.SessionPrefix) {
			names = append(names, entry.Name())
		}
	}
	switch found := cmp.Or(strings.Join(names, ", "), "none"); {
	case f.id != "" && !slices.Contains(names, f.id):
		return "", exit.Usagef("no session's folder in %s is named %s; there are: %s", folder, f.id, found)
	case f.id != "":
		return filepath.Join(folder, f.id), nil
	case len(names) == 0:
		return "", exit.Usagef("there is no session in %s; name one with --source-dir", folder)
	case len(names) > 1:
		return "", exit.Usagef("there are several sessions in %s; choose one with --session-id: %s", folder, found)
	}
	return filepath.Join(folder, names[0]), nil
}
