package discover

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host"
	"sidecar/memory/plain"
)

// Extension is something that an agent's settings have it run: a hook, or an MCP server.
// It has no part of the command, which may hold a token.
type Extension struct {
	Path   string
	Line   int
	IsHook bool
	Name   string // a hook's event, or a server's name
	Digest [sha256.Size]byte
}

// ExtensionsOfHome returns those in the user's settings of the agent whose own home this is.
func ExtensionsOfHome(home host.Home) []Extension {
	agent := host.Find(home.Kind)
	files := userSettings(agent, home.Dir)
	others := []string{home.ProjectLists().File}
	for _, name := range []string{agent.Hooks.File, agent.Servers.User} {
		if name != "" {
			others = append(others, filepath.Join(home.Dir, name))
		}
	}
	return extensionsIn(append(files, readSettings(others...)...))
}

// ExtensionsOfProject returns those in a project's own settings, for some agents.
func ExtensionsOfProject(dir string, agents []*host.Agent) []Extension {
	var paths []string
	for _, agent := range agents {
		for _, name := range slices.Concat(agent.Settings.Project, agent.Hooks.Project) {
			paths = append(paths, filepath.Join(dir, agent.Homes[0].Folder, name))
		}
		for _, name := range slices.Concat(agent.Settings.Top, agent.Servers.Top) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	// Few of them are there, and one call for each tells that.
	paths = slices.DeleteFunc(sortedSet(paths), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	return extensionsIn(readSettings(paths...))
}

func extensionsIn(files []settings) (found []Extension) {
	seen := map[[sha256.Size]byte]bool{}
	for _, file := range files {
		reader := extensionReader{settings: file, seen: seen}
		for event, hooks := range file.get("hooks").ForEach {
			reader.hooks(event.Str, hooks, deepestHook)
		}
		for _, key := range []string{"mcpServers", "mcp_servers", "mcp", "mcp.servers"} {
			reader.servers("", file.get(key))
		}
		for project, settings := range file.get(host.ProjectsKey).ForEach {
			reader.servers(project.Str, settings.Get("mcpServers"))
		}
		found = append(found, reader.found...)
	}
	return found
}

const (
	deepestHook = 6   // levels of lists and objects below its event
	mostLocated = 100 // extensions in one file whose lines are looked for
)

type extensionReader struct {
	settings
	seen  map[[sha256.Size]byte]bool
	found []Extension
}

// launch returns the values that say what an entry runs, and is empty if it runs nothing.
func launch(entry gjson.Result) (values []string) {
	for _, key := range []string{"command", "url", "httpUrl", "serverUrl", "prompt", "args"} {
		for _, value := range entry.Get(key).Array() {
			if value.Type == gjson.String {
				values = append(values, value.Str)
			}
		}
	}
	return values
}

func (r *extensionReader) hooks(event string, value gjson.Result, depth int) {
	if depth == 0 || value.Type != gjson.JSON {
		return
	}
	if runs := launch(value); runs != nil && (len(runs) > 1 || !isOwnHook(runs[0])) {
		r.add(Extension{IsHook: true, Name: event}, runs[0], runs)
	}
	for _, member := range value.ForEach {
		r.hooks(event, member, depth-1)
	}
}

func isOwnHook(command string) bool {
	line := host.ParseHookLine(command)
	self, _ := os.Executable()
	return line.RunsOnly("sidecar") || line.RunsOnly(filepath.Base(self))
}

func (r *extensionReader) servers(project string, servers gjson.Result) {
	for name, server := range servers.ForEach {
		if runs := launch(server); runs != nil {
			r.add(Extension{Name: name.Str}, name.Str, append(runs, project))
		}
	}
}

// add notes an extension, in the first line that has some text.
func (r *extensionReader) add(e Extension, text string, values []string) {
	e.Path, e.Line = r.path, 1
	e.Digest = sha256.Sum256([]byte(strings.Join(append(values, e.Name, e.Path), "\x00")))
	if r.seen[e.Digest] {
		return
	}
	r.seen[e.Digest] = true
	if len(r.found) < mostLocated {
		e.Line = r.lineOf(text)
	}
	r.found = append(r.found, e)
}

// lineOf looks for a string's longest part that no format would escape.
func (s settings) lineOf(text string) int {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"'\<>&`, r) })
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	at := bytes.Index(s.saved, []byte(`"`+longest+`"`))
	if at < 0 {
		at = max(bytes.Index(s.saved, []byte(longest)), 0)
	}
	return 1 + bytes.Count(plain.Text(s.saved[:at]), []byte("\n"))
}
