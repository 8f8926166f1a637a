package confine

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func mount(t *testing.T, source, target, fsType string, flags uintptr) {
	t.Helper()
	err := unix.Mount(source, target, fsType, flags, "")
	if errors.Is(err, fs.ErrPermission) {
		t.Skip("mounting is not permitted")
	}
	require.NoError(t, err)
	t.Cleanup(func() {
		// A descriptor that leaked would keep the mount busy.
		if err := unix.Unmount(target, 0); err != nil {
			t.Error("unmount:", errors.Join(err, unix.Unmount(target, unix.MNT_DETACH)))
		}
	})
}

func TestRootMayItselfBeOnAnotherDisk(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		mount(t, "tmpfs", f.outside, "tmpfs", 0)
		writeFile(t, f.outside+"/memory/note.md", "text")
		location, err := Locate(f.outside + "/memory")
		require.NoError(t, err)
		assert.Equal(t, f.outside, location.Disk)

		root, err := Open(location.Path)
		require.NoError(t, err)
		defer root.Close()
		got, err := root.Read("note.md", maxSize)
		require.NoError(t, err)
		assert.Equal(t, "text", string(got.Bytes))
	})
}

func TestMountsInsideTheRootAreNotEntered(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		for _, rel := range []string{"a/tmpfs", "a/bind"} {
			require.NoError(t, os.Mkdir(f.path(rel), 0o700))
		}
		mount(t, "tmpfs", f.path("a/tmpfs"), "tmpfs", 0)
		writeFile(t, f.path("a/tmpfs/note.md"), "outside")
		mount(t, f.outside, f.path("a/bind"), "", unix.MS_BIND) // on the root's own device
		mount(t, f.outside+"/note.md", f.path("a/b/note.md"), "", unix.MS_BIND)

		for _, rel := range []string{"a/tmpfs", "a/bind"} {
			f.requireRefused(t, rel+"/missing.md", ErrEscape)
			f.requireRefused(t, rel+"/note.md", ErrEscape)
			_, err := f.OpenDir(rel)
			require.ErrorIs(t, err, ErrEscape, rel)
		}
		_, err := f.Read("a/b/note.md", maxSize)
		require.ErrorIs(t, err, ErrEscape)
	})
}
