package history

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/blob"
)

func verifyVersions(t *testing.T, dir string) VersionReport {
	t.Helper()
	log, err := chain.Verify(dir)
	require.NoError(t, err)
	require.Equal(t, chain.Intact, log.Verdict)
	report, err := VerifyVersions(dir, log.Head)
	require.NoError(t, err)
	return report
}

func TestEqualContentIsStoredOnce(t *testing.T) {
	dir, once := t.TempDir(), t.TempDir()
	w := openWriter(t, dir)
	w.commit(w.put("shop/a.md", "same"), w.put("shop/b.md", "same"))
	w.commit(w.put("shop/c.md", "same"))
	w.stop()
	save(t, dir, "shop/d.md", "same")
	save(t, once, "shop/a.md", "same")

	assert.Len(t, readFile(t, packPath(dir)), len(readFile(t, packPath(once))))
	assert.Len(t, present(t, openReader(t, dir)), 4)
	assert.Equal(t, VersionReport{Verified: 1, Damaged: []Damage{}}, verifyVersions(t, dir))
}

func TestDamagedVersionIsNamedUntilItIsSeenAgain(t *testing.T) {
	for reason, damage := range map[string]func(dir string){
		"were changed":   func(dir string) { rewrite(t, packPath(dir), flipLastByte) },
		"key is missing": func(dir string) { rewrite(t, keysPath(dir), func(k []byte) []byte { return k[:len(k)/2] }) },
	} {
		dir := t.TempDir()
		save(t, dir, "shop/a.md", "sound", "shop/b.md", "lost")
		damage(dir)

		report := verifyVersions(t, dir)
		assert.Equal(t, 1, report.Verified)
		require.Len(t, report.Damaged, 1, reason)
		assert.Contains(t, report.Damaged[0].Reason, reason)
		assert.Equal(t, Damage{"shop/b.md", 1, sum("lost"), report.Damaged[0].Reason}, report.Damaged[0])
		_, err := openReader(t, dir).Content(sum("lost"))
		require.ErrorIs(t, err, blob.ErrDamaged)

		save(t, dir, "shop/c.md", "lost")
		assert.Empty(t, verifyVersions(t, dir).Damaged, reason)
		assert.Equal(t, "lost", present(t, openReader(t, dir))["shop/b.md"], reason)
	}
}

func TestContentPutBeforeAReopenIsPutAgain(t *testing.T) {
	w := openWriter(t, t.TempDir())
	w.put("shop/a.md", "text")
	require.NoError(t, w.Reopen())
	w.commit(w.put("shop/a.md", "text"))
	assert.Equal(t, map[string]string{"shop/a.md": "text"}, present(t, &w.Reader))
}

func TestALongFirstRecordReadsWhileItsKeysWaitForTheIndex(t *testing.T) {
	ends := map[string]func(w writer) writer{
		"a commit": func(w writer) writer {
			w.commit()
			return w
		},
		"a restart": func(w writer) writer {
			w.stop()
			return openWriter(w.t, w.dir)
		},
		"compacting": func(w writer) writer {
			require.NoError(w.t, w.evacuate(w.t.Context(), atOnce, 1))
			return w
		},
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			w, want := openWriter(t, t.TempDir()), map[string]string{}
			w.commit(addShop)
			for _, length := range []int{firstFew, 20} {
				var records []Record
				for range length {
					name := fmt.Sprintf("shop/%d.md", len(want))
					want[name] = "the text of " + name
					change := w.put(name, want[name])
					change.Initial = true
					records = append(records, change)
				}
				w.commit(records...)
			}
			require.Equal(t, 20, w.queueLength(), "only those after the first few wait")
			require.Equal(t, want, present(t, &w.Reader))
			audit, err := w.Audit(true)
			require.NoError(t, err)
			require.Empty(t, audit.Missing)

			w = end(w)
			require.False(t, w.Queued())
			view(t, &w.Reader, func(s *Snapshot) {
				for _, content := range want {
					require.Len(t, s.places(sum(content)), 1, content)
				}
			})
			require.Equal(t, want, present(t, &w.Reader))
		})
	}
}
