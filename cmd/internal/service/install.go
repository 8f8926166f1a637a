package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// supervisor is the program that keeps a service running.
type supervisor interface {
	program() string
	path() (string, error) // of the unit
	mark() string          // begins each unit that we write; any other is someone's own, and is left alone
	text(Unit) (string, error)
	settings(text string) Settings
	starting(path string, isFirst bool) [][]string
	stopping(path string) [][]string // the first runs before the unit is removed
}

func supervisorFor(system bool) supervisor {
	if runtime.GOOS == "darwin" {
		return launchd{}
	}
	return systemd{system}
}

// Unit describes a service that runs sidecar.
type Unit struct {
	Program     string   // absolute
	Flags       []string // for every command
	RunFlags    []string
	Environment []string // NAME=value
	System      bool     // root's, and not a user's own
}

// Plan is a change to the services, and what service install and uninstall print as JSON.
type Plan struct {
	Path     string     `json:"path"`
	Unit     string     `json:"unit"`     // empty to remove it
	Commands [][]string `json:"commands"` // empty if there is nothing to do
	DryRun   bool       `json:"dry_run"`
	Replaces []string   `json:"replaces,omitempty"` // the settings of an earlier unit that this one lacks

	by      supervisor
	system  bool
	earlier string // our unit as it is now, if it is there
}

func newPlan(system bool) (p Plan, err error) {
	p = Plan{Commands: [][]string{}, by: supervisorFor(system), system: system}
	p.Path, err = p.by.path()
	if err != nil {
		return p, err
	}
	text, err := os.ReadFile(p.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return p, nil
	case err != nil:
		return p, err
	case !bytes.HasPrefix(text, []byte(p.by.mark())):
		return p, fmt.Errorf("%s was not written by sidecar, or is masked; move it away first", p.Path)
	default:
		p.earlier = string(text)
		return p, nil
	}
}

// Installed reports whether our unit is there, for the system or for this user.
func Installed(system bool) bool {
	p, _ := newPlan(system)
	return p.earlier != ""
}

// IsFirst reports whether the plan installs a unit where there is none.
func (p Plan) IsFirst() bool { return p.Unit != "" && p.earlier == "" }

// PlanInstall plans to write a unit, enable it and start it anew.
func PlanInstall(u Unit) (Plan, error) {
	p, err := newPlan(u.System)
	if err == nil {
		p.Unit, err = p.by.text(u)
	}
	for line := range strings.Lines(p.earlier) {
		if (strings.HasPrefix(line, "ExecStart=") || strings.HasPrefix(line, "Environment=")) && !strings.Contains(p.Unit, line) {
			p.Replaces = append(p.Replaces, strings.TrimSpace(line))
		}
	}
	p.Commands = p.by.starting(p.Path, p.earlier == "")
	return p, err
}

// PlanUninstall plans to stop the service and remove its unit.
func PlanUninstall(system bool) (Plan, error) {
	p, err := newPlan(system)
	if p.earlier != "" {
		p.Commands = p.by.stopping(p.Path)
	}
	return p, err
}

// Apply carries the plan out.
func (p Plan) Apply(ctx context.Context) error {
	if len(p.Commands) == 0 {
		return nil
	}
	if _, err := exec.LookPath(p.by.program()); err != nil {
		return fmt.Errorf("there is no %s here; have your own service manager start: sidecar run", p.by.program())
	}
	if p.Unit == "" {
		return p.remove(ctx)
	}
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o755); err != nil {
		return err
	}
	draft := p.Path + ".new"
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, []byte(p.Unit), 0o644); err != nil {
		return err
	}
	if err := os.Chmod(draft, 0o644); err != nil { // whatever the umask
		return err
	}
	if err := os.Rename(draft, p.Path); err != nil {
		return err
	}
	if err := run(ctx, p.Commands...); err != nil {
		return fmt.Errorf("%s is written, but %w; mend that and install again, or delete that file and use sidecar run", p.Path, err)
	}
	return nil
}

// remove stops the service while the supervisor can still read its unit.
func (p Plan) remove(ctx context.Context) error {
	if err := run(ctx, p.Commands[0]); err != nil {
		return fmt.Errorf("%s is left in place, since %w; if the service is not running, delete that file", p.Path, err)
	}
	if err := os.Remove(p.Path); err != nil {
		return err
	}
	if p.system {
		withdraw()
	}
	return run(ctx, p.Commands[1:]...)
}

// withdraw has users' commands stop looking for services that have stopped.
func withdraw() {
	for _, dir := range socketDirs() {
		if inside, _ := os.ReadDir(dir); len(inside) == 1 { // one that runs has a socket there too
			_ = os.RemoveAll(dir)
		}
	}
}

func run(ctx context.Context, commands ...[]string) error {
	for _, words := range commands {
		if output, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s failed (%w): %s", strings.Join(words, " "), err, strings.Join(strings.Fields(string(output)), " "))
		}
	}
	return nil
}
