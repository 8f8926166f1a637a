package hook

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sidecar/cmd/internal/hookfile"
	"sidecar/memory/host"
	"sidecar/memory/shell"
)

const hooksOff = "would switch all hooks off, or sidecar's"

// guardHooks lets an agent change any agent's settings, so long as sidecar's hooks stay as they are.
func (t *turn) guardHooks() (objections []objection) {
	for _, file := range t.hookFiles() {
		objections = append(objections, t.guardHookFile(file)...)
	}
	for _, agent := range host.All {
		if agent.Hooks.OffFile != "" {
			objections = append(objections, t.guardOffFile(agent)...)
		}
		if agent.Hooks.Plugin != nil {
			objections = append(objections, t.guardPlugin(agent)...)
		}
	}
	return objections
}

// hookFiles returns the settings that may hold hooks: the user's, and then the project's.
func (t *turn) hookFiles() (files []string) {
	for _, name := range host.Hooked() {
		if path, err := hookfile.Path(name); err == nil {
			files = append(files, path)
		}
	}
	if t.project == "" {
		return files
	}
	for _, agent := range host.All {
		for _, name := range agent.Hooks.Project {
			files = append(files, filepath.Join(t.project, agent.Homes[0].Folder, name))
		}
	}
	return files
}

func (t *turn) guardHookFile(file string) (objections []objection) {
	target := t.disk.resolve(file)
	for _, path := range slices.Compact([]string{target, t.disk.entry(file)}) {
		if !slices.ContainsFunc(t.writes, func(w write) bool { return w.touches(path) }) {
			continue
		}
		before := t.present(target).content
		after, appended, known := t.outcome(path)
		switch {
		case hookfile.Installed(before) && (!known || appended || !slices.Equal(hookfile.Entries(before), hookfile.Entries(after))):
			objections = append(objections, denial(path, "holds sidecar's hooks, and only an edit that plainly leaves them as they are is let through"))
		case !hookfile.SwitchedOff(before) && (hookfile.SwitchedOff(after) || t.lineSwitchesHooksOff()):
			objections = append(objections, denial(path, hooksOff))
		}
	}
	return objections
}

// lineSwitchesHooksOff sees only a switch at the top of the settings, whose key and value stand together in the line.
// It also sees a list of disabled hooks in a line that names sidecar's.
func (t *turn) lineSwitchesHooksOff() bool {
	for _, agent := range host.All {
		key := agent.Hooks.DisabledKey
		list := key[strings.LastIndexByte(key, '.')+1:]
		if list != "" && says(t.call.Command, list) && says(t.call.Command, "hook"+agent.Name) {
			return true
		}
	}
	return slices.ContainsFunc(host.HookSwitches(), func(s host.Switch) bool {
		return !strings.Contains(s.Name, ".") && t.lineSays(fmt.Sprintf("%q:%t", s.Name, s.When))
	})
}

// guardPlugin keeps writes from the folder of an installed plugin, all of which is sidecar's.
func (t *turn) guardPlugin(agent *host.Agent) (objections []objection) {
	file, err := hookfile.Path(agent.Name)
	if err != nil {
		return nil
	}
	folder := filepath.Dir(file)
	for _, path := range slices.Compact([]string{t.disk.resolve(folder), t.disk.entry(folder)}) {
		if slices.ContainsFunc(t.writes, func(w write) bool { return t.disturbs(w, path) }) && t.disk.exists(t.disk.resolve(file)) {
			objections = append(objections, denial(path, "holds sidecar's hooks, which only the owner changes"))
		}
	}
	return objections
}

// offCommands objects to an agent's own commands that would take sidecar's hooks out or switch them off.
func offCommands(line shell.Line) (objections []objection) {
	for _, c := range line.Commands {
		for _, agent := range host.All {
			if len(c.Words) == 0 || c.Program() != agent.Name {
				continue
			}
			words := slices.DeleteFunc(slices.Clone(c.Words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
			text := " " + strings.Join(words, " ") + " "
			for _, command := range agent.Hooks.OffCommands {
				if strings.Contains(text, " "+command+" ") {
					subject := agent.Name + " " + command
					objections = append(objections, objection{deny, fmt.Sprintf("sidecar: %s %s. %s", subject, hooksOff, propose), subject})
				}
			}
		}
	}
	return objections
}

// guardOffFile judges an edit by the few keys that matter, and any other write by what it is seen to add.
func (t *turn) guardOffFile(agent *host.Agent) (objections []objection) {
	inHome := t.disk.resolve(hookfile.OffPath(agent, host.Dir(agent.Name)))
	inTwin := filepath.Join("/", agent.Homes[0].Folder, agent.Hooks.OffFile)
	for _, w := range t.writes {
		if w.Path != inHome && !strings.HasSuffix(w.link, inTwin) {
			continue
		}
		text := strings.NewReplacer(`"`, "", "'", "").Replace(t.newText(w))
		saysOff := slices.ContainsFunc(agent.Hooks.OffText, func(off string) bool { return says(text, off) })
		if saysOff || w.Path == inHome && t.silences(agent, inHome) {
			objections = append(objections, denial(w.Path, hooksOff))
		}
	}
	return objections
}

func (t *turn) silences(agent *host.Agent, path string) bool {
	after, _, known := t.outcome(path)
	return known && hookfile.SilencedBy(agent, after) && !hookfile.SilencedBy(agent, t.present(path).content)
}
