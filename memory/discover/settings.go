package discover

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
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

// inForce returns the settings of an agent that starts in a folder, or with "" in no project. Each overrides those before it.
func inForce(agent, dir string) []settings {
	files := readSettings(filepath.Join(host.Dir(agent), "settings.json"))
	if dir != "" {
		project, _ := ProjectAt(dir)
		for _, scope := range slices.Compact([]string{project, dir}) {
			if filepath.Join(scope, "."+agent) != host.Dir(agent) {
				files = append(files, projectSettings(agent, scope)...)
			}
		}
	}
	return append(files, readSettings(adminSettings[agent])...)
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
