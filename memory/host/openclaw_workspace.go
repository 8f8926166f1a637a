package host

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// workspace is one that OpenClaw uses, with the settings of its agent and the defaults for all.
type workspace struct {
	dir           string
	own, defaults gjson.Result
	isNamed       bool // by the settings
}

// allowance returns a limit in characters, as the settings have it.
func (w workspace) allowance(key string, usual int) int {
	most := cmp.Or(w.own.Get(key).Num, w.defaults.Get(key).Num)
	if most < 1 {
		return usual
	}
	return int(min(most, largestLimit))
}

// openClawWorkspaces returns those of a home, given the value of the key agents in its settings.
func openClawWorkspaces(home string, agents gjson.Result) (all []workspace) {
	defaults := agents.Get("defaults")
	general := openClawPath(defaults.Get("workspace").Str)
	type member struct {
		id  string
		own gjson.Result
	}
	var members []member
	for _, own := range agents.Get("list").Array() {
		members = append(members, member{own.Get("id").Str, own})
	}
	for id, own := range agents.Get("entries").ForEach {
		members = append(members, member{id.Str, own})
	}
	if members == nil {
		members = []member{{id: "main"}}
	}
	heir := max(slices.IndexFunc(members, func(m member) bool { return m.own.Get("default").Bool() }), 0)
	for i, m := range members {
		id, named := strings.ToLower(m.id), openClawPath(m.own.Get("workspace").Str)
		add := func(dir string) { all = append(all, workspace{dir, m.own, defaults, named != "" || general != ""}) }
		if named != "" {
			add(named)
			continue
		}
		if i == heir {
			add(cmp.Or(general, path.Join(home, "workspace")))
		}
		// Which of several agents inherits the general workspace has changed between versions, so each may have its own.
		switch {
		case len(members) == 1 || !filepath.IsLocal(id):
		case general != "":
			add(path.Join(general, id))
		default:
			add(path.Join(home, "workspace-"+id))
		}
	}
	return all
}

// openClawPath resolves a path in its settings, where ~ is OPENCLAW_HOME if that is set. It returns "" for a relative one.
func openClawPath(written string) string {
	written = strings.TrimSpace(written)
	if rel, ok := strings.CutPrefix(written, "~/"); ok {
		return homeOf(OpenClaw).inUserHome(rel)
	}
	return Expand(strings.ReplaceAll(written, "${HOME}", Expand("~")))
}

// openClawFolders returns the workspaces that the settings name, and that a home's own allowlist does not reach.
func openClawFolders(home string, setting func(key string) gjson.Result) (folders []Home) {
	for _, w := range openClawWorkspaces(home, setting("agents")) {
		parent, _ := os.Stat(path.Dir(w.dir))
		own, _ := os.Stat(home)
		isUsual := os.SameFile(parent, own) && match(openClawWorkspace, path.Base(w.dir))
		if w.isNamed && !isUsual && w.dir != homeOf("openclaw-workspace").moved() {
			folders = append(folders, Home{openClawMoved, w.dir})
		}
	}
	return folders
}

func openClawUnloaded(j *judge, agent *Agent) {
	used, isMoved := map[string]workspace{}, map[string]bool{}
	settingsRead := false
	for _, home := range j.Homes {
		if home.Kind != OpenClaw {
			continue
		}
		settingsRead = settingsRead || j.Setting(agent, home.Dir, "", "@this").Exists()
		for _, w := range openClawWorkspaces(home.Dir, j.Setting(agent, home.Dir, "", "agents")) {
			used[j.Resolve(w.dir)] = w
			isMoved[home.Dir] = isMoved[home.Dir] || w.isNamed
		}
	}
	for _, folder := range workspacesAmong(j.files, used) {
		w, isUsed := used[j.Resolve(folder.Path)]
		home, rel := folder.Homes.in(OpenClaw, folder.Path)
		if !isUsed {
			w.defaults = j.Setting(agent, home, "", "agents.defaults")
		}
		wasLeft := rel == "workspace" && isMoved[home] || folder.Homes[folder.Path] == openClawMoved && settingsRead
		if isUsed || !wasLeft {
			w.dir = folder.Path
			openClawStartup(j, w)
			continue
		}
		j.findings = append(j.findings, Finding{
			Name: folder.Name, Agent: OpenClaw, Reason: Stranded, By: "openclaw.json", Usage: Usage{FromLine: 1, Loses: Everything},
		})
	}
}

// IsWorkspace reports whether a variable or a setting has made a folder one of OpenClaw's workspaces.
func (homes Homes) IsWorkspace(dir string) bool {
	return homes[dir] == "openclaw-workspace" || homes[dir] == openClawMoved
}

// workspacesAmong returns the workspaces that hold some of the files.
func workspacesAmong(files []File, used map[string]workspace) (folders []File) {
	for _, file := range files {
		dir := path.Dir(file.Path)
		_, rel := file.Homes.in(OpenClaw, dir)
		isWorkspace := match(openClawWorkspace, rel) || file.Homes.IsWorkspace(dir) || used[dir].dir != ""
		if isWorkspace && !slices.ContainsFunc(folders, func(f File) bool { return f.Path == dir }) {
			folders = append(folders, File{Name: path.Dir(file.Name), Path: dir, Homes: file.Homes})
		}
	}
	return folders
}
