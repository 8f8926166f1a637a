package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/daemon"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/rime"
	"sidecar/watch/reflection"
	"sidecar/watch/sessions"
)

func reflectCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "reflect",
		Short:   "Reflect on a response-rime session, or add a level to one",
		Long:    "sidecar run reflects on every response-rime session by itself. These commands are\nfor one bounded run, for checking its result, and for writing a session.",
		Example: "  sidecar reflect start --duration-seconds 3600\n  sidecar reflect status",
		Args:    argsFromUsage,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(reflectStartCommand(a), reflectStatusCommand(a), reflectAppendCommand(a))
	return command
}

func printReflection(a *app, r query.Reflection) error {
	if err := printResult(a, r, func() string { return a.style().Reflection(r) }); err != nil || !r.IsHeld() {
		return err
	}
	return exit.With(exit.Attention)
}

func reflectStartCommand(a *app) *cobra.Command {
	var (
		session   sessionFlags
		longest   = reflection.MaxDuration.Seconds()
		duration  = amountFlag{value: longest, most: longest, unit: "seconds"}
		poll      = amountFlag{value: 60, most: longest, unit: "seconds", fractions: true}
		maxCycles = amountFlag{value: reflection.MaxCycles, most: reflection.MaxCycles, unit: "cycles"}
	)
	command := &cobra.Command{
		Use:     "start",
		Short:   "Reflect on one session, for a bounded time",
		Example: "  sidecar reflect start\n  sidecar reflect start --source-dir ./session-a1 --max-cycles 1",
		Args:    oneSelector,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			if a.isGuest() {
				return engine.ErrNeedsRoot
			}
			injected, err := strconv.ParseBool(cmp.Or(os.Getenv("SIDECAR_TEST_CLOCK"), "0"))
			if err != nil {
				return exit.Usagef("SIDECAR_TEST_CLOCK must be 1 or 0")
			}
			source, err := session.source()
			if err == nil {
				err = checkStartable(ctx, a, source)
			}
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			seconds := func(f amountFlag) time.Duration { return time.Duration(f.value * float64(time.Second)) }
			result, err := daemon.Reflect(ctx, &a.session, sessions.Monitor{
				Source: source, Run: reflection.NewRun(seconds(duration), int(maxCycles.value), injected), Poll: seconds(poll),
				Started: func(name event.Text) {
					ui.Say("Reflecting on %s in %s, for at most %g s. Ctrl-C stops it.", ui.Escape(name), ui.Escape(source), duration.value)
				},
			})
			if err != nil {
				return err
			}
			return printReflection(a, query.NewReflection(result))
		}),
	}
	session.addTo(command)
	command.Flags().Var(&duration, "duration-seconds", "stop after `N` seconds")
	command.Flags().Var(&poll, "poll-seconds", "write a cycle every `N` seconds, as well as when the index changes")
	command.Flags().Var(&maxCycles, "max-cycles", "stop after `N` cycles")
	return command
}

// checkIsSession refuses a folder with no index.
func checkIsSession(source string) error {
	if _, err := os.Stat(source); err != nil {
		return exit.Usagef("%s is not a session: %v", source, errors.Unwrap(err))
	}
	if _, err := os.Lstat(filepath.Join(source, rime.IndexName)); err != nil {
		return exit.Usagef("%s is not a session: %s: %v", source, rime.IndexName, errors.Unwrap(err))
	}
	return nil
}

// checkStartable lets through a session that has lost its index, so that the run holds it.
func checkStartable(ctx context.Context, a *app, source string) error {
	noSession := checkIsSession(source)
	if noSession == nil {
		return nil
	}
	if all, _ := client.Ask(ctx, &a.session, engine.ReflectStatus, true); !slices.ContainsFunc(all, isFrom(source)) {
		return noSession
	}
	return a.session.Close()
}

func isFrom(source string) func(query.Reflection) bool {
	resolved, _ := filepath.EvalSymlinks(source)
	return func(r query.Reflection) bool { return string(r.Source) == cmp.Or(resolved, source) }
}

func isNamed(name string) func(query.Reflection) bool {
	return func(r query.Reflection) bool { return string(r.Session) == name }
}

func reflectStatusCommand(a *app) *cobra.Command {
	var (
		session    sessionFlags
		monitorDir string
	)
	command := &cobra.Command{
		Use:     "status",
		Short:   "Verify a session's index, cycles and status",
		Long:    "Verify a session's rolling index, every cycle, their chain and the status. It starts\nnothing and writes nothing. Exits 1 if the session is held.",
		Example: "  sidecar reflect status --session-id session-a1 --json",
		Args:    oneSelector,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			if monitorDir != "" {
				return folderStatus(ctx, a, monitorDir)
			}
			return reflectStatus(ctx, a, session)
		}),
	}
	session.addTo(command)
	command.Flags().Var(nameFlag{&monitorDir}, "monitor-dir", "verify the reflection's own files in `DIR`, such as a copy")
	return command
}

func reflectStatus(ctx context.Context, a *app, selected sessionFlags) error {
	all, err := client.Ask(ctx, &a.session, engine.ReflectStatus, true)
	if err != nil && !errors.Is(err, chain.ErrNoRecord) {
		return err
	}
	source, notFound := selected.source()
	isSelected := isFrom(source)
	switch {
	case notFound == nil:
		notFound = checkIsSession(source)
	case selected.id == "" && len(all) == 1:
		return printReflection(a, all[0])
	case selected.id == "" && len(all) > 1:
		var names []string
		for _, r := range all {
			names = append(names, string(r.Session))
		}
		return exit.Usagef("several sessions have been reflected on; choose one with --session-id: %s", strings.Join(names, ", "))
	default:
		isSelected = isNamed(selected.id)
	}
	if i := slices.IndexFunc(all, isSelected); i >= 0 {
		return printReflection(a, all[i])
	} else if notFound != nil && selected == (sessionFlags{}) {
		return cmp.Or(err, notFound)
	} else if notFound != nil {
		return notFound
	}
	return &exit.Error{Code: exit.Degraded, Message: source + " has not been reflected on", Next: []string{"reflect", "start", "--source-dir", source}}
}

// folderStatus verifies a folder of a reflection's own files: against the log if it is in the state, else by itself.
func folderStatus(ctx context.Context, a *app, dir string) error {
	dir, err := config.Absolute(dir)
	if err != nil {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(dir)
	parent, _ := filepath.EvalSymlinks(filepath.Dir(cmp.Or(resolved, dir)))
	if ours, _ := filepath.EvalSymlinks(reflection.Dir(a.session.State)); ours != "" && parent == ours {
		all, err := client.Ask(ctx, &a.session, engine.ReflectStatus, true)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(all, isNamed(filepath.Base(cmp.Or(resolved, dir)))); i >= 0 {
			return printReflection(a, all[i])
		}
	}
	return auditFolder(a, dir)
}

func auditFolder(a *app, dir string) error {
	folder := reflection.Folder(dir)
	if _, err := os.ReadDir(dir); err != nil {
		return exit.Usagef("%s is no reflection folder: %v", dir, errors.Unwrap(err))
	} else if !folder.Exists() && checkIsSession(dir) == nil {
		return &exit.Error{Code: exit.Usage, Message: dir + " is no reflection folder, but a session's source", Next: []string{"reflect", "status", "--source-dir", dir}}
	} else if !folder.Exists() {
		return exit.Usagef("%s is no reflection folder: it has no status, rolling index or cycles", dir)
	}
	session, err := folder.Audit()
	var fault *reflection.Fault
	if errors.As(err, &fault) {
		session.Now.Run.State, session.Now.Run.Reason = history.Held, event.Text(fault.Reason)
	} else if err != nil {
		return err
	}
	session.Name = cmp.Or(session.Name, event.Text(filepath.Base(dir)))
	return printReflection(a, query.NewReflection(sessions.Session{Session: session}))
}

func reflectAppendCommand(a *app) *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "append --source-dir DIR",
		Short:   "Add a level for the response on standard input",
		Long:    "Add a level to a session for the response on standard input. Its digest and length\nare kept, never its text. Several may run at once.",
		Example: "  sidecar reflect append --source-dir ~/.codex/response-rime/session-a1 < response.txt",
		Args:    oneSelector,
		RunE: func(*cobra.Command, []string) (err error) {
			a.command = "append"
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
	command.Flags().Var(nameFlag{&dir}, "source-dir", "the session's folder, `DIR`, which is made if need be")
	_ = command.MarkFlagRequired("source-dir") // it fails only for a flag that does not exist
	return command
}
