package blob

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

func shred(t *testing.T, w *Writer, content []byte) {
	t.Helper()
	require.NoError(t, w.Shred(func(digest event.Digest) bool { return digest == event.Sum(content) }))
}

func TestShredLeavesNoKeyToAnyCopyAndSparesTheRest(t *testing.T) {
	dir, secret := t.TempDir(), []byte("the door code is 4711")
	store(t, dir, secret, []byte("a"))
	w := openWriter(t, dir)
	require.NoError(t, w.sync(0)) // starts another pack
	require.NoError(t, errors.Join(add(w, []byte("b")), add(w, secret), w.Sync()))
	copies, traces := []Place{first, {Pack: 2, Slot: 1}}, [][]byte{secret}
	for _, at := range copies {
		sealed, err := OpenPacks(dir).Copy(event.Sum(secret), at)
		require.NoError(t, err)
		traces = append(traces, sealed.key[:])
	}

	shred(t, w, secret)
	for _, at := range copies {
		_, err := read(dir, event.Sum(secret), at)
		require.ErrorIs(t, err, ErrDamaged)
		onDisk := slices.Concat(readFile(t, packPath(dir, at.Pack)), readFile(t, keysPath(dir, at.Pack)))
		for _, trace := range traces {
			assert.False(t, bytes.Contains(onDisk, trace))
		}
	}
	require.NoError(t, w.Close())
	store(t, dir, secret)
	assert.Equal(t, []string{"a", "b", string(secret)}, readAll(t, dir, Place{}), "it can be stored anew")
}

func TestRetireSparesAPlaceThatHoldsOtherContent(t *testing.T) {
	dir := t.TempDir()
	store(t, dir, []byte("a"), []byte("b"), []byte("a"))
	stale := map[event.Digest][]Place{event.Sum([]byte("a")): {first, first.Next(), {Pack: 9}}}
	require.NoError(t, openWriter(t, dir).Retire(stale))
	assert.Equal(t, []string{"b", "a"}, readAll(t, dir, Place{}))
}

func TestAPackIsSparseOnceATwentiethHasNoKey(t *testing.T) {
	const overhead = headerSize + tagSize + slotSize
	for kept, want := range map[int][]Sparse{3800: {{Pack: 1, Live: 3800}}, 3801: nil} {
		dir, doomed := t.TempDir(), noise(200-overhead)
		store(t, dir, noise(kept-overhead), doomed)
		shred(t, openWriter(t, dir), doomed)
		sparse, err := SparsePacks(dir, MuchWaste)
		require.NoError(t, err)
		assert.Equal(t, want, sparse, "200 dead bytes and %d live", kept)
	}
}

func TestADamagedPackIsNeverSparse(t *testing.T) {
	flipLast := func(data []byte) []byte { data[len(data)-1] ^= 1; return data }
	for name, tt := range map[string]struct {
		path   func(string, uint32) string
		damage func([]byte) []byte
	}{
		"cut short":      {packPath, func(data []byte) []byte { return data[:len(data)-1] }},
		"record changed": {packPath, flipLast},
		"key changed":    {keysPath, flipLast},
	} {
		t.Run(name, func(t *testing.T) {
			dir, doomed := t.TempDir(), noise(4000)
			store(t, dir, doomed, []byte("sound"), []byte("damaged"))
			require.NoError(t, os.WriteFile(tt.path(dir, 1), tt.damage(readFile(t, tt.path(dir, 1))), 0o600))
			shred(t, openWriter(t, dir), doomed)
			sparse, err := SparsePacks(dir, MuchWaste)
			require.NoError(t, err)
			assert.Empty(t, sparse)
		})
	}
}

func TestRemoveKeepsAPackThatHasAKey(t *testing.T) {
	dir := t.TempDir()
	store(t, dir, []byte("a"))
	w := openWriter(t, dir)
	_, err := w.Leave(1)
	require.NoError(t, err)
	require.NoError(t, w.Remove(1))
	assert.Equal(t, []string{"a"}, readAll(t, dir, Place{}))

	shred(t, w, []byte("a"))
	require.NoError(t, w.Remove(1))
	assert.NoFileExists(t, packPath(dir, 1))
	assert.NoFileExists(t, keysPath(dir, 1))
}

func TestAKeyThatWasHalfZeroedIsZeroedWhole(t *testing.T) {
	dir := t.TempDir()
	store(t, dir, noise(4000), []byte("b"))
	keys := readFile(t, keysPath(dir, 1))
	clear(keys[:slotSize/2])
	require.NoError(t, os.WriteFile(keysPath(dir, 1), keys, 0o600))
	sparse, err := SparsePacks(dir, MuchWaste)
	require.NoError(t, err)
	assert.Len(t, sparse, 1)

	shred(t, openWriter(t, dir), []byte("something else"))
	assert.Equal(t, make([]byte, slotSize), readFile(t, keysPath(dir, 1))[:slotSize])
}
