package discover

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host"
)

// Switch is a setting that turns something of an agent's off.
type Switch struct {
	Agent   string       `json:"host"`
	Setting string       `json:"setting"`
	Off     host.Feature `json:"off"`
	File    string       `json:"file"` // empty for a variable of this process

	Except []string `json:"except,omitempty"` // the known projects whose own settings turn it on again
}

func (s Switch) String() string {
	text := fmt.Sprintf("%s in %s switches %s's %s off", s.Setting, cmp.Or(s.File, "this shell's environment"), host.Title(s.Agent), s.Off)
	if len(s.Except) > 0 {
		text += ", except in " + strings.Join(s.Except, ", ")
	}
	return text
}

func isSet(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

// VariableSwitches returns the switches in this process's environment.
func VariableSwitches() (found []Switch) {
	for _, agent := range host.All {
		for _, s := range agent.Settings.Switches {
			if s.Variable && isSet(os.Getenv(s.Name)) {
				found = append(found, Switch{Agent: agent.Name, Setting: s.Name, Off: s.Off})
			}
		}
	}
	return found
}

// Inspect returns which agents are installed, and what the user's settings and those of some projects keep from loading.
func Inspect(projects []string) (setup host.Setup, found []Switch) {
	for _, home := range host.Present() {
		setup.Agents = append(setup.Agents, host.AgentOf(home.Kind))
	}
	for _, agent := range host.All {
		if len(agent.Settings.Switches) == 0 && agent.Settings.ExcludesKey == "" {
			continue // its files are not opened for nothing
		}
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
				setup.Excludes = append(setup.Excludes, file.excludes(agent)...)
			}
		}
	}
	setup.Excludes = sortedSet(setup.Excludes)
	return setup, found
}

// Merge adds switches to a list in which each stands once, with all its exceptions.
func Merge(list []Switch, more ...Switch) []Switch {
	for _, s := range more {
		i := slices.IndexFunc(list, func(known Switch) bool { return known.Setting == s.Setting && known.File == s.File })
		if i < 0 {
			list = append(list, s)
			continue
		}
		list[i].Except = sortedSet(slices.Concat(list[i].Except, s.Except))
	}
	return list
}

// switchedOff returns the switches that are off in the last file that sets them.
func switchedOff(agent *host.Agent, files []settings) (found []Switch) {
	for _, s := range agent.Settings.Switches {
		for _, file := range slices.Backward(files) {
			isOff, given := file.read(s)
			if isOff {
				found = append(found, Switch{Agent: agent.Name, Setting: s.Name, Off: s.Off, File: file.path})
			}
			if given {
				break
			}
		}
	}
	for _, file := range files { // their lists add up
		if slices.ContainsFunc(file.get(agent.Hooks.DisabledKey).Array(), namesOurHook(agent)) {
			found = append(found, Switch{Agent: agent.Name, Setting: agent.Hooks.DisabledKey, Off: host.HooksFeature, File: file.path})
		}
	}
	return found
}

// namesOurHook returns a test for an entry in a list of hooks, which names one by its name or its command.
func namesOurHook(agent *host.Agent) func(gjson.Result) bool {
	return func(entry gjson.Result) bool {
		isCommand := strings.Contains(entry.Str+" ", " hook "+agent.Name+" ")
		return entry.Str == "sidecar" || isCommand && (strings.HasPrefix(entry.Str, "test -x ") || strings.Contains(entry.Str, "sidecar"))
	}
}

func (s settings) read(known host.Switch) (isOff, given bool) {
	if known.Variable {
		value := s.get("env." + known.Name)
		return isSet(value.String()), value.Exists()
	}
	value := s.get(known.Name)
	return value.IsBool() && value.Bool() == known.When, value.IsBool()
}
