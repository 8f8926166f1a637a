package watch

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/watch/roots"
)

// tempHome returns a folder that stands for the home until the test ends.
func tempHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_DATA_HOME", home)
	return home
}

// openRecorder returns one that has recorded a root, with its state in a home.
func openRecorder(t *testing.T, home, root string, options Options) (r *Recorder, stop func()) {
	t.Helper()
	lock, err := chain.TryLock(filepath.Join(home, "state"))
	require.NoError(t, err)
	store, err := history.Open(lock)
	require.NoError(t, err)
	r, err = NewRecorder(store, options)
	require.NoError(t, err)
	wanted := roots.Wanted{ConfigFile: filepath.Join(home, "sidecar.toml"), Given: []roots.Source{{Path: root}}}
	require.NoError(t, Define(t.Context(), r, wanted, history.Watcher))
	require.NoError(t, r.Sync(t.Context()))
	return r, func() {
		require.NoError(t, store.Close())
		require.NoError(t, lock.Close())
	}
}
