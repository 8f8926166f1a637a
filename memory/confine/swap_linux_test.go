package confine

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestFolderSwappedWithALinkNeverYieldsOutsideBytes(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, os.Symlink(f.outside, f.path("a/link")))
		during(t, func() error {
			return unix.Renameat2(unix.AT_FDCWD, f.path("a/b"), unix.AT_FDCWD, f.path("a/link"), unix.RENAME_EXCHANGE)
		}, 5000, func() {
			if got, err := f.Read("a/b/note.md", maxSize); err != nil {
				require.ErrorIs(t, err, ErrLink)
			} else {
				require.Equal(t, "inside", string(got.Bytes))
			}
		})
	})
}
