package discover

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host"
)

// What a [Switch] can turn off.
const (
	Memory       = "memory"
	Instructions = "instructions"
	Hooks        = "hooks"
)

// Switch is a setting that turns something of an agent's off.
type Switch struct {
	Agent   string `json:"host"`
	Setting string `json:"setting"`
	Off     string `json:"off"`
	File    string `json:"file"` // empty for a variable of this process

	Except []string `json:"except,omitempty"` // the known projects whose own settings turn it on again
}

func (s Switch) String() string {
	text := fmt.Sprintf("%s in %s switches %s's %s off", s.Setting, cmp.Or(s.File, "this shell's environment"), host.Title(s.Agent), s.Off)
	if len(s.Except) > 0 {
		text += ", except in " + strings.Join(s.Except, ", ")
	}
	return text
}

var switches = []struct {
	Switch
	offWhen gjson.Type // for a key; a variable is off when it is set
}{
	{Switch{Agent: host.Claude, Setting: "autoMemoryEnabled", Off: Memory}, gjson.False},
	{Switch{Agent: host.Claude, Setting: "disableAllHooks", Off: Hooks}, gjson.True},
	{Switch{Agent: host.Claude, Setting: "CLAUDE_CODE_DISABLE_AUTO_MEMORY", Off: Memory}, gjson.Null},
	{Switch{Agent: host.Claude, Setting: "CLAUDE_CODE_DISABLE_CLAUDE_MDS", Off: Instructions}, gjson.Null},
	{Switch{Agent: host.Gemini, Setting: "hooksConfig.enabled", Off: Hooks}, gjson.False},
}

func isSet(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

// VariableSwitches returns the switches in this process's environment.
func VariableSwitches() (found []Switch) {
	for _, s := range switches {
		if s.offWhen == gjson.Null && isSet(os.Getenv(s.Setting)) {
			found = append(found, s.Switch)
		}
	}
	return found
}

// Inspect returns which agents are installed, and what the user's settings and those of some projects keep from loading.
func Inspect(projects []string) (setup host.Setup, found []Switch) {
	for _, home := range host.Present() {
		setup.Agents = append(setup.Agents, host.AgentOf(home.Kind))
	}
	for _, agent := range []string{host.Claude, host.Gemini} {
		general := switchedOff(agent, inForce(agent, ""))
		found = Merge(found, general...)
		for _, project := range append([]string{""}, projects...) {
			files := inForce(agent, project)
			here := switchedOff(agent, files)
			found = Merge(found, here...)
			for _, s := range general {
				if !slices.ContainsFunc(here, func(off Switch) bool { return off.Setting == s.Setting }) {
					s.Except = []string{project}
					found = Merge(found, s)
				}
			}
			for _, file := range files {
				setup.Excludes = append(setup.Excludes, file.excludes()...)
			}
		}
	}
	slices.Sort(setup.Excludes)
	setup.Excludes = slices.Compact(setup.Excludes)
	return setup, found
}

// Merge adds switches to a list in which each stands once, with all its exceptions.
func Merge(list []Switch, more ...Switch) []Switch {
	for _, s := range more {
		if i := slices.IndexFunc(list, func(known Switch) bool { return known.Setting == s.Setting && known.File == s.File }); i < 0 {
			list = append(list, s)
		} else {
			list[i].Except = slices.Compact(slices.Sorted(slices.Values(slices.Concat(list[i].Except, s.Except))))
		}
	}
	return list
}

// switchedOff returns the switches that are off in the last file that sets them.
func switchedOff(agent string, files []settings) (found []Switch) {
	for _, known := range switches {
		isOff := false
		for _, file := range files {
			if value := file.get(known.Setting); known.offWhen != gjson.Null && value.IsBool() {
				isOff, known.File = value.Type == known.offWhen, file.path
			} else if value := file.get("env." + known.Setting); known.offWhen == gjson.Null && value.Exists() {
				isOff, known.File = isSet(value.String()), file.path
			}
		}
		if known.Agent == agent && isOff {
			found = append(found, known.Switch)
		}
	}
	return found
}

// SwitchMemoryOff reports whether one of some switches turns Claude Code's memory off.
func SwitchMemoryOff(list []Switch) bool {
	return slices.ContainsFunc(list, func(s Switch) bool { return s.Off == Memory })
}

// AutoMemory is what its settings make of Claude Code's own memory.
type AutoMemory struct {
	Off     bool
	MovedTo string // by autoMemoryDirectory, with links resolved
}

// AutoMemoryIn returns the memory of a Claude Code that starts in a folder, or with "" in no project.
func AutoMemoryIn(dir string) AutoMemory {
	files := inForce(host.Claude, dir)
	m := AutoMemory{Off: SwitchMemoryOff(switchedOff(host.Claude, files))}
	for _, file := range files {
		m.MovedTo = cmp.Or(host.Expand(file.get("autoMemoryDirectory").Str), m.MovedTo)
	}
	if resolved, err := filepath.EvalSymlinks(m.MovedTo); err == nil && m.MovedTo != "" {
		m.MovedTo = resolved
	}
	return m
}

// IsIn reports whether the memory has been moved to a folder.
func (m AutoMemory) IsIn(dir string) bool {
	resolved, _ := filepath.EvalSymlinks(dir)
	return m.MovedTo == cmp.Or(resolved, dir)
}
