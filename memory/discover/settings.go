package discover

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"sidecar/memory"
	"sidecar/memory/host"
)

// settings is an agent's settings file. It may hold tokens, so it is never kept or shown.
type settings struct {
	path string
	json []byte
}

func (s settings) get(key string) gjson.Result { return gjson.GetBytes(s.json, key) }

var adminSettings = map[string]string{host.Claude: "/etc/claude-code/managed-settings.json", host.Gemini: "/etc/gemini-cli/settings.json"}

func userSettings(agent string) []settings {
	return readSettings(filepath.Join(host.Dir(agent), "settings.json"), adminSettings[agent])
}

func projectSettings(agent, project string) []settings {
	dir := filepath.Join(project, "."+agent)
	return readSettings(filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json"))
}

func readSettings(paths ...string) (files []settings) {
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		// Dotfile managers link settings, but a link must not lead us to credentials.
		if err != nil || !filepath.IsAbs(path) || filepath.Base(target) != filepath.Base(path) && memory.IsSecret(target, host.MovedHomes()) {
			continue
		}
		if text := readSmall(target); text != nil {
			files = append(files, settings{path, pretty.Spec(bytes.TrimPrefix(text, []byte("\ufeff")))})
		}
	}
	return files
}

// readSmall returns a regular file of a modest size, or nil.
func readSmall(path string) []byte {
	const longest = 4 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return nil
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, longest))
	return text
}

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
}

func (s Switch) String() string {
	return fmt.Sprintf("%s in %s switches %s's %s off", s.Setting, cmp.Or(s.File, "this shell's environment"), host.Title(s.Agent), s.Off)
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
		files := userSettings(agent)
		for _, project := range projects {
			if filepath.Join(project, "."+agent) != host.Dir(agent) {
				files = append(files, projectSettings(agent, project)...)
			}
		}
		for _, file := range files {
			found = append(found, file.switches(agent)...)
			setup.Excludes = append(setup.Excludes, file.excludes()...)
		}
	}
	return setup, found
}

func (s settings) switches(agent string) (found []Switch) {
	for _, known := range switches {
		isOff := s.get(known.Setting).Type == known.offWhen
		if known.offWhen == gjson.Null {
			isOff = isSet(s.get("env." + known.Setting).String())
		}
		if known.File = s.path; known.Agent == agent && isOff {
			found = append(found, known.Switch)
		}
	}
	return found
}

// excludes returns the globs of claudeMdExcludes. Those of a project reach no other project.
func (s settings) excludes() (globs []string) {
	dir := filepath.Dir(s.path)
	for _, glob := range s.get("claudeMdExcludes").Array() {
		if glob := glob.Str; strings.HasPrefix(glob, "**") && filepath.Base(dir) == ".claude" && dir != host.Dir(host.Claude) {
			globs = append(globs, memory.Literal(filepath.Dir(dir))+"/"+glob)
		} else if glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}
