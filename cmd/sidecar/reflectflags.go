package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/host"
	"sidecar/memory/rime"
)

// oneSelector checks the command line of a command whose session is named by a flag.
func oneSelector(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return checkAtMostOne(command, "session-id", "source-dir", "monitor-dir")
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
