package confine

import (
	"errors"
	"io/fs"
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
		got, err := root.Read("note.md", MaxSize)
		require.NoError(t, err)
		assert.Equal(t, "text", string(got.Bytes))
	})
}
