package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinksAreDescribedAndNeverFollowed(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		for depth, parent := range []string{"", "a", "a/b"} {
			up := strings.Repeat("../", depth)
			for i, target := range []string{
				f.outside, f.outside + "/note.md", up + "../outside", up + "a/b", up + "a/b/note.md", ".", "dangling",
			} {
				link := path.Join(parent, fmt.Sprint("link", i))
				require.NoError(t, os.Symlink(target, f.path(link)))

				info, err := f.Stat(link)
				require.NoError(t, err)
				assert.Equal(t, Symlink, info.Kind)
				text, err := f.ReadLink(link)
				require.NoError(t, err)
				assert.Equal(t, target, text)

				_, err = f.Read(link, maxSize)
				require.ErrorIs(t, err, ErrNotRegular, target)
				_, err = f.OpenDir(link)
				require.ErrorIs(t, err, ErrLink, target)
				_, err = Open(f.path(link))
				require.ErrorIs(t, err, ErrLink, target)
				f.requireRefused(t, link+"/note.md", ErrLink)
			}
		}
	})
}

func TestPathsThatLeaveTheRootAreRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		for _, rel := range []string{
			"..", "../outside/note.md", "a/../../outside/note.md", "../root/a/b/note.md", f.outside + "/note.md", f.path("a/b/note.md"),
		} {
			f.requireRefused(t, rel, ErrEscape)
		}
		dir, err := f.OpenDir("")
		require.NoError(t, err)
		defer dir.Close()
		for _, name := range []string{"..", "../outside", f.outside} {
			_, err := dir.Stat(name)
			require.ErrorIs(t, err, ErrEscape, name)
		}
	})
}

func TestAbsenceIsToldFromRefusal(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		f.requireRefused(t, "a/missing", fs.ErrNotExist)
		f.requireRefused(t, "missing/note.md", fs.ErrNotExist)
		f.requireRefused(t, "a/b/note.md/x", ErrLink)
	})
}

func TestRootStaysWithItsDirectoryWhenItsPathBecomesALink(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, os.Rename(f.dir, f.dir+".old"))
		require.NoError(t, os.Symlink(f.outside, f.dir))
		f.requireRefused(t, "note.md", fs.ErrNotExist)
	})
}

func TestNamesListsALargeFolderInOrder(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		var want []string
		for i := range 100 { // several buffers' worth
			want = append(want, fmt.Sprintf("%0200d", i))
			writeFile(t, filepath.Join(f.path("many"), want[i]), "")
		}
		dir, err := f.OpenDir("many")
		require.NoError(t, err)
		defer dir.Close()
		names, err := dir.Names()
		require.NoError(t, err)
		assert.Equal(t, want, names)
	})
}
