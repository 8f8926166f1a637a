package confine

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLocateResolvesAsFarAsThePathExists(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, os.Symlink("a/b", f.path("link")))
		for _, tt := range []struct{ given, path, existing string }{
			{"a", "a", "a"},
			{"link", "a/b", "a/b"},
			{"link/not/yet", "a/b/not/yet", "a/b"},
			{"link/note.md", "a/b/note.md", "a/b"},
			{"link/note.md/x", "a/b/note.md/x", "a/b"},
		} {
			got, err := Locate(f.path(tt.given))
			require.NoError(t, err)
			existing, err := f.Stat(tt.existing)
			require.NoError(t, err)
			assert.Equal(t, Location{f.path(tt.path), f.path(tt.existing), got.Disk, existing.ID, existing.Owner}, got)
			assert.Equal(t, tt.path == tt.existing, got.IsDir())
		}
		require.NoError(t, os.Symlink("loop", f.path("loop")))
		_, err := Locate(f.path("loop"))
		require.Error(t, err)
	})
}
