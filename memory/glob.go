package memory

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are patterns for paths in a root, where ** stands for any number of folders.
type Globs []string

// CleanGlob checks a pattern as a user typed it, and drops a leading ./ or a trailing /.
func CleanGlob(glob string) (string, error) {
	clean := path.Clean(glob)
	switch {
	case glob == "" || !doublestar.ValidatePattern(clean):
		return "", fmt.Errorf("%q is not a valid pattern", glob)
	case path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") || strings.HasPrefix(clean, "~/"):
		return "", fmt.Errorf("the pattern %q must be relative to its root, and stay inside it", glob)
	case clean == ".":
		return "**", nil
	}
	return clean, nil
}

var globQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// Literal returns the pattern that matches just this path.
func Literal(rel string) string { return globQuoter.Replace(rel) }

// Covers reports whether a pattern matches a path, or a folder above it.
func (g Globs) Covers(rel string) bool { return len(g) > 0 && anyAncestor(rel, g.match) }

func (g Globs) match(rel string) bool {
	return slices.ContainsFunc(g, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) })
}

// mayMatchBelow reports whether a pattern names rel as a folder on its way, not counting **.
func (g Globs) mayMatchBelow(rel string) bool {
	depth := strings.Count(rel, "/") + 1
	return slices.ContainsFunc(g, func(glob string) bool {
		parts := strings.Split(glob, "/")
		return len(parts) > depth && !slices.Contains(parts[:depth], "**") && doublestar.MatchUnvalidated(strings.Join(parts[:depth], "/"), rel)
	})
}

// mayMatchAtOrBelow lets a walk pass over folders that cannot hold a match.
func (g Globs) mayMatchAtOrBelow(rel string) bool {
	depth := strings.Count(rel, "/") + 1
	return slices.ContainsFunc(g, func(glob string) bool {
		parts := strings.Split(glob, "/")
		if i := slices.Index(parts, "**"); i >= 0 && i < depth {
			parts = parts[:i+1]
		}
		return doublestar.MatchUnvalidated(strings.Join(parts[:min(depth, len(parts))], "/"), rel)
	})
}
