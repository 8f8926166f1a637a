package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sidecar/chain/event"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/restore"
)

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

func chooseHosts(named []string) (changes []*hookChange, err error) {
	hosts := named
	if len(named) == 0 {
		hosts = hookfile.Hosts
	}
	var absent []string
	for i, host := range hosts {
		path, err := hookfile.Path(host)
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
