package blob

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestUnsyncedVersionsHaveNoKey(t *testing.T) {
	dir := t.TempDir()
	store(t, dir, []byte("synced"))
	pack := readFile(t, packPath(dir, 1))

	w := openWriter(t, dir)
	require.NoError(t, add(w, []byte("buffered")))
	require.NoError(t, add(w, noise(bufferSize)))
	require.Greater(t, len(readFile(t, packPath(dir, 1))), bufferSize, "the bytes are in the pack already")
	assert.Equal(t, []string{"synced"}, readAll(t, dir, Place{}))

	require.NoError(t, w.Close())
	assert.Len(t, readFile(t, packPath(dir, 1)), len(pack), "closing gives the space back")
}

func TestTornKeySlotCostsOnlyItsOwnVersion(t *testing.T) {
	for name, tt := range map[string]struct {
		tear func(keys []byte) []byte
		want []string
	}{
		"last is short":   {func(k []byte) []byte { return k[:len(k)-1] }, []string{"a", "b", "d"}},
		"middle is zeros": {func(k []byte) []byte { clear(k[slotSize : 2*slotSize]); return k }, []string{"a", "c", "d"}},
	} {
		dir := t.TempDir()
		store(t, dir, []byte("a"), []byte("b"), []byte("c"))
		require.NoError(t, os.WriteFile(keysPath(dir, 1), tt.tear(readFile(t, keysPath(dir, 1))), 0o600))
		store(t, dir, []byte("d"))
		assert.Equal(t, tt.want, readAll(t, dir, Place{}), name)
	}
}

func TestFullPackIsFollowedByAnother(t *testing.T) {
	dir := t.TempDir()
	store(t, dir, []byte("a"))
	require.NoError(t, os.Truncate(packPath(dir, 1), packSize))
	store(t, dir, []byte("b"))
	store(t, dir, []byte("c"))
	assert.Equal(t, []string{"a", "b", "c"}, readAll(t, dir, Place{}))
	assert.Equal(t, []string{"b", "c"}, readAll(t, dir, first.Next()))
	assert.Equal(t, []string{"c"}, readAll(t, dir, Place{Pack: 2}))
}

func TestAddDuringSyncLosesNothing(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir)
	var adders errgroup.Group
	var want []string
	for i := range 400 {
		want = append(want, fmt.Sprint("version ", i))
	}
	added := make(chan struct{}, len(want))
	for part := range 4 {
		adders.Go(func() (err error) {
			for i := part; i < len(want) && err == nil; i += 4 {
				err = add(w, []byte(want[i]))
				added <- struct{}{}
			}
			return err
		})
	}
	go func() { _ = adders.Wait(); close(added) }()
	for range added {
		require.NoError(t, w.Sync())
	}
	require.NoError(t, adders.Wait())
	assert.ElementsMatch(t, want, readAll(t, dir, Place{}))
}

func TestSyncFailsForGoodOnceThePackIsRemoved(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir)
	require.NoError(t, add(w, []byte("a")))
	require.NoError(t, os.Remove(packPath(dir, 1)))
	require.Error(t, w.Sync())
	require.Error(t, w.Sync())
	assert.Empty(t, readAll(t, dir, Place{}))
}
