package discover

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidecar/memory/host"
)

// Gone returns those of Claude Code's slugs that no directory has any more.
// A slug cannot be decoded, so this descends into each folder whose own slug
// begins it. It never enters the reserved folders, and when in doubt says nothing.
func Gone(slugs, reserved []string) (gone []string) {
	s := search{reserved: reserved, listings: map[string][]string{}}
	for _, slug := range slugs {
		if strings.HasPrefix(slug, "-") && len(slug) > 1 && len(slug) <= host.LongestSlug && !s.mayExist("/", slug) {
			gone = append(gone, slug)
		}
	}
	return gone
}

type search struct {
	reserved []string
	listings map[string][]string // by folder: its entries that may be folders
}

// mayExist reports whether something below dir may have a slug that ends in rest.
func (s search) mayExist(dir, rest string) bool {
	if rest == "" || slices.Contains(s.reserved, dir) {
		return true
	}
	names, listed := s.listings[dir]
	if !listed {
		entries, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrPermission) {
			return true
		}
		for _, entry := range entries {
			if entry.IsDir() || entry.Type() == fs.ModeSymlink {
				names = append(names, entry.Name())
			}
		}
		s.listings[dir] = names
	}
	return slices.ContainsFunc(names, func(name string) bool {
		below, ok := strings.CutPrefix(rest, "-"+host.Slug(name))
		return ok && (below == "" || below[0] == '-') && s.mayExist(filepath.Join(dir, name), below)
	})
}
