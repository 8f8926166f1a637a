package confine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNothingIsWrittenThroughALinkedFolder(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		writeFile(t, filepath.Join(f.outside, Displaced("note.md")), "displaced")
		require.NoError(t, os.Mkdir(filepath.Join(f.outside, "empty"), 0o700))
		links := map[string]string{"link": f.outside, "a/link": "../../outside", "a/b/link": f.outside, "within": "a/b", "dangling": "../made"}
		for link, target := range links {
			require.NoError(t, os.Symlink(target, f.path(link)))
		}
		before := tree(t, filepath.Dir(f.dir))
		for link := range links {
			for _, rel := range []string{link + "/note.md", link + "/empty/note.md", link + "/new/note.md"} {
				_, err := f.Replace(rel, holding("new"))
				require.ErrorIs(t, err, ErrLink, rel)
				require.ErrorIs(t, f.Displace(rel), ErrLink, rel)
				require.ErrorIs(t, f.SwapBack(rel), ErrLink, rel)
				require.ErrorIs(t, f.Remove(Displaced(rel)), ErrLink, rel)
				require.ErrorIs(t, MakeRoot(filepath.Dir(f.path(rel)), Version{}, nil), ErrLink, rel)
				f.Prune(rel)
			}
		}
		assert.Equal(t, before, tree(t, filepath.Dir(f.dir)))
	})
}

func TestLinkAtTheNameOrItsDraftIsReplacedAndNotWrittenThrough(t *testing.T) {
	for kind, link := range map[string]func(target, name string) error{"symbolic": os.Symlink, "hard": os.Link} {
		t.Run(kind, func(t *testing.T) {
			bothWays(t, func(t *testing.T, f fixture) {
				require.NoError(t, os.Remove(f.path(note)))
				for _, rel := range []string{note, beside(note, draftPrefix)} {
					require.NoError(t, link(filepath.Join(f.outside, "note.md"), f.path(rel)))
				}
				assert.True(t, f.replace(t, note, holding("new")))
				require.NoError(t, f.Remove(Displaced(note)))
				f.assertNote(t, "new", "")
				assert.Equal(t, map[string]string{"note.md": "outside"}, tree(t, f.outside))
				assertModes(t, f.outside, map[string]os.FileMode{"note.md": 0o600})
			})
		})
	}
}

func TestNothingIsWrittenByAPathThatLeavesTheRoot(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		for _, rel := range []string{"..", "../outside/note.md", "a/../../outside/note.md", "../outside/new/note.md", f.outside + "/note.md"} {
			_, err := f.Replace(rel, holding("new"))
			require.ErrorIs(t, err, ErrEscape, rel)
			require.ErrorIs(t, f.Displace(rel), ErrEscape, rel)
		}
		assert.Equal(t, map[string]string{"note.md": "outside"}, tree(t, f.outside))
	})
}
