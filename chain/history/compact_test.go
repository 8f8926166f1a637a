package history

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/blob"
)

func (w writer) usage() int64 {
	w.t.Helper()
	total, err := w.Usage()
	require.NoError(w.t, err)
	return total
}

func TestCompactLeavesNoKeyInTheFileThatItRemoves(t *testing.T) {
	w, files := withSecret(t)
	oldKeys, err := os.Open(keysPath(w.dir))
	require.NoError(t, err)
	defer oldKeys.Close()
	w.purge(purgeSecret)
	require.NoFileExists(t, keysPath(w.dir))

	left := make([]byte, 3*64)
	_, err = oldKeys.ReadAt(left, 0)
	require.NoError(t, err)
	assert.Equal(t, make([]byte, len(left)), left)
	assert.Equal(t, files, present(t, &w.Reader))
}

func TestCompactThatWasCutShortLeavesNoSecondCopies(t *testing.T) {
	w, files := withSecret(t)
	w.commit(purgeSecret)
	require.NoError(t, w.Destroy())
	packs := blob.OpenPacks(blobsDir(w.dir))
	defer packs.Close()
	record, err := packs.Copy(sum("b"), blob.Place{Pack: 1, Slot: 2})
	require.NoError(t, err)
	_, err = w.blobs.Leave(1)
	require.NoError(t, err)
	require.NoError(t, w.blobs.Add(record))
	require.NoError(t, w.blobs.Sync())

	w = w.restarted()
	require.Equal(t, 2, keysTo(t, w.dir, "b"))
	assert.Equal(t, files, present(t, &w.Reader))
	require.NoError(t, w.Compact(t.Context(), atOnce, blob.MuchWaste))
	assert.Equal(t, 1, keysTo(t, w.dir, "b"))
	assert.Equal(t, files, present(t, &w.Reader))
}

func TestCompactLeavesADamagedPackAsItIs(t *testing.T) {
	w, _ := withSecret(t)
	w.commit(w.put("shop/c.md", strings.Repeat("damaged", 9)))
	rewrite(t, packPath(w.dir), flipLastByte)
	w.commit(purgeSecret)
	require.NoError(t, w.Destroy())
	pack, keys, before := readFile(t, packPath(w.dir)), readFile(t, keysPath(w.dir)), w.usage()
	require.NoError(t, w.Compact(t.Context(), atOnce, blob.MuchWaste))
	assert.Equal(t, pack, readFile(t, packPath(w.dir)))
	assert.Equal(t, keys, readFile(t, keysPath(w.dir)))
	assert.Equal(t, before, w.usage())
}
