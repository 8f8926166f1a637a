package chain

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLockAdmitsOneWriterAndCanBeProbed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	require.False(t, HasWriter(dir))
	require.NoDirExists(t, dir)

	lock := takeLock(t, dir)
	for range 2 { // closing a probe would drop a classic POSIX lock
		require.True(t, HasWriter(dir))
		_, err := TryLock(dir)
		require.ErrorIs(t, err, ErrLocked)
	}
	require.NoError(t, lock.Close())
	require.False(t, HasWriter(dir))
	takeLock(t, dir)
}

func TestLockNoticesThatItsFileWasRemoved(t *testing.T) {
	lock := takeLock(t, t.TempDir())
	require.NoError(t, lock.Check())
	require.NoError(t, os.Remove(lock.Path()))
	require.Error(t, lock.Check())
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := newState(t, 1)
	writeFile(t, filepath.Join(dir, formatFile), fmt.Appendln(nil, format+1))
	require.NoError(t, os.Remove(filepath.Join(dir, lockFile)))
	before := contents(t, dir)

	_, err := TryLock(dir)
	require.ErrorContains(t, err, "upgrade sidecar")
	_, err = Verify(dir)
	require.ErrorContains(t, err, "upgrade sidecar")
	assert.Equal(t, before, contents(t, dir))
}

func TestEmptyFolderIsNoRecordRatherThanDamage(t *testing.T) {
	_, err := Verify(t.TempDir())
	require.ErrorIs(t, err, ErrNoRecord)
}
