package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/restore"
)

func (a *app) hooksCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hooks",
		Short: "Put sidecar's hooks into your agents' settings, or take them out",
		Example: `  sidecar hooks install --dry-run
  sidecar hooks install
  sidecar hooks uninstall codex`,
		Args: asInUse,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.hooksInstallCommand(), a.hooksUninstallCommand())
	return command
}

const hostsHelp = `A HOST is claude, codex or gemini; Cursor runs claude's hooks. With no HOST, it
is each of them whose home exists. CLAUDE_CONFIG_DIR, CODEX_HOME and
GEMINI_CLI_HOME are honoured.`

func (a *app) hooksInstallCommand() *cobra.Command {
	var dryRun, rime bool
	command := &cobra.Command{
		Use:   "install [HOST...]",
		Short: "Have agents call sidecar as they start, use tools and stop",
		Long: `Have agents call sidecar as they start, use tools and stop. The rest of their
settings stays as it is. The hooks use the --state and --config given here; to
change them, install again.

` + hostsHelp,
		Example: `  sidecar hooks install                    every agent that you have
  sidecar hooks install claude --dry-run   show the change first
  sidecar hooks install codex --rime`,
		ValidArgs: hookfile.Hosts,
		RunE: a.action(func(_ context.Context, hosts []string) error {
			if a.configErr != nil {
				return a.configErr
			}
			self, err := stableProgram()
			if err != nil {
				return err
			}
			return a.changeHooks(hosts, dryRun, func(change *hookChange) error {
				line, err := hookfile.Command(self, change.Host, a.hookFlags(rime)...)
				if err != nil {
					return err
				}
				return change.install(line, dryRun)
			})
		}),
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show the diff, and change nothing")
	command.Flags().BoolVar(&rime, "rime", false, "also append a rime level at each stop")
	return command
}

func (a *app) hooksUninstallCommand() *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:       "uninstall [HOST...]",
		Short:     "Take sidecar's hooks out, and leave the rest of the settings",
		Long:      "Take sidecar's hooks out, and leave the rest of the settings.\n\n" + hostsHelp,
		Example:   "  sidecar hooks uninstall\n  sidecar hooks uninstall gemini --dry-run",
		ValidArgs: hookfile.Hosts,
		RunE: a.action(func(_ context.Context, hosts []string) error {
			return a.changeHooks(hosts, dryRun, func(change *hookChange) error {
				change.Action = "removed"
				return change.apply(dryRun, func(content []byte) ([]byte, error) { return hookfile.Uninstall(change.Host, content) })
			})
		}),
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show the diff, and change nothing")
	return command
}

// stableProgram returns a path to this binary that an upgrade keeps: a link to it, if it is known by one.
func stableProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	running, _ := os.Stat(self)
	for _, name := range []string{"sidecar", os.Args[0]} {
		path, _ := exec.LookPath(name)
		if found, err := os.Stat(path); err == nil && os.SameFile(found, running) {
			return filepath.Abs(path)
		}
	}
	return self, nil
}

// hookFlags spells out what was chosen here, since an agent may not pass our variables on.
func (a *app) hookFlags(rime bool) (flags []string) {
	if a.stateIsChosen() {
		flags = append(flags, "--state", a.session.State)
	}
	if a.configIsChosen() {
		flags = append(flags, "--config", a.session.Config.Path)
	}
	if rime {
		flags = append(flags, "--rime")
	}
	return flags
}

// hookChange is what happens to one host's settings.
type hookChange struct {
	Host    string     `json:"host"`
	Path    event.Text `json:"path"`
	Action  string     `json:"action"` // installed, updated, removed, unchanged or failed
	Command string     `json:"command,omitempty"`
	Patch   event.Text `json:"patch,omitempty"` // in a dry run
	Error   event.Text `json:"error,omitempty"`
	Add     string     `json:"add,omitempty"` // what to merge in by hand, after an error
	Notes   []string   `json:"notes"`
}

// changeHooks goes on past a host that fails, and reports on all of them.
func (a *app) changeHooks(hosts []string, dryRun bool, work func(*hookChange) error) error {
	changes, err := chooseHosts(hosts)
	if err != nil {
		return err
	}
	var failures []string
	for _, change := range changes {
		if err := work(change); err != nil {
			change.Action, change.Error = "failed", event.Text(err.Error())
			failures = append(failures, fmt.Sprintf("%s was left as it is: %v", change.Path, err))
		}
	}
	result := struct {
		DryRun bool          `json:"dry_run"`
		Hosts  []*hookChange `json:"hosts"`
	}{dryRun, changes}
	err = printResult(a, result, func() (text string) {
		for _, change := range changes {
			text += a.style().Diff(engine.FileDiff{Patch: change.Patch}) + change.words(dryRun)
		}
		return text
	})
	if failures != nil {
		return errors.New(strings.Join(failures, "; "))
	}
	return err
}

func chooseHosts(named []string) (changes []*hookChange, err error) {
	hosts := named
	if len(named) == 0 {
		hosts = hookfile.Hosts
	}
	var absent []string
	for i, host := range hosts {
		path, err := hookfile.Path(host, os.Getenv)
		if err != nil {
			return nil, exit.Usagef("%v", err)
		}
		if _, err := os.Stat(filepath.Dir(path)); os.IsNotExist(err) && len(named) == 0 {
			absent = append(absent, filepath.Dir(path))
		} else if slices.Index(hosts, host) == i {
			changes = append(changes, &hookChange{Host: host, Path: event.Text(path), Notes: []string{}})
		}
	}
	if changes == nil {
		return nil, fmt.Errorf("no agent was found in %s; name one: %s", strings.Join(absent, ", "), strings.Join(hosts, ", "))
	}
	return changes, nil
}

func (c *hookChange) install(command string, dryRun bool) error {
	c.Action, c.Command = "installed", command
	var entries []hookfile.Entry
	err := c.apply(dryRun, func(content []byte) ([]byte, error) {
		if hookfile.Installed(content) {
			c.Action = "updated"
		}
		content, err := hookfile.Install(c.Host, content, command)
		entries = hookfile.Entries(content)
		return content, err
	})
	if err != nil {
		c.Add = hookfile.Snippet(c.Host, command)
	}
	if slices.ContainsFunc(entries, func(e hookfile.Entry) bool { return e.Disabled }) {
		c.Notes = append(c.Notes, "These settings switch hooks off (disableAllHooks or hooksConfig), so they will not run.")
	}
	if c.Host == "codex" {
		c.Notes = append(c.Notes, "Codex skips a new or changed hook until you approve it: type /hooks there, and approve each.")
	}
	return err
}

func (c *hookChange) apply(dryRun bool, edit func(content []byte) ([]byte, error)) error {
	file, err := hookfile.Read(string(c.Path))
	if err != nil {
		return err
	}
	content, err := edit(file.Content)
	switch {
	case err != nil:
		return err
	case hookfile.Same(content, file.Content):
		c.Action = "unchanged"
		return nil
	case !dryRun:
		return file.Write(content)
	}
	name, before := ui.Escape(c.Path), string(file.Content)
	patch, _ := udiff.ToUnified(name, name, before, restore.Edits(before, string(content)), udiff.DefaultContextLines) // they are in order
	c.Patch = event.Text(patch)
	return file.CheckWritable()
}

func (c *hookChange) words(dryRun bool) (text string) {
	path := ui.Escape(c.Path)
	switch {
	case c.Add != "":
		text = "Add this to " + path + " yourself:\n" + c.Add
	case c.Action == "failed":
	case c.Action == "unchanged" && c.Command != "":
		text = c.Host + ": the hooks are in " + path + " already.\n"
	case c.Action == "unchanged":
		text = c.Host + ": " + path + " has none of sidecar's hooks.\n"
	case dryRun:
		text = c.Host + ": the hooks would be " + c.Action + " in " + path + ".\n"
	default:
		text = c.Host + ": " + c.Action + " the hooks in " + path + ".\n"
	}
	for _, note := range c.Notes {
		text += "  " + note + "\n"
	}
	return text
}
