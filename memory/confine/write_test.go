package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const note = "a/b/note.md"

func holding(content string) Version { return Version{Content: []byte(content), Mode: 0o644} }

// tree returns what is below dir: a file's content, a link's target after "-> ", or "/" for a folder.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		require.NoError(t, err)
		rel, below := strings.CutPrefix(path, dir+"/")
		switch {
		case !below:
		case d.IsDir():
			found[rel] = "/"
		case d.Type() == fs.ModeSymlink:
			found[rel], err = os.Readlink(path)
			found[rel] = "-> " + found[rel]
		default:
			var content []byte
			content, err = os.ReadFile(path)
			found[rel] = string(content)
		}
		return err
	}))
	return found
}

// assertNote checks all that is in the note's folder: the note and what was displaced, "" for none.
func (f fixture) assertNote(t *testing.T, now, displaced string) {
	t.Helper()
	want := map[string]string{}
	for name, content := range map[string]string{"note.md": now, Displaced("note.md"): displaced} {
		if content != "" {
			want[name] = content
		}
	}
	assert.Equal(t, want, tree(t, f.path("a/b")))
}

func (f fixture) replace(t *testing.T, rel string, v Version) (displaced bool) {
	t.Helper()
	displaced, err := f.Replace(rel, v)
	require.NoError(t, err)
	return displaced
}

func assertModes(t *testing.T, dir string, want map[string]fs.FileMode) {
	t.Helper()
	for rel, mode := range want {
		info, err := os.Lstat(filepath.Join(dir, rel))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), rel)
	}
}

func TestReplaceKeepsWhatWasThereUntilItIsRemovedOrSwappedBack(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		assert.True(t, f.replace(t, note, holding("new")))
		f.assertNote(t, "new", "inside")
		require.NoError(t, f.SwapBack(note))
		f.assertNote(t, "inside", "new")
		require.NoError(t, f.Remove(Displaced(note)))
		f.assertNote(t, "inside", "")
		require.ErrorIs(t, f.SwapBack(note), fs.ErrNotExist)
		f.assertNote(t, "inside", "")
	})
}

func TestDisplaceIsUndoneEvenIfTheNameHasBeenTaken(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, f.Displace(note))
		f.assertNote(t, "", "inside")
		require.ErrorIs(t, f.Displace(note), fs.ErrNotExist)
		require.NoError(t, f.SwapBack(note))
		f.assertNote(t, "inside", "")

		require.NoError(t, f.Displace(note))
		assert.False(t, f.replace(t, note, holding("new")))
		require.NoError(t, f.SwapBack(note))
		f.assertNote(t, "inside", "new")
	})
}

func TestWhatACrashLeftDisplacedIsNeverOverwritten(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		writeFile(t, f.path(Displaced(note)), "the only copy")
		_, err := f.Replace(note, holding("new"))
		require.ErrorIs(t, err, fs.ErrExist)
		require.ErrorIs(t, f.Displace(note), fs.ErrExist)
		f.assertNote(t, "inside", "the only copy")
	})
}

func TestRemoveTakesOnlyLeftovers(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		draft := beside(note, draftPrefix)
		writeFile(t, f.path(draft), "half")
		require.NoError(t, f.Remove(draft))
		require.ErrorIs(t, f.Remove(note), fs.ErrPermission)
		f.assertNote(t, "inside", "")
	})
}

func TestModesAreAsRecordedWhateverTheUmask(t *testing.T) {
	for _, umask := range []int{0, 0o077, 0o277} {
		bothWays(t, func(t *testing.T, f fixture) {
			defer unix.Umask(unix.Umask(umask))
			f.replace(t, "a/shared/sealed/plain/run", Version{Mode: 0o4775, Folders: []uint32{0o777, 0o777, 0o770, 0o550}})
			f.replace(t, note, Version{Mode: 0o444})
			require.NoError(t, MakeRoot(f.path("above/root"), Version{Folders: []uint32{0o750}}, nil))
			require.NoError(t, MakeRoot(f.dir, Version{Folders: []uint32{0o777}}, nil))
			assertModes(t, f.dir, map[string]fs.FileMode{
				"": 0o700, "a": 0o700, // they were there already
				"a/shared": 0o770, "a/shared/sealed": 0o750, "a/shared/sealed/plain": 0o755, "a/shared/sealed/plain/run": 0o775,
				note: 0o444, "above": 0o755, "above/root": 0o750,
			})
			info, err := os.Stat(f.path("a/shared/sealed/plain/run"))
			require.NoError(t, err)
			assert.Zero(t, info.Mode()&fs.ModeSetuid)
		})
	}
}

func TestLinkIsAVersionLikeAnyOther(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		assert.True(t, f.replace(t, note, Version{Link: "../nowhere"}))
		f.assertNote(t, "-> ../nowhere", "inside")
		require.NoError(t, f.Remove(Displaced(note)))
		assert.True(t, f.replace(t, note, holding("new")))
		f.assertNote(t, "new", "-> ../nowhere")
	})
}

func TestLongestNameCanBeReplaced(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		name := strings.Repeat("n", 255)
		assert.False(t, f.replace(t, "c/"+name, holding("old")))
		assert.True(t, f.replace(t, "c/"+name, holding("new")))
		assert.Equal(t, map[string]string{name: "new", Displaced(name): "old"}, tree(t, f.path("c")))
	})
}

func TestReaderSeesAllOfTheOldContentOrAllOfTheNew(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		versions := [2]string{strings.Repeat("a", 64<<10), strings.Repeat("b", 96<<10)}
		writeFile(t, f.path(note), versions[0])
		turn := 0
		during(t, func() error {
			content, err := os.ReadFile(f.path(note))
			if err == nil && string(content) != versions[0] && string(content) != versions[1] {
				return ErrUnstable
			}
			return err
		}, 40, func() {
			turn++
			f.replace(t, note, holding(versions[turn%2]))
			require.NoError(t, f.Remove(Displaced(note)))
		})
	})
}

func TestPruneStopsAtAFolderInUseAndAtTheRoot(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, os.MkdirAll(f.path("a/c/d"), 0o700))
		f.Prune("a/c/d/gone.md")
		assert.Equal(t, map[string]string{"a": "/", "a/b": "/", note: "inside"}, tree(t, f.dir))
		require.NoError(t, os.Remove(f.path(note)))
		f.Prune(note)
		assert.Empty(t, tree(t, f.dir))
	})
}
