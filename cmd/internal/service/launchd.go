package service

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"howett.net/plist"

	"sidecar/cmd/internal/exit"
)

const (
	label     = "sidecar"
	agentMark = xml.Header + "<!-- Written by sidecar service install. -->\n"
)

// launchd runs a user's own agent on macOS.
type launchd struct{}

// agent is a job, as launchd.plist(5) has it.
type agent struct {
	Label                string
	ProgramArguments     []string
	EnvironmentVariables map[string]string `plist:",omitempty"`
	RunAtLoad            bool
	KeepAlive            struct{ PathState map[string]bool } // for as long as the program is there
	StandardErrorPath    string
}

func (launchd) program() string { return "launchctl" }
func (launchd) mark() string    { return agentMark }

func (launchd) path() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, "Library/LaunchAgents", label+".plist"), err
}

func (launchd) text(u Unit) (string, error) {
	if u.System {
		return "", exit.Usagef("--system needs Linux and systemd")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	a := agent{
		Label: label, ProgramArguments: slices.Concat([]string{u.Program, "run"}, u.RunFlags, u.Flags), RunAtLoad: true,
		EnvironmentVariables: map[string]string{}, StandardErrorPath: filepath.Join(home, "Library/Logs/sidecar.log"),
	}
	a.KeepAlive.PathState = map[string]bool{u.Program: true}
	for _, variable := range u.Environment {
		name, value, _ := strings.Cut(variable, "=")
		a.EnvironmentVariables[name] = value
	}
	text, err := plist.MarshalIndent(a, plist.XMLFormat, "\t")
	return agentMark + strings.TrimPrefix(string(text), xml.Header) + "\n", err
}

func (launchd) settings(text string) Settings {
	var a agent
	_, _ = plist.Unmarshal([]byte(text), &a) // one that was spoilt has none
	s := Settings{Flags: map[string]string{}, Environment: a.EnvironmentVariables}
	for i, word := range a.ProgramArguments {
		if strings.HasPrefix(word, "--") && i+1 < len(a.ProgramArguments) {
			s.Flags[word] = a.ProgramArguments[i+1]
		}
	}
	return s
}

// A job that is not loaded cannot be booted out, but can be unloaded.
func (launchd) starting(path string, isFirst bool) [][]string {
	start := []string{"launchctl", "bootstrap", fmt.Sprint("gui/", os.Getuid()), path}
	if isFirst {
		return [][]string{start}
	}
	return [][]string{{"launchctl", "unload", path}, start}
}

func (launchd) stopping(path string) [][]string { return [][]string{{"launchctl", "unload", path}} }
