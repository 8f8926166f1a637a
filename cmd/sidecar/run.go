package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"sidecar/chain/durable"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/daemon"
	"sidecar/cmd/internal/demo"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/service"
	"sidecar/memory/discover"
	"sidecar/watch/roots"
)

type runFlags struct {
	pin, exclude        globsFlag
	noPin, noExclude    globsFlag
	projects            []string
	mount               string
	noMount, once, demo bool
	ship                shipFlags
}

func runCommand(a *app) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:        "run [DIR...]",
		Short:      "Watch folders, record every change, and mount the record",
		SuggestFor: []string{"start", "init", "watch"},
		Long: `Watch folders in the foreground, record every change, and mount the record.
Ctrl-C stops it; to keep it running, use service install.

Each DIR becomes a root, named after its last element, and stays one until it is
forgotten. With no DIR, run watches the configured roots, those of earlier runs,
the agents on this machine, and the project that you are in.

A pattern stays, in later runs too, until --no-pin or --no-exclude takes it away.`,
		Example: `  sidecar run
  sidecar run --project ~/src/shop
  sidecar run ~/notes --pin 'owner/**' --exclude 'drafts/**'
  sidecar run --demo`,
		RunE: a.action(func(ctx context.Context, dirs []string) error { return runDaemon(ctx, a, dirs, f) }),
	}
	flags := command.Flags()
	flags.Var(&f.pin, "pin", "also pin what matches this pattern in each DIR and project (repeatable)")
	flags.Var(&f.exclude, "exclude", "leave out what matches this pattern in each DIR and project (repeatable)")
	flags.Var(&f.noPin, "no-pin", "take away a pattern that an earlier --pin gave (repeatable)")
	flags.Var(&f.noExclude, "no-exclude", "take away a pattern that an earlier --exclude gave (repeatable)")
	flags.StringArrayVar(&f.projects, "project", nil, "watch the agents' instruction and memory files in `DIR`, and nothing else of it (repeatable)")
	flags.StringVar(&f.mount, "mount", "", "mount at `DIR`, or fail (default /mnt/agent-memory, then $XDG_RUNTIME_DIR/agent-memory)")
	flags.BoolVar(&f.noMount, "no-mount", false, "record without mounting")
	flags.BoolVar(&f.once, "once", false, "record what is there now, then exit")
	flags.BoolVar(&f.demo, "demo", false, "run on a sample memory in a temporary folder")
	f.ship.addTo(command)
	a.allow.addTo(command, "as root, watch the agents of this `USER`, who may then read the record and use hooks")
	atMostOneOf(command, "allow", "demo")
	atMostOneOf(command, "mount", "no-mount")
	return command
}

func runDaemon(ctx context.Context, a *app, dirs []string, f runFlags) (err error) {
	options := daemon.Options{State: a.session.State, Config: a.session.Config, Version: version(), Once: f.once, JSON: a.json}
	switch {
	case f.demo && len(dirs)+len(f.projects) > 0:
		return exit.Usagef("--demo brings its own sample, and takes no DIR")
	case f.demo:
		sample, failure := setUpDemo(ctx, a, &options)
		dirs = []string{sample.Root()}
		if failure != nil {
			return failure
		}
		if !f.once { // after --once, the suggested commands still need it
			defer func() { err = errors.Join(err, os.RemoveAll(sample.Dir)) }()
		}
	default:
		if err := cmp.Or(a.configErr, checkHidesNoSystem(a)); err != nil {
			return err
		}
		a.warnOfConfig()
	}
	if options.System, err = systemToRun(a, f.demo); err != nil {
		return err
	}
	if options.Wanted, err = f.wanted(options.Config, dirs); err != nil {
		return err
	}
	switch {
	case f.once || f.noMount:
	case f.mount != "":
		point, err := config.Absolute(f.mount)
		options.Mounts, options.MountIsVital = []string{point}, true
		if err != nil {
			return err
		}
	default:
		options.Mounts = options.Config.MountPoints()
	}
	options.Style = a.style()
	if options.Ship, err = f.ship.resolve(options.Config); err != nil {
		return err
	}

	// Dying of a closed pipe or terminal would leave a dead mount behind.
	signal.Ignore(syscall.SIGPIPE)
	stopSignals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stopSignals = append(stopSignals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, stopSignals...)
	defer stop()
	return daemon.Run(ctx, options)
}

// systemToRun returns what a run that allows a user publishes of itself, or nil.
func systemToRun(a *app, demo bool) (*service.System, error) {
	if a.system == nil || demo {
		return nil, nil
	}
	// A state that is yet to be made in /tmp is anybody's, and one that is there is not.
	err := os.MkdirAll(filepath.Dir(a.system.State), 0o755)
	if err == nil {
		err = durable.MkdirAll(a.system.State)
	}
	if err != nil {
		return nil, err
	}
	if err := checkSystem(a.system, a.session.Config, ""); err != nil || a.allow.user == "" {
		return nil, err
	}
	return a.system, nil
}

func (f runFlags) wanted(cfg config.Config, dirs []string) (wanted roots.Wanted, err error) {
	wanted = cfg.Wanted()
	wanted.Add, wanted.Drop = config.Patterns(f.pin, f.exclude), config.Patterns(f.noPin, f.noExclude)
	sources := func(dirs []string) (sources []roots.Source) {
		for _, dir := range dirs {
			path, failure := config.Absolute(dir)
			sources = append(sources, roots.Source{Path: path})
			if failure != nil || dir == "" {
				err = exit.Usagef("%q does not name a directory", dir)
			}
		}
		return sources
	}
	wanted.Given, wanted.Projects = sources(dirs), sources(f.projects)
	if len(dirs)+len(f.projects) == 0 && (!wanted.Add.IsEmpty() || !wanted.Drop.IsEmpty()) {
		if _, inProject := discover.ProjectAt(wanted.Here.Path); !inProject || !wanted.Discover {
			return wanted, exit.Usagef("--pin and --exclude are relative to each DIR and project, and there is none")
		}
	}
	wanted.Discover = wanted.Discover && !f.demo
	return wanted, err
}

func setUpDemo(ctx context.Context, a *app, options *daemon.Options) (demo.Demo, error) {
	sample, err := demo.New()
	if err != nil {
		return sample, err
	}
	a.stateFlag, options.State = sample.State(), sample.State()
	options.Disposable = true
	if !a.json {
		options.Welcome = func(mount string) string { return sample.Tour(a.style(), mount, !options.Once) }
	}
	options.Config, err = config.Read(sample.ConfigFile(), true)
	if err == nil {
		err = sample.PlayWeek(ctx, options.Config)
	}
	if err != nil {
		return sample, errors.Join(err, os.RemoveAll(sample.Dir))
	}
	return sample, nil
}
