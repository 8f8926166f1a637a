package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/control"
	"sidecar/cmd/internal/daemon"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/service"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/account"
	"sidecar/memory/host"
)

const systemUsage = "the service that runs as root, and not your own"

type serviceFlags struct{ system, dryRun bool }

func (f *serviceFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.system, "system", false, systemUsage)
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and change nothing")
}

func (f serviceFlags) checkRights() error {
	if f.system && !f.dryRun && os.Geteuid() != 0 {
		return &exit.Error{Code: exit.Usage, Message: "only root can change the system's services", NeedsRoot: true}
	}
	return nil
}

func serviceCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:        "service",
		Short:      "Have systemd keep sidecar running",
		SuggestFor: []string{"stop", "install", "uninstall"},
		Example:    "  sidecar service install\n  sudo sidecar service install --system\n  sidecar service uninstall",
		Args:       argsFromUsage,
		RunE:       func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(serviceInstallCommand(a), serviceUninstallCommand(a), serviceUnmountCommand(a))
	return command
}

func serviceUnmountCommand(a *app) *cobra.Command {
	var system bool
	command := &cobra.Command{
		Use:     "unmount",
		Short:   "Clear the dead mount that a crash has left; the units run this",
		Example: "  sidecar service unmount",
		Args:    argsFromUsage,
	}
	command.RunE = a.action(func(context.Context, []string) error {
		err := serviceFlags{system: system}.checkRights()
		if err != nil {
			return err
		}
		if system && !configIsChosen(a) {
			a.session.Config, a.configErr = config.Read(service.DefaultConfig(), true)
		}
		if system && !stateIsChosen(a) {
			a.session.State = service.DefaultState()
		}
		a.fallBack(command)
		return errors.Join(daemon.ClearDeadMounts(a.session.Config.MountPoints()), a.configErr)
	})
	command.Flags().BoolVar(&system, "system", false, systemUsage)
	return command
}

func serviceInstallCommand(a *app) *cobra.Command {
	var (
		f     serviceFlags
		allow allowFlags
		drop  serviceDropFlags
	)
	command := &cobra.Command{
		Use:   "install",
		Short: "Write a systemd unit, enable it and start it",
		Long: `Write a systemd unit that runs sidecar, enable it and start it. On macOS, which
is untested, it is a launchd agent.

By default it is a unit of your own. With --system it runs as root for one user,
who can read the record and use hooks, while only root can approve, restore or
purge. That user's agents then cannot reach the keys or rewrite the record.

Installing again keeps the earlier unit's settings, until a --no- flag takes them away.`,
		Example: "  sidecar service install --dry-run\n  sudo sidecar service install --system --allow \"$USER\"",
		Args:    argsFromUsage,
		PreRunE: func(*cobra.Command, []string) error {
			return keepSettings(a, service.InstalledSettings(f.system), drop, &allow)
		},
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if err := f.checkRights(); err != nil {
				return err
			}
			unit, err := userUnit(a, f.system, allow)
			if err != nil {
				return err
			}
			plan, err := service.PlanInstall(unit)
			if err != nil {
				return err
			}
			return changeService(ctx, a, plan, f)
		}),
	}
	f.addTo(command)
	allow.addTo(command, "with --system, serve this `USER` (default the one who ran sudo)")
	drop.addTo(command)
	command.Flags().BoolVar(&drop.home, "no-home", false, "take away the --home of an earlier install")
	command.Flags().StringArrayVar(&drop.variables, "no-env", nil, "take the variable `NAME` out of the unit (repeatable)")
	return command
}

type serviceDropFlags struct {
	dropFlags
	home      bool
	variables []string
}

// unitVariables are those that a user's own unit carries.
func unitVariables() []string {
	own := []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME"}
	agents := slices.DeleteFunc(host.Variables(), func(name string) bool { return slices.Contains(own, name) })
	return append(own, agents...)
}

// keepSettings has this command go on as if it had been given the earlier unit's settings again, so that they are checked like any others.
func keepSettings(a *app, earlier service.Settings, drop serviceDropFlags, allow *allowFlags) error {
	kept := drop.from(hookfile.Options{State: earlier.Flags["--state"], Config: earlier.Flags["--config"]})
	if !stateIsChosen(a) {
		a.stateFlag = kept.State
	}
	if !configIsChosen(a) {
		a.configFlag = kept.Config
	}
	allow.user = cmp.Or(allow.user, earlier.Flags["--allow"])
	if !drop.home && isSameUser(allow.user, earlier.Flags["--allow"]) {
		allow.home = cmp.Or(allow.home, earlier.Flags["--home"])
	}
	var errs []error
	for _, name := range unitVariables() {
		if os.Getenv(name) == "" && earlier.Environment[name] != "" {
			errs = append(errs, os.Setenv(name, earlier.Environment[name]))
		}
	}
	for _, name := range drop.variables {
		if !slices.Contains(unitVariables(), name) {
			return exit.Usagef("--no-env: a unit carries only %s", strings.Join(unitVariables(), ", "))
		}
		errs = append(errs, os.Unsetenv(name))
	}
	return errors.Join(errs...)
}

// isSameUser compares two names or numbers.
func isSameUser(a, b string) bool {
	first, err := account.Find(a)
	second, otherErr := account.Find(b)
	return err == nil && otherErr == nil && first.UID == second.UID
}

func serviceUninstallCommand(a *app) *cobra.Command {
	var f serviceFlags
	command := &cobra.Command{
		Use:     "uninstall",
		Short:   "Stop the service and remove its unit; the record stays",
		Example: "  sidecar service uninstall\n  sudo sidecar service uninstall --system",
		Args:    argsFromUsage,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			plan, err := service.PlanUninstall(f.system)
			if err := cmp.Or(f.checkRights(), err); err != nil {
				return err
			}
			return changeService(ctx, a, plan, f)
		}),
	}
	f.addTo(command)
	return command
}

// userUnit describes a service that runs as this command would, since systemd passes no variable on.
func userUnit(a *app, system bool, allow allowFlags) (unit service.Unit, err error) {
	if unit.Program, err = stableProgram(); err != nil {
		return unit, err
	}
	if system {
		return systemUnit(a, unit.Program, allow)
	}
	if allow != (allowFlags{}) {
		return unit, exit.Usagef("--allow and --home go with --system")
	}
	for _, name := range unitVariables() {
		if value := os.Getenv(name); value != "" {
			unit.Environment = append(unit.Environment, name+"="+value)
		}
	}
	unit.Flags = chosenOptions(a).Flags()
	return unit, cmp.Or(a.configErr, checkHidesNoSystem(a))
}

func systemUnit(a *app, program string, allow allowFlags) (unit service.Unit, err error) {
	a.allow = allow
	if allow.user == "" {
		a.allow.user = os.Getenv("SUDO_USER")
		if a.allow.user == "" {
			return unit, exit.Usagef("--system serves one user; name them with --allow USER")
		}
	}
	if a.system, err = describeSystem(a); err != nil {
		return unit, err
	}
	unit = service.Unit{Program: program, RunFlags: a.system.RunFlags(), System: true}
	a.session.State = a.system.State
	if stateIsChosen(a) {
		unit.Flags = []string{"--state", a.system.State}
	}
	if configIsChosen(a) {
		unit.Flags = append(unit.Flags, "--config", a.system.Config)
	} else {
		a.session.Config, a.configErr = config.Read(a.system.Config, true)
	}
	return unit, cmp.Or(a.configErr, checkSystem(a.system, a.session.Config, program), checkUsersAccess(a))
}

// checkUsersAccess refuses a service that would start, and yet be of no use to its user. Only root can tell.
func checkUsersAccess(a *app) error {
	if os.Geteuid() != 0 {
		return nil
	}
	user, cfg := a.system.User, a.session.Config
	switch err := account.Serve(user); {
	case err != nil:
		return err
	case cfg.Exists && account.Closed(cfg.Path):
		return exit.Usagef("%s cannot read %s, so their hooks would miss its changes; make it readable", user.Name, cfg.Path)
	case a.allow.home != "" && account.Foreign(user.Home):
		return exit.Usagef("--home: %s does not exist, or does not belong to %s", user.Home, user.Name)
	case user.Home == "" && len(cfg.Roots) == 0:
		return exit.Usagef("%s has no home to look for agents in; name one with --home DIR", user.Name)
	}
	return nil
}

func changeService(ctx context.Context, a *app, plan service.Plan, f serviceFlags) error {
	plan.DryRun = f.dryRun
	if !f.dryRun {
		if err := checkNotRunning(a, plan); err != nil {
			return err
		}
		if err := plan.Apply(ctx); err != nil {
			return err
		}
	}
	return printResult(a, plan, func() string { return describeChange(a, plan, f.system) })
}

// checkNotRunning refuses a first installation beside a run in some terminal, which would keep the service from starting.
func checkNotRunning(a *app, plan service.Plan) error {
	if !plan.IsFirst() {
		return nil
	}
	if pid := control.RunningPID(a.session.State); pid != 0 {
		return exit.Usagef("sidecar is already running on %s (pid %d); stop it first", a.session.State, pid)
	}
	return nil
}

func describeChange(a *app, plan service.Plan, system bool) string {
	path := ui.Escape(plan.Path)
	var commands string
	for _, words := range plan.Commands {
		commands += "  " + strings.Join(words, " ") + "\n"
	}
	var replaced string
	if len(plan.Replaces) > 0 {
		replaced = "\nThat replaces these settings of the earlier unit:\n"
		for _, line := range plan.Replaces {
			replaced += "  " + ui.Escape(line) + "\n"
		}
	}
	switch {
	case len(plan.Commands) == 0 && !system && service.Installed(true):
		return "There is no service of your own to remove. For the system's: sudo " + ui.Invocation{Program: program()}.Command("service", "uninstall", "--system") + "\n"
	case len(plan.Commands) == 0:
		return "There is no service to remove: " + path + " does not exist.\n"
	case plan.DryRun && plan.Unit == "":
		return "Would remove " + path + ", and run:\n" + commands
	case plan.DryRun:
		return "Would write " + path + ":\n\n" + plan.Unit + "\nThen would run:\n" + commands + replaced
	case plan.Unit == "":
		return "Stopped the service and removed " + path + ". The record stays.\n"
	}
	lines := []string{"Wrote " + path + ". sidecar is running, and starts again at each login.", "Its messages: journalctl --user -u sidecar"}
	if runtime.GOOS == "darwin" {
		lines[1] = "Its messages: ~/Library/Logs/sidecar.log"
	}
	if system {
		name := ui.Escape(a.system.User.Name)
		lines = []string{
			"Wrote " + path + ". sidecar is running for " + name + ", and starts again at each boot.",
			"Its configuration, which is optional: " + ui.Escape(a.system.Config), "Its messages: journalctl -u sidecar",
			"That user's commands and hooks need no flags. A record that they already keep comes first, until it is moved away.",
		}
	}
	return strings.Join(lines, "\n") + "\n" + replaced
}
