package history

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain"
)

func TestAnyCacheGivesTheSameAnswers(t *testing.T) {
	sound, other, longer := t.TempDir(), t.TempDir(), t.TempDir()
	save(t, sound, "shop/a.md", "old")
	stale := readFile(t, indexPath(sound))
	save(t, sound, "shop/a.md", "new", "shop/b.md", "b")
	current := readFile(t, indexPath(sound))
	save(t, other, "shop/x.md", "old", "shop/y.md", "new", "shop/z.md", "b") // its lines are as long as ours
	require.NoError(t, os.CopyFS(longer, os.DirFS(sound)))
	save(t, longer, "shop/c.md", "c")

	page := os.Getpagesize()
	for name, cache := range map[string][]byte{
		"current":          current,
		"missing":          nil,
		"empty":            {},
		"garbage":          bytes.Repeat([]byte("garbage "), 8192),
		"cut in its meta":  current[:100],
		"cut after meta":   current[:2*page],
		"cut in its data":  current[:5*page],
		"zeros after meta": append(bytes.Clone(current[:2*page]), make([]byte, len(current)-2*page)...),
		"stale":            stale,
		"ahead":            readFile(t, indexPath(longer)),
		"another chain's":  readFile(t, indexPath(other)),
	} {
		t.Run(name, func(t *testing.T) {
			dir, want := t.TempDir(), map[string]string{"shop/a.md": "new", "shop/b.md": "b"}
			require.NoError(t, os.CopyFS(dir, os.DirFS(sound)))
			require.NoError(t, os.Remove(indexPath(dir)))
			if cache != nil {
				require.NoError(t, os.WriteFile(indexPath(dir), cache, 0o600))
			}
			before := contents(t, dir)
			r := openReader(t, dir)
			assert.Equal(t, want, present(t, r))
			require.NoError(t, r.Close())
			assert.Equal(t, before, contents(t, dir), "a reader changes nothing")

			w := openWriter(t, dir)
			assert.Equal(t, want, present(t, &w.Reader))
			w.stop()
			db, err := openBolt(indexPath(dir), true)
			require.NoError(t, err)
			defer db.Close()
			held, ok := indexedPrefix(db, dir, 3)
			assert.True(t, ok, "a writer mends the cache")
			assert.EqualValues(t, 3, held)
		})
	}
}

func TestReadersAndAWriterDoNotWaitForEachOther(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "shop/a.md", "old")
	early := openReader(t, dir)
	require.False(t, chain.HasWriter(dir))

	w := openWriter(t, dir)
	view(t, early, func(*Snapshot) { w.commit(w.put("shop/a.md", "new")) })
	before := contents(t, dir)
	assert.Equal(t, map[string]string{"shop/a.md": "old"}, present(t, early))
	assert.Equal(t, map[string]string{"shop/a.md": "new"}, present(t, openReader(t, dir)))
	assert.Equal(t, before, contents(t, dir))
}

func TestReaderOfNoRecordMakesNoState(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	_, err := OpenReader(dir)
	require.ErrorIs(t, err, chain.ErrNoRecord)
	assert.NoDirExists(t, dir)
}
