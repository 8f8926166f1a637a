package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"github.com/dustin/go-humanize/english"

	"sidecar/chain/event"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/host"
	"sidecar/watch/text"
)

// hookAction is what became of a host's hooks, in the word that is printed.
type hookAction string

const (
	hooksInstalled hookAction = "installed"
	hooksUpdated   hookAction = "updated"
	hooksRemoved   hookAction = "removed"
	hooksUnchanged hookAction = "unchanged"
	hooksFailed    hookAction = "failed"
)

// hookChange is what happens to one host's settings.
type hookChange struct {
	Host    string     `json:"host"`
	Path    event.Text `json:"path"`
	Action  hookAction `json:"action"`
	Command string     `json:"command,omitempty"`
	Patch   event.Text `json:"patch,omitempty"` // in a dry run
	Error   event.Text `json:"error,omitempty"`
	Add     string     `json:"add,omitempty"` // what to merge in by hand, after an error
	Notes   []string   `json:"notes"`
}

// chooseHosts returns a change for each named host or, if none is named, for each whose home exists.
func chooseHosts(named []string) (changes []*hookChange, err error) {
	hosts := named
	if len(named) == 0 {
		hosts = host.Hooked()
	}
	var absent []string
	for i, name := range hosts {
		home, err := hookfile.Home(name)
		if err != nil {
			return nil, exit.Usagef("%v", err)
		}
		path := filepath.Join(home, host.Find(name).Hooks.File)
		if _, err := os.Stat(home); os.IsNotExist(err) && len(named) == 0 {
			absent = append(absent, home)
		} else if slices.Index(hosts, name) == i {
			changes = append(changes, &hookChange{Host: name, Path: event.Text(path), Notes: []string{}})
		}
	}
	if changes == nil {
		return nil, fmt.Errorf("no agent was found in %s; name one: %s", strings.Join(absent, ", "), strings.Join(hosts, ", "))
	}
	return changes, nil
}

func (c *hookChange) install(command string, dryRun bool) error {
	c.Action, c.Command = hooksInstalled, command
	var entries []hookfile.Entry
	err := c.apply(dryRun, func(content []byte) ([]byte, error) {
		if hookfile.Installed(content) {
			c.Action = hooksUpdated
		}
		content, err := hookfile.Install(c.Host, content, command)
		entries = hookfile.Entries(content)
		return content, err
	})
	plugin := hookfile.Plugin(c.Host, string(c.Path))
	if err != nil && plugin == nil {
		c.Add = hookfile.Snippet(c.Host, command)
	}
	for _, part := range plugin {
		if err == nil {
			err = c.applyPart(dryRun, part.Path, part.Content, hooksUpdated)
		}
	}
	if err == nil {
		err = c.applyKey(dryRun, hookfile.Enable, hooksUpdated)
	}
	if slices.ContainsFunc(entries, func(e hookfile.Entry) bool { return e.Disabled }) {
		var keys []string
		for _, s := range host.HookSwitches() {
			key, _, _ := strings.Cut(s.Name, ".")
			keys = append(keys, key)
		}
		c.Notes = append(c.Notes, "These settings switch hooks off ("+english.WordSeries(keys, "or")+"), so they will not run.")
	}
	for _, off := range hookfile.Silenced() {
		if off.Agent == c.Host && !dryRun {
			c.Notes = append(c.Notes, ui.Escape(off.String())+".")
		}
	}
	if note := host.Find(c.Host).Hooks.InstallNote; note != "" {
		c.Notes = append(c.Notes, note)
	}
	return err
}

func (c *hookChange) uninstall(dryRun bool) error {
	c.Action = hooksRemoved
	err := c.apply(dryRun, func(content []byte) ([]byte, error) { return hookfile.Uninstall(c.Host, content) })
	plugin := hookfile.Plugin(c.Host, string(c.Path))
	for _, part := range plugin {
		if err == nil {
			err = c.applyPart(dryRun, part.Path, nil, hooksRemoved)
		}
	}
	if plugin != nil && !dryRun {
		_ = syscall.Rmdir(filepath.Dir(string(c.Path))) // unless the owner keeps something in it
	}
	if err != nil {
		return err
	}
	return c.applyKey(dryRun, hookfile.Disable, hooksRemoved)
}

// apply edits the settings.
func (c *hookChange) apply(dryRun bool, edit func(content []byte) ([]byte, error)) error {
	changed, err := c.editFile(dryRun, string(c.Path), edit)
	if !changed {
		c.Action = hooksUnchanged
	}
	return err
}

// applyPart writes or removes a file of a plugin. That is an action even where the settings were as they should be.
func (c *hookChange) applyPart(dryRun bool, path string, content []byte, action hookAction) error {
	changed, err := c.editFile(dryRun, path, func([]byte) ([]byte, error) { return content, nil })
	if changed && c.Action == hooksUnchanged {
		c.Action = action
	}
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return nil
}

// applyKey switches a plugin on or off in the host's settings. They hold tokens, so a dry run shows none of their lines.
func (c *hookChange) applyKey(dryRun bool, edit func([]byte, string) ([]byte, error), action hookAction) error {
	agent := host.Find(c.Host)
	key := agent.Hooks.PluginKey
	if key == "" {
		return nil
	}
	home, err := hookfile.Home(c.Host)
	if err != nil {
		return err
	}
	path, patch := hookfile.OffPath(agent, home), c.Patch
	changed, err := c.editFile(dryRun, path, func(content []byte) ([]byte, error) { return edit(content, key) })
	c.Patch = patch
	if err != nil {
		c.Path = event.Text(path)
		if action != hooksRemoved {
			snippet, _ := hookfile.Enable(nil, key) // a new file cannot fail
			c.Add = string(snippet)
		}
		return err
	}
	if changed {
		c.Notes = append(c.Notes, "That includes the key "+key+" in "+ui.Escape(path)+".")
	}
	if changed && c.Action == hooksUnchanged {
		c.Action = action
	}
	return nil
}

// editFile changes one file. A dry run makes a patch instead, and fails where the write would.
func (c *hookChange) editFile(dryRun bool, path string, edit func(content []byte) ([]byte, error)) (changed bool, err error) {
	file, err := hookfile.Read(path)
	if err != nil {
		return false, err
	}
	content, err := edit(file.Content)
	switch {
	case err != nil:
		return false, err
	case hookfile.Same(content, file.Content):
		return false, nil
	case !dryRun:
		return true, file.Write(content)
	}
	name, before := ui.Escape(path), string(file.Content)
	patch, _ := udiff.ToUnified(name, name, before, text.Edits(before, string(content)), 0) // they are in order
	c.Patch += event.Text(hookfile.MaskOwners(patch, file.Content, content))
	return true, file.CheckWritable()
}

func (c *hookChange) words(dryRun bool) (text string) {
	path := ui.Escape(c.Path)
	switch {
	case c.Add != "":
		text = "Add this to " + path + " yourself:\n" + c.Add
	case c.Action == hooksFailed:
	case c.Action == hooksUnchanged && c.Command != "":
		text = c.Host + ": the hooks are in " + path + " already.\n"
	case c.Action == hooksUnchanged:
		text = c.Host + ": " + path + " has none of sidecar's hooks.\n"
	case dryRun:
		text = c.Host + ": the hooks would be " + string(c.Action) + " in " + path + ".\n"
	default:
		text = c.Host + ": " + string(c.Action) + " the hooks in " + path + ".\n"
	}
	for _, note := range c.Notes {
		text += "  " + note + "\n"
	}
	return text
}
