package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidecar/memory/account"
)

// Home is a folder of some kind, at an absolute path.
type Home struct{ Kind, Dir string }

// ProjectLists returns those of a home, by their absolute paths.
func (h Home) ProjectLists() (lists ProjectLists) {
	own := Find(h.Kind).Projects
	if own.besideHome && homeOf(h.Kind).moved() == "" {
		own.File = "../" + own.File
	}
	if own.Slugs != "" {
		lists.Slugs = filepath.Join(h.Dir, own.Slugs)
	}
	if own.File != "" {
		lists.File = filepath.Join(h.Dir, own.File)
	}
	return lists
}

// Expand makes a path from a variable or a setting absolute, or returns "".
func Expand(path string) string {
	if home := account.Home(); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Clean(path)
}

// moved passes over a variable that is about root's own agent, in a process that serves another user.
func (h *Layout) moved() string {
	value := os.Getenv(h.Variable)
	if h.Relative && value != "" && !filepath.IsAbs(value) {
		value = filepath.Join(startingFolder(), value)
	}
	if dir := Expand(value); dir != "" && !account.Foreign(dir) {
		return filepath.Join(dir, h.Below)
	}
	return ""
}

// startingFolder is the working directory, but for a hook: its agent may have changed directory, and says where it began.
func startingFolder() string {
	dir, _ := os.Getwd()
	return cmp.Or(Expand(os.Getenv("CLAUDE_PROJECT_DIR")), dir, "/")
}

// Variables returns the names of those that move a home.
func Variables() (names []string) {
	for _, h := range indexed().homes {
		names = append(names, h.Variable, h.UserHome, Find(h.agent).Settings.Variable)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// Dir returns where the environment puts the home of an agent, whether or not it exists.
func Dir(agent string) string {
	own := &Find(agent).Homes[0]
	if dir := own.moved(); dir != "" {
		return dir
	}
	return own.inUserHome(own.Usual[0])
}

// inUserHome returns a path in the folder that the agent takes for the user's home, or "".
func (h *Layout) inUserHome(rel string) string {
	if dir := Expand(os.Getenv(h.UserHome)); dir != "" && !account.Foreign(dir) {
		return filepath.Join(dir, rel)
	}
	return Expand("~/" + rel)
}

// Present returns the homes that exist where the environment puts them.
func Present() (homes []Home) {
	for _, h := range indexed().homes {
		dirs := []string{h.moved()}
		if dirs[0] == "" {
			dirs = h.usualDirs()
		}
		for _, dir := range dirs {
			if h.isAt(dir) {
				homes = append(homes, Home{h.Kind, dir})
			}
		}
	}
	return homes
}

func (h *Layout) isAt(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	_, err = os.Stat(filepath.Join(dir, h.Sign))
	return h.Sign == "" || err == nil
}

func (h *Layout) usualDirs() (dirs []string) {
	for _, usual := range h.Usual {
		switch prefix, isGlob := strings.CutSuffix(usual, "*"); {
		case filepath.IsAbs(usual):
			dirs = append(dirs, usual)
		case !isGlob:
			dirs = append(dirs, h.inUserHome(usual))
		default:
			entries, _ := os.ReadDir(h.inUserHome(""))
			for _, entry := range entries {
				if strings.HasPrefix(entry.Name(), prefix) {
					dirs = append(dirs, h.inUserHome(entry.Name()))
				}
			}
		}
	}
	return dirs
}

// Homes maps each home that has been moved to its kind.
// A home under its usual name is recognised wherever it is, and needs no entry.
type Homes map[string]string

// MovedHomes reads the agents' variables.
func MovedHomes() Homes {
	homes := Homes{}
	for _, h := range indexed().homes {
		if dir := h.moved(); dir != "" {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				dir = resolved
			}
			homes[dir] = h.Kind
		}
	}
	return homes
}
