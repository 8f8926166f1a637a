package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/daemon"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/memory/host"
	"sidecar/memory/rime"
	"sidecar/watch"
	"sidecar/watch/reflection"
)

func (a *app) reflectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "reflect",
		Short:   "Reflect on a response-rime session, or add a level to one",
		Long:    "sidecar run reflects on every response-rime session by itself. These commands are\nfor one bounded run, for checking its result, and for writing a session.",
		Example: "  sidecar reflect start --duration-seconds 3600\n  sidecar reflect status",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.reflectStartCommand(), a.reflectStatusCommand(), a.reflectAppendCommand())
	return command
}

// sessionFlags select a session.
type sessionFlags struct{ id, dir string }

func (f *sessionFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.id, "session-id", "", "the session in the default folder whose own folder has this `NAME`")
	command.Flags().StringVar(&f.dir, "source-dir", "", "the session in `DIR`")
	command.MarkFlagsMutuallyExclusive("session-id", "source-dir")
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

func (a *app) printReflection(r engine.Reflection) error {
	if err := printResult(a, r, func() string { return a.style().Reflection(r) }); err != nil || !r.IsHeld() {
		return err
	}
	return exit.With(exit.Attention)
}

func (a *app) reflectStartCommand() *cobra.Command {
	var (
		session        sessionFlags
		duration, poll float64
		maxCycles      int
	)
	longest := reflection.MaxDuration.Seconds()
	command := &cobra.Command{
		Use:     "start",
		Short:   "Reflect on one session, for a bounded time",
		Example: "  sidecar reflect start\n  sidecar reflect start --source-dir ./session-a1 --max-cycles 1",
		Args:    cobra.NoArgs,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			durationFits, pollFits := duration >= 1 && duration <= longest && duration == math.Trunc(duration), poll > 0 && poll <= longest
			switch {
			case !durationFits:
				return exit.Usagef("--duration-seconds must be a whole number from 1 to %g", longest)
			case !pollFits:
				return exit.Usagef("--poll-seconds must be more than 0, and at most %g", longest)
			case maxCycles < 1 || maxCycles > reflection.MaxCycles:
				return exit.Usagef("--max-cycles must be from 1 to %d", reflection.MaxCycles)
			}
			source, err := session.source()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			seconds := func(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
			run := reflection.NewRun(seconds(duration), maxCycles, os.Getenv("SIDECAR_TEST_CLOCK") != "")
			result, err := daemon.Reflect(ctx, &a.session, watch.Monitor{Source: source, Run: run, Poll: seconds(poll)})
			if err != nil {
				return err
			}
			return a.printReflection(engine.NewReflection(result))
		}),
	}
	session.addTo(command)
	command.Flags().Float64Var(&duration, "duration-seconds", longest, "stop after `N` seconds")
	command.Flags().Float64Var(&poll, "poll-seconds", 60, "write a cycle every `N` seconds, as well as when the index changes")
	command.Flags().IntVar(&maxCycles, "max-cycles", reflection.MaxCycles, "stop after `N` cycles")
	return command
}

func (a *app) reflectStatusCommand() *cobra.Command {
	var (
		session    sessionFlags
		monitorDir string
	)
	command := &cobra.Command{
		Use:     "status",
		Short:   "Verify a session's index, cycles and status",
		Long:    "Verify a session's rolling index, every cycle, their chain and the status. It starts\nnothing and writes nothing. Exits 1 if the session is held.",
		Example: "  sidecar reflect status --session-id session-a1 --json",
		Args:    cobra.NoArgs,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			if monitorDir != "" {
				dir, _ := filepath.EvalSymlinks(monitorDir)
				dir, _ = filepath.Abs(dir)
				if ours, _ := filepath.EvalSymlinks(reflection.Dir(a.session.State)); filepath.Dir(dir) != ours {
					return a.auditFolder(monitorDir)
				}
				session.id = filepath.Base(dir) // the log knows more of it than its files do
			}
			return a.reflectStatus(ctx, session)
		}),
	}
	session.addTo(command)
	command.Flags().StringVar(&monitorDir, "monitor-dir", "", "verify the reflection's own files in `DIR`, such as a copy")
	command.MarkFlagsMutuallyExclusive("monitor-dir", "session-id")
	command.MarkFlagsMutuallyExclusive("monitor-dir", "source-dir")
	return command
}

func (a *app) reflectStatus(ctx context.Context, selected sessionFlags) error {
	all, err := engine.ReflectStatus.In(ctx, &a.session, true)
	if err != nil {
		return err
	}
	source, notFound := selected.source()
	resolved, _ := filepath.EvalSymlinks(source)
	for _, r := range all {
		isOnly := len(all) == 1 && selected == sessionFlags{} && notFound != nil
		if string(r.Source) == cmp.Or(resolved, source) || notFound != nil && string(r.Session) == selected.id || isOnly {
			return a.printReflection(r)
		}
	}
	if notFound != nil {
		return notFound
	}
	return &exit.Error{Code: exit.Degraded, Message: source + " has not been reflected on", Next: []string{"reflect", "start", "--source-dir", source}}
}

func (a *app) auditFolder(dir string) error {
	if entries, err := os.ReadDir(dir); err != nil || len(entries) == 0 {
		return exit.Usagef("%s is not a folder with a reflection in it", dir)
	}
	session, err := reflection.Folder(dir).Audit()
	var fault *reflection.Fault
	if errors.As(err, &fault) {
		session.Now.Run.State, session.Now.Run.Reason = history.Held, event.Text(fault.Reason)
	} else if err != nil {
		return err
	}
	session.Name = cmp.Or(session.Name, event.Text(filepath.Base(dir)))
	return a.printReflection(engine.NewReflection(session))
}

func (a *app) reflectAppendCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "append --source-dir DIR",
		Short:   "Add a level for the response on standard input",
		Long:    "Add a level to a session for the response on standard input. Its digest and length\nare kept, never its text. Several may run at once.",
		Example: "  sidecar reflect append --source-dir ~/.codex/response-rime/session-a1 < response.txt",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			a.started = true
			if dir, err = config.Absolute(dir); err != nil {
				return err
			}
			level, center, err := reflection.Append(dir, os.Stdin)
			if err != nil {
				return err
			}
			result := struct {
				Level  int    `json:"level"`
				Center string `json:"center"`
			}{level, center}
			return printResult(a, result, func() string { return fmt.Sprintf("Added level %d: %s\n", level, center) })
		},
	}
	command.Flags().StringVar(&dir, "source-dir", "", "the session's folder, `DIR`, which is made if need be")
	_ = command.MarkFlagRequired("source-dir") // it fails only for a flag that does not exist
	return command
}
