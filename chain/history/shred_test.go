package history

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

const secret = "the door code is 4711"

var purgeSecret = NewShred(version("shop/a.md", secret), Purged)

// withSecret returns a store in which a.md once held the secret, and the files that it has now.
func withSecret(t *testing.T) (writer, map[string]string) {
	t.Helper()
	w := openWriter(t, t.TempDir())
	w.commit(addShop, w.put("shop/a.md", secret), w.put("shop/a.md", "clean"), w.put("shop/b.md", "b"))
	return w, map[string]string{"shop/a.md": "clean", "shop/b.md": "b"}
}

func (w writer) purge(shred Shred) {
	w.t.Helper()
	w.commit(shred)
	require.NoError(w.t, w.Destroy())
	require.NoError(w.t, w.Compact(w.t.Context(), atOnce, blob.MuchWaste))
}

func (w writer) restarted() writer {
	w.stop()
	return openWriter(w.t, w.dir)
}

func (w writer) rebuilt() writer {
	w.stop()
	require.NoError(w.t, os.Remove(indexPath(w.dir)))
	return openWriter(w.t, w.dir)
}

// keysTo counts the copies of some content that have a key, whatever the index says.
func keysTo(t *testing.T, dir, content string) int {
	t.Helper()
	keys, err := readKeyring(dir, blob.Place{})
	require.NoError(t, err)
	return len(keys[sum(content)])
}

func TestPurgedContentIsGoneAndCountsAsUnavailable(t *testing.T) {
	w, files := withSecret(t)
	before, err := w.Usage()
	require.NoError(t, err)
	footprints, err := w.Footprints()
	require.NoError(t, err)
	w.purge(purgeSecret)
	after, err := w.Usage()
	require.NoError(t, err)
	assert.Equal(t, before-footprints[sum(secret)], after)

	for _, next := range []func(writer) writer{func(w writer) writer { return w }, writer.restarted, writer.rebuilt} {
		w = next(w)
		_, err := w.Content(sum(secret))
		require.ErrorIs(t, err, ErrShredded)
		assert.Zero(t, keysTo(t, w.dir, secret))
		assert.Equal(t, files, present(t, &w.Reader))
		assert.Equal(t, files, present(t, openReader(t, w.dir)))
		assert.Equal(t, VersionReport{Verified: 2, Unavailable: 1, Damaged: []Damage{}}, verifyVersions(t, w.dir))
	}
	for path := range contents(t, w.dir) {
		if data, err := os.ReadFile(path); err == nil {
			assert.NotContains(t, string(data), secret, path)
		}
	}
}

func TestShredThatACrashCutShortIsFinishedByTheNextOpen(t *testing.T) {
	for name, reopen := range map[string]func(writer) writer{"with its cache": writer.restarted, "without": writer.rebuilt} {
		w, files := withSecret(t)
		w.commit(purgeSecret)
		_, err := w.Content(sum(secret))
		require.ErrorIs(t, err, ErrShredded, name)
		require.Equal(t, 1, keysTo(t, w.dir, secret), name)
		w = reopen(w)
		assert.Zero(t, keysTo(t, w.dir, secret), name)
		assert.Equal(t, files, present(t, &w.Reader), name)
	}
}

func TestContentStoredAgainAfterAShredReadsBack(t *testing.T) {
	for name, shred := range map[string]func(writer){
		"destroyed":         func(w writer) { w.purge(purgeSecret) },
		"not yet destroyed": func(w writer) { w.commit(purgeSecret) },
	} {
		t.Run(name, func(t *testing.T) {
			w, files := withSecret(t)
			shred(w)
			assert.True(t, w.commit(w.put("shop/c.md", secret))[0].Revives)
			files["shop/c.md"] = secret
			assert.Equal(t, files, present(t, &w.Reader))
			w = w.restarted()
			assert.Equal(t, files, present(t, &w.Reader))
			w = w.rebuilt()
			require.NoError(t, w.Destroy())
			w.pack()
			assert.Equal(t, files, present(t, &w.Reader))
			assert.Equal(t, 1, keysTo(t, w.dir, secret), "a spare copy is zeroed")
			assert.Equal(t, VersionReport{Verified: 3, Damaged: []Damage{}}, verifyVersions(t, w.dir))
		})
	}
}

func TestDestroyZeroesContentThatHasNoReceipt(t *testing.T) {
	w, files := withSecret(t)
	w.put("shop/c.md", "orphan")
	require.NoError(t, w.blobs.Sync()) // a commit's first step
	w = w.restarted()
	require.Equal(t, 1, keysTo(t, w.dir, "orphan"))
	require.NoError(t, w.Destroy())
	assert.Zero(t, keysTo(t, w.dir, "orphan"))
	assert.Equal(t, 1, keysTo(t, w.dir, secret), "an old version has a receipt")

	w.commit(w.put("shop/c.md", "orphan"))
	files["shop/c.md"] = "orphan"
	assert.Equal(t, files, present(t, &w.Reader))
}

func TestLostKeyIsDamageAndNotAPurge(t *testing.T) {
	w, _ := withSecret(t)
	require.NoError(t, w.blobs.Shred(func(digest event.Digest) bool { return digest == sum(secret) }))
	report := verifyVersions(t, w.dir)
	assert.Zero(t, report.Unavailable)
	assert.Len(t, report.Damaged, 1)
}

func TestStoreCarriesOnAfterAllItsContentIsPurged(t *testing.T) {
	w := openWriter(t, t.TempDir())
	w.commit(w.put("shop/a.md", secret))
	w.purge(purgeSecret)
	w = w.restarted()
	w.commit(w.put("shop/a.md", "clean"))
	assert.Equal(t, map[string]string{"shop/a.md": "clean"}, present(t, &w.Reader))
}

func TestReadsSucceedWhileCompactMovesTheirContent(t *testing.T) {
	w, _ := withSecret(t)
	var readers errgroup.Group
	done := make(chan struct{})
	for range 2 {
		readers.Go(func() error {
			for {
				select {
				case <-done:
					return nil
				default:
					if _, err := w.Content(sum("b")); err != nil {
						return err
					}
				}
			}
		})
	}
	defer func() {
		close(done)
		require.NoError(t, readers.Wait())
	}()
	for i := range 15 {
		doomed := w.put("shop/c.md", fmt.Sprint("doomed ", i))
		w.commit(doomed)
		w.purge(NewShred(doomed.File, Expired))
	}
	assert.NoFileExists(t, packPath(w.dir))
}

func TestReaderOpenedBeforeACompactStillReads(t *testing.T) {
	w, files := withSecret(t)
	early := openReader(t, w.dir)
	w.purge(purgeSecret)
	assert.Equal(t, files, present(t, early))
}

func TestRecoverNeitherRevivesNorMournsWhatWasPurged(t *testing.T) {
	w := openWriter(t, t.TempDir())
	w.commit(RunStarted{}, addShop, w.put("shop/a.md", secret), w.put("shop/b.md", secret),
		w.put("shop/a.md", "clean"), w.put("shop/b.md", "clean"))
	w.purge(purgeSecret)
	w.stop()
	_, err := recoverState(t, w.dir, true)
	require.ErrorIs(t, err, errSound)

	rewrite(t, logPath(w.dir), spoilFirstLine)
	recovery, err := recoverState(t, w.dir, true)
	require.NoError(t, err)
	assert.Equal(t, 1, recovery.Carried)
	assert.Zero(t, recovery.Lost)
	assert.Equal(t, VersionReport{Verified: 1, Unavailable: 1, Damaged: []Damage{}}, verifyVersions(t, w.dir))
	_, err = openReader(t, w.dir).Content(sum(secret))
	require.ErrorIs(t, err, ErrShredded)
}
