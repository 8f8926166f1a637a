package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/service"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/account"
)

// ownersCommands are those that a system service's user must run as root.
var ownersCommands = []string{"approve", "restore", "revert", "move", "ack", "pin", "unpin", "forget", "purge", "sync", "sweep", "recover", "backup", "adopt"}

// allowFlags name the user that a daemon run as root allows in.
type allowFlags struct{ user, home string }

func (f *allowFlags) addTo(command *cobra.Command, usage string) {
	command.Flags().Var(nameFlag{&f.user}, "allow", usage)
	command.Flags().Var(nameFlag{&f.home}, "home", "look for that user's agents in `DIR` (default their home)")
}

// locate finds the state and the configuration that a command is about.
func locate(a *app, command *cobra.Command) (err error) {
	if a.allow != (allowFlags{}) {
		err = proposeSystem(a)
	} else if a.session.State, err = config.StateDir(a.stateFlag); err == nil {
		err = findSystem(a, startsOwnState(command))
	}
	if err != nil {
		return err
	}
	if a.system != nil && os.Geteuid() == 0 {
		if err := account.Serve(a.system.User); err != nil {
			return err
		}
	}
	if a.system != nil && !configIsChosen(a) {
		a.session.Config, a.configErr = config.Read(a.system.Config, true)
	} else {
		a.session.Config, a.configErr = config.Load(a.configFlag)
	}
	return nil
}

func stateIsChosen(a *app) bool  { return a.stateFlag+os.Getenv("SIDECAR_STATE") != "" }
func configIsChosen(a *app) bool { return a.configFlag+os.Getenv("SIDECAR_CONFIG") != "" }

// topCommand returns the command that a subcommand belongs to, or else the command.
func topCommand(command *cobra.Command) *cobra.Command {
	for command.Parent().HasParent() {
		command = command.Parent()
	}
	return command
}

// startsOwnState reports whether a command is about its user's own state even before there is one.
func startsOwnState(command *cobra.Command) bool {
	name := topCommand(command).Name()
	return name == "run" || name == "service" || name == "collect" || name == "fleet"
}

// findSystem turns to the system service, if the state is its or this user has no record of their own.
func findSystem(a *app, ownState bool) (err error) {
	uid := os.Geteuid()
	if uid == 0 {
		a.system, err = service.Read(a.session.State)
		if err != nil && !errors.As(err, new(*os.PathError)) {
			return err
		} else if a.system != nil {
			a.system.State = a.session.State // it may have been moved
			return nil
		}
	}
	found := service.Find(uid)
	switch {
	case found == nil:
		return nil
	case a.session.State == found.State:
	case stateIsChosen(a):
		return nil
	default:
		if _, err := chain.VerifyHead(a.session.State); !errors.Is(err, chain.ErrNoRecord) {
			a.otherState = found.State
			return nil
		}
		a.wouldHide = true
	}
	if ownState {
		return nil
	}
	a.system, a.session.State = found, found.State
	if uid != 0 {
		a.session.Service = service.SocketDir(uid)
		a.session.StartService = func() string { return a.invocation().Command("run") }
	}
	return nil
}

// checkHidesNoSystem refuses to start a record by accident that commands and hooks would then prefer to the system service's.
func checkHidesNoSystem(a *app) error {
	if !a.wouldHide {
		return nil
	}
	return &exit.Error{Code: exit.Usage, Next: []string{"status"}, Message: "the system service keeps the record here, and one of your own " +
		"would hide it from your commands and hooks; if you mean that, add --state " + ui.Quote(a.session.State)}
}

// toSystem aims an invocation at a system service.
func toSystem(in ui.Invocation, s *service.System) ui.Invocation {
	in.AsRoot = ownersCommands
	if s.State != service.DefaultState() {
		in.Flags = []string{"--state", s.State}
	}
	in.Start = []string{"sudo", "systemctl", "start", "sidecar"}
	if !service.Installed(true) {
		in.Start = slices.Concat([]string{"sudo", in.Program, "run"}, s.RunFlags(), in.Flags)
		if s.Config != service.DefaultConfig() {
			in.Start = append(in.Start, "--config", s.Config)
		}
	}
	return in
}

// proposeSystem describes the daemon that --allow asks for.
func proposeSystem(a *app) (err error) {
	switch {
	case a.allow.user == "":
		return exit.Usagef("--home goes with --allow")
	case os.Geteuid() != 0:
		return &exit.Error{Code: exit.Usage, Message: "--allow is for a sidecar that runs as root", NeedsRoot: true}
	}
	if a.system, err = describeSystem(a); err != nil {
		return err
	}
	a.session.State = a.system.State
	return nil
}

func describeSystem(a *app) (s *service.System, err error) {
	s = new(service.System)
	if s.User, err = account.Find(a.allow.user); err != nil {
		return nil, exit.Usagef("--allow: %v", err)
	} else if s.User.UID == 0 {
		return nil, exit.Usagef("--allow names the user whose agents are watched, who cannot be root")
	}
	var failures [3]error
	if a.allow.home != "" {
		s.User.Home, failures[0] = config.Absolute(a.allow.home)
	}
	s.State, failures[1] = config.Absolute(cmp.Or(a.stateFlag, os.Getenv("SIDECAR_STATE"), service.DefaultState()))
	s.Config, failures[2] = config.Absolute(cmp.Or(a.configFlag, os.Getenv("SIDECAR_CONFIG"), service.DefaultConfig()))
	if err := errors.Join(failures[:]...); err != nil || os.Geteuid() != 0 {
		return s, err
	}
	earlier, err := service.Read(s.State)
	if earlier != nil && earlier.User.UID != s.User.UID {
		return nil, exit.Usagef("%s is the record of %s's files; for %s, name another with --state", s.State, earlier.User.Name, s.User.Name)
	}
	return s, err
}

// checkSystem refuses a daemon through which the user that it serves could act as root.
func checkSystem(s *service.System, cfg config.Config, program string) error {
	trusted := []struct{ what, path string }{{"state", s.State}, {"configuration", cfg.Path}, {"program", program}}
	if len(cfg.Notify) > 0 && strings.Contains(cfg.Notify[0], "/") {
		trusted = append(trusted, struct{ what, path string }{"notify command", cfg.Notify[0]})
	}
	for _, t := range trusted {
		if t.path != "" && s.User.Controls(t.path) {
			return exit.Usagef("%s could replace the %s %s, which root relies on; keep it where only root can write", s.User.Name, t.what, t.path)
		}
	}
	return nil
}
