package host

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Named returns the kind of home that a folder of this name is, or "".
func Named(folder string) string {
	in := indexed()
	if h := in.byFolder[folder]; h != nil {
		return h.Kind
	}
	for _, h := range in.openEnded {
		if strings.HasPrefix(folder, strings.TrimSuffix(h.Folder, "*")) {
			return h.Kind
		}
	}
	return ""
}

// appFolders are the XDG folders, in which a program's own folder has no dot.
var appFolders = []string{".config/", ".local/share/", ".local/state/", ".cache/"}

// homeAt returns the kind of home that a path starts with, or "", and the rest of the path.
func homeAt(path string) (kind, rel string) {
	for _, folder := range appFolders {
		inside, ok := strings.CutPrefix(path, folder)
		app, rel, _ := strings.Cut(inside, "/")
		if ok && indexed().byApp[app] != nil {
			return indexed().byApp[app].Kind, rel
		}
	}
	folder, rel, _ := strings.Cut(path, "/")
	return Named(folder), rel
}

// anyHome reports whether test holds for some home above an absolute path.
func (homes Homes) anyHome(path string, test func(h *home, rel string) bool) bool {
	for dir, kind := range homes {
		if rel, ok := strings.CutPrefix(path, dir+"/"); ok && test(homeOf(kind), rel) {
			return true
		}
	}
	for rest := path; ; {
		hidden := strings.Index(rest, "/.")
		if hidden < 0 {
			return false
		}
		rest = rest[hidden+1:]
		kind, rel := homeAt(rest)
		if rel != "" && kind != "" && test(homeOf(kind), rel) {
			return true
		}
	}
}

// above yields the homes above an absolute path, each with the rest of the path.
func (homes Homes) above(path string) iter.Seq2[*home, string] {
	return func(yield func(*home, string) bool) {
		homes.anyHome(path, func(h *home, rel string) bool { return !yield(h, rel) })
	}
}

// homeDir returns the home that leaves some rest of a path.
func homeDir(path, rel string) string { return strings.TrimSuffix(path, "/"+rel) }

func match(glob, path string) bool { return doublestar.MatchUnvalidated(glob, path) }

func anyMatch(globs []string, rel string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return match(glob, rel) })
}

// IsSecret reports whether an agent keeps secrets at exactly this absolute path.
// What lies below a secret folder is for the caller to leave alone.
func (homes Homes) IsSecret(path string) bool {
	// A workspace may be moved to anywhere in the home whose every other entry is secret.
	_, isHome := homes[path]
	return !isHome && homes.anyHome(path, func(h *home, rel string) bool { return anyMatch(h.Secrets, rel) && !anyMatch(h.Spared, rel) })
}

// MayBeSecret reports whether an absolute path lies in a home that is dir, or is below it, and
// that holds more than memory. No list of such a home's secrets stays complete.
func (homes Homes) MayBeSecret(path, dir string) bool {
	return homes.anyHome(path, func(h *home, rel string) bool {
		return !h.OnlyMemory && len(path)-len(rel) >= len(dir) && !anyMatch(h.Readable, rel)
	})
}

// IsVolatile reports whether an agent rewrites or prunes the file at an absolute path by design.
func (homes Homes) IsVolatile(path string) bool {
	return slices.Contains(volatile, filepath.Base(path)) ||
		homes.anyHome(path, func(h *home, rel string) bool { return anyMatch(h.Volatile, rel) })
}

// IsRule reports whether an absolute path is, or lies in, an agent's rules folder.
func (homes Homes) IsRule(path string) bool {
	if len(homes) == 0 && !strings.Contains(path, "/.") { // as with most files, and a start asks about each
		return liesIn(path, otherRules)
	}
	return liesIn(path, dottedRules) || liesIn(path, otherRules) || homes.rulesOf(path) != ""
}

// liesIn reports whether a path is, or lies in, one of some folders that are given as /NAME/.
func liesIn(path string, folders []string) bool {
	for _, folder := range folders {
		if strings.Contains(path, folder) || strings.HasSuffix(path, folder[:len(folder)-1]) {
			return true
		}
	}
	return false
}

// rulesOf returns the agent in whose home's rules folder a path lies, or "".
func (homes Homes) rulesOf(path string) string {
	for h, rel := range homes.above(path) {
		if folder, _, _ := strings.Cut(rel, "/"); slices.Contains(h.Rules, folder) || anyMatch(h.Rules, rel) {
			return h.agent
		}
	}
	return ""
}

// isInstruction reports whether an absolute path is one of an agent's instruction files, or of the rules that it treats as such.
func (a *Agent) isInstruction(homes Homes, path string) bool {
	base := filepath.Base(path)
	if slices.Contains(a.Instructions, base) || slices.Contains(a.AtTop, base) {
		return true
	}
	return homes.rulesOf(path) == a.Name && !homes.anyHome(path, func(h *home, rel string) bool { return anyMatch(h.Verbatim, rel) })
}

// MayHoldRules reports whether a folder at an absolute path would be on the way to a home's rules.
func (homes Homes) MayHoldRules(dir string) bool {
	return homes.anyHome(dir+"/*", func(h *home, rel string) bool {
		depth := strings.Count(rel, "/")
		return slices.ContainsFunc(h.Rules, func(glob string) bool {
			parts := strings.Split(glob, "/")
			return len(parts) > depth && match(strings.Join(append(parts[:depth], "*"), "/"), rel)
		})
	})
}

// IsKept reports whether an absolute path is on the allowlist of an agent's home.
func (homes Homes) IsKept(path string) bool {
	return homes.anyHome(path, func(h *home, rel string) bool { return anyMatch(h.Keeps, rel) })
}

// IsOnUse reports whether an absolute path lies among a home's subagents, commands and the like.
func (homes Homes) IsOnUse(path string) bool {
	return homes.anyHome(path, func(h *home, rel string) bool {
		folder, _, _ := strings.Cut(rel, "/")
		return slices.Contains(h.OnUse, folder)
	})
}

// in returns the home of some kind that an absolute path lies in, or "", and the rest of the path.
func (homes Homes) in(kind, path string) (dir, rel string) {
	for h, rel := range homes.above(path) {
		if h.Kind == kind {
			return homeDir(path, rel), rel
		}
	}
	return "", ""
}

// IsGlobal reports whether an absolute path lies directly in an agent's home, from where it is loaded whatever the project.
func (homes Homes) IsGlobal(path string) bool {
	return homes.anyHome(path, func(_ *home, rel string) bool { return !strings.Contains(rel, "/") })
}

// MemoryOf returns the folder of the memory that an absolute path belongs to, or "" if it is in none of a home's several.
func (homes Homes) MemoryOf(path string) string {
	for h, rel := range homes.above(path) {
		for dir := filepath.Dir(rel); dir != "."; dir = filepath.Dir(dir) {
			if anyMatch(h.Memories, dir) {
				return homeDir(path, rel) + "/" + dir
			}
		}
	}
	return ""
}
