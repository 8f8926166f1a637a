package discover

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"sidecar/memory"
	"sidecar/memory/conf"
	"sidecar/memory/host"
	"sidecar/memory/plain"
)

// settings is an agent's settings file. It may hold tokens, so it is never kept or shown.
type settings struct {
	path  string
	json  []byte
	saved []byte
}

// get finds nothing for the empty key, which is that of a setting that the agent lacks.
func (s settings) get(key string) gjson.Result {
	if key == "" {
		return gjson.Result{}
	}
	return gjson.GetBytes(s.json, key)
}

// valueIn returns what the last of some files that has a key gives it.
func valueIn(files []settings, key string) gjson.Result {
	for _, file := range slices.Backward(files) {
		if value := file.get(key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// listIn returns the strings that some files give a key, where their lists add up.
func listIn(files []settings, key string) (list []string) {
	for _, file := range files {
		for _, value := range file.get(key).Array() {
			list = append(list, value.Str)
		}
	}
	return list
}

// Settings returns a function for the value of a key, as [host.Access] has it. It reads the files of each home and project once.
func Settings() func(agent *host.Agent, home, project, key string) gjson.Result {
	read := map[[3]string][]settings{}
	return func(agent *host.Agent, home, project, key string) gjson.Result {
		scope := [3]string{agent.Name, home, project}
		files, known := read[scope]
		if !known {
			files = inForceAt(agent, home, project)
			read[scope] = files
		}
		return valueIn(files, key)
	}
}

// userSettings returns those in a home, or with "" in the one that the environment gives the agent.
func userSettings(agent *host.Agent, home string) []settings {
	if agent.Settings.User == "" {
		return nil
	}
	own := host.Dir(agent.Name)
	named := host.Expand(os.Getenv(agent.Settings.Variable))
	if named != "" && (home == "" || sameFolder(home, own)) {
		return readSettings(named)
	}
	if glob, ok := strings.CutPrefix(agent.Settings.User, "~/"); ok {
		return readMatching(host.Expand("~"), glob)
	}
	return readMatching(cmp.Or(home, own), agent.Settings.User)
}

func sameFolder(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return os.SameFile(one, other)
}

func projectSettings(agent *host.Agent, project string) []settings {
	var paths []string
	for _, name := range agent.Settings.Project {
		paths = append(paths, filepath.Join(project, agent.Homes[0].Folder, name))
	}
	for _, name := range agent.Settings.Top {
		paths = append(paths, filepath.Join(project, name))
	}
	files := readSettings(paths...)
	if len(files) > 0 && !trusts(agent, project) {
		return nil
	}
	return files
}

// trusts reports whether an agent heeds the settings in a folder.
func trusts(agent *host.Agent, dir string) bool {
	if agent.Settings.TrustKey == "" {
		return true
	}
	files := userSettings(agent, "")
	project, _ := ProjectAt(dir)
	return slices.ContainsFunc([]string{dir, project}, func(scope string) bool {
		return valueIn(files, fmt.Sprintf(agent.Settings.TrustKey, gjson.Escape(scope))).Str == agent.Settings.TrustValue
	})
}

func adminSettings(agent *host.Agent) []settings {
	admin := agent.Settings.Admin
	return append(readSettings(admin), readMatching(filepath.Dir(admin), agent.Settings.DropIns)...)
}

// inForce returns the settings of an agent that starts in a folder, or with "" in no project. Each overrides those before it.
func inForce(agent *host.Agent, dir string) []settings { return inForceAt(agent, "", dir) }

// inForceAt is [inForce] for one of several homes.
func inForceAt(agent *host.Agent, home, dir string) []settings {
	files := userSettings(agent, home)
	if dir != "" {
		project, _ := ProjectAt(dir)
		for _, scope := range slices.Compact([]string{project, dir}) {
			if filepath.Join(scope, agent.Homes[0].Folder) != host.Dir(agent.Name) {
				files = append(files, projectSettings(agent, scope)...)
			}
		}
	}
	return append(files, adminSettings(agent)...)
}

// readMatching reads the files in a folder that a glob matches, in the order of their names.
func readMatching(dir, glob string) (files []settings) {
	if glob == "" || !filepath.IsAbs(dir) {
		return nil
	}
	names, _ := doublestar.Glob(os.DirFS(dir), glob)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !strings.Contains(name, "/.") { // an editor's copy among drop-ins
			files = append(files, readSettings(filepath.Join(dir, name))...)
		}
	}
	return files
}

// readSettings passes over the files that cannot be read.
func readSettings(paths ...string) (files []settings) {
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		// Dotfile managers link settings, but a link must not lead us to credentials.
		if err != nil || !filepath.IsAbs(path) || filepath.Base(target) != filepath.Base(path) && memory.IsSecret(target, host.MovedHomes()) {
			continue
		}
		if text := plain.ReadSmall(target); text != nil {
			files = append(files, settings{path, conf.JSON(path, text), text})
		}
	}
	return files
}

// excludes returns the globs for instruction files that an agent skips. Those of a project reach no other project.
func (s settings) excludes(agent *host.Agent) (globs []string) {
	dir := filepath.Dir(s.path)
	inProject := filepath.Base(dir) == agent.Homes[0].Folder && dir != host.Dir(agent.Name)
	for _, glob := range s.get(agent.Settings.ExcludesKey).Array() {
		if inProject && strings.HasPrefix(glob.Str, "**") {
			globs = append(globs, memory.Literal(filepath.Dir(dir))+"/"+glob.Str)
		} else if glob.Str != "" {
			globs = append(globs, glob.Str)
		}
	}
	return globs
}
