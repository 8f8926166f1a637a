package watch

import (
	"maps"
	"slices"
	"strings"
)

// nameSet is a set of files and folders.
type nameSet map[string]bool

func setOf(names ...string) nameSet {
	set := make(nameSet, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (set nameSet) sorted() []string { return slices.Sorted(maps.Keys(set)) }

// covers reports whether name, or a folder above it, is in the set.
func (set nameSet) covers(name string) bool {
	for ; name != ""; name = parentOf(name) {
		if set[name] {
			return true
		}
	}
	return false
}

func parentOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }
