package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

func (w writer) pack() {
	w.t.Helper()
	require.NoError(w.t, w.PackAlone(w.t.Context()))
}

// appended records a file that grows by a line with each version, and returns the versions.
func (w writer) appended(count int) (versions []string) {
	const name = "shop/a.md"
	w.t.Helper()
	var text string
	var changes []Record
	for i := range count {
		text += fmt.Sprintf("- %s %x\n", name, sum(fmt.Sprint(i)).String()[7:27])
		versions = append(versions, text)
		changes = append(changes, w.put(name, text))
	}
	w.commit(changes...)
	return versions
}

// forms returns those of the records of some content.
func (w writer) forms(content string) (forms []blob.Form) {
	w.t.Helper()
	keys, err := readKeyring(w.dir, blob.Place{})
	require.NoError(w.t, err)
	packs := blob.OpenPacks(blobsDir(w.dir))
	defer packs.Close()
	for _, at := range keys[sum(content)] {
		form, err := packs.Form(sum(content), at)
		require.NoError(w.t, err)
		forms = append(forms, form)
	}
	return forms
}

func (w writer) isWhole(content string) bool {
	forms := w.forms(content)
	return forms[len(forms)-1].IsWhole()
}

func unreadable(r *Reader, versions []string) (lost []string) {
	for _, version := range versions {
		if content, err := r.Content(sum(version)); err != nil || string(content) != version {
			lost = append(lost, version)
		}
	}
	return lost
}

func TestAnyLineageIsShallowAndNoSingleRecordBearsMuch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, tt := range []struct{ versions, survivingPercent int }{{1, 100}, {70_000, 100}, {70_000, 90}, {200_000, 5}} {
		var members []*member
		for position := range tt.versions {
			if random.IntN(100) < tt.survivingPercent {
				members = append(members, &member{position: position})
			}
		}
		arrange(members, nil)
		borne, twins := map[*member]int{}, 0
		for _, m := range members {
			depth := 0
			for base := m.base; base != nil; base = base.base {
				depth++
				borne[base]++
			}
			require.LessOrEqual(t, depth, 46)
			require.Equal(t, m == members[len(members)-1], depth == 0)
		}
		for _, m := range members {
			require.Equal(t, borne[m] >= 64, m.copies() == 2)
			twins += m.copies() - 1
		}
		assert.LessOrEqual(t, twins, len(members)/10)
	}
}

func TestOneMoreVersionRewritesAFewRecords(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(300)
	w.pack()
	before := blob.End(blobsDir(w.dir))
	w.commit(w.put("shop/a.md", versions[299]+"- one more\n"))
	_, err := w.Pack(t.Context(), atOnce)
	require.NoError(t, err)
	added, err := readKeyring(w.dir, before)
	require.NoError(t, err)
	assert.Len(t, added, 4, "the new one, the one before, and the last of the two blocks before")

	w = w.rebuilt()
	before = blob.End(blobsDir(w.dir))
	_, err = w.Pack(t.Context(), atOnce)
	require.NoError(t, err)
	assert.Equal(t, before, blob.End(blobsDir(w.dir)), "a new index finds all in place")
	view(t, &w.Reader, func(s *Snapshot) { assert.NotZero(t, s.Backlog().Last, "the space has yet to be given back") })
	w.pack()
	view(t, &w.Reader, func(s *Snapshot) { assert.Zero(t, s.Backlog()) })
}

func TestADamagedRecordCostsFewVersionsAndNoLatestOrApprovedButItsOwn(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(140)
	approved, copied := versions[20], versions[5]
	w.commit(addShop, approve(version("shop/a.md", approved)), w.put("shop/copy.md", copied))
	w.pack()
	require.Empty(t, unreadable(&w.Reader, versions))

	worst := 0
	for stored, err := range blob.Keys(blobsDir(w.dir), blob.Place{}) {
		require.NoError(t, err)
		pack := filepath.Join(blobsDir(w.dir), fmt.Sprintf("%06d.pack", stored.Place.Pack))
		flip := func() { flipByteAt(t, pack, stored.Extent().Pack-1) }
		flip()
		audit, err := w.Audit(true)
		require.NoError(t, err)
		for _, lost := range audit.Missing {
			isPrecious := lost.Ref.Hash == sum(approved) || lost.Ref.Hash == sum(copied)
			require.False(t, isPrecious && lost.Ref.Hash != stored.Digest)
			require.NotEqual(t, sum(versions[139]), lost.Ref.Hash, "it bears many, so it has a twin")
		}
		if len(audit.Missing) > worst {
			worst = len(audit.Missing)
			require.Len(t, unreadable(&w.Reader, versions), worst)
		}
		flip()
	}
	assert.Equal(t, 53, worst, "the first 64 versions, less the 11 that need only the copy or the approved one")
}

func flipByteAt(t *testing.T, path string, offset int64) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	defer file.Close()
	var b [1]byte
	_, err = file.ReadAt(b[:], offset)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte{b[0] ^ 1}, offset)
	require.NoError(t, err)
}

func TestADamagedTwinIsMadeAgain(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(65)
	w.pack()
	damageLastRecord := func() {
		end := blob.End(blobsDir(w.dir))
		rewrite(t, filepath.Join(blobsDir(w.dir), fmt.Sprintf("%06d.pack", end.Pack)), flipLastByte)
	}
	damageLastRecord()
	audit, err := w.Audit(true)
	require.NoError(t, err)
	require.Empty(t, audit.Missing)
	require.Equal(t, []event.Digest{sum(versions[64])}, audit.worn)

	require.NoError(t, w.NoteAudit(audit))
	w.pack()
	audit, err = w.Audit(true)
	require.NoError(t, err)
	assert.Empty(t, audit.worn)
	assert.Len(t, w.forms(versions[64]), 2)
}

func TestStoringALostBaseAgainBringsItsDeltasBack(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(5)
	w.pack()
	require.NoError(t, w.blobs.Shred(func(digest event.Digest) bool { return digest == sum(versions[4]) }))
	audit, err := w.Audit(true)
	require.NoError(t, err)
	require.Len(t, audit.Fresh, 5)
	require.NoError(t, w.NoteAudit(audit))

	w.put("shop/a.md", versions[4])
	w.commit()
	audit, err = w.Audit(false)
	require.NoError(t, err)
	assert.Empty(t, audit.Missing)
	assert.Empty(t, unreadable(&w.Reader, versions))
}

func TestContentThatComesBackIsWholeAtOnce(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(5)
	w.pack()
	require.False(t, w.isWhole(versions[1]))
	w.commit(w.put("shop/b.md", versions[1]))
	assert.True(t, w.isWhole(versions[1]))
	w.pack()
	assert.Equal(t, []blob.Form{{Tight: true}}, w.forms(versions[1]))

	w.commit(w.put("shop/b.md", "something else"))
	w.pack()
	assert.False(t, w.isWhole(versions[1]), "no name has it any more")
}

func TestContentThatComesBackWhileItIsPackedStaysWhole(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(5)
	turns := 0
	_, err := w.Pack(t.Context(), func(work func() error) error {
		turns++
		if turns == 2 { // the first comes before the plan
			w.commit(w.put("shop/a.md", versions[1]))
		}
		return work()
	})
	require.NoError(t, err)
	assert.True(t, w.isWhole(versions[1]))
	assert.False(t, w.isWhole(versions[2]))
	view(t, &w.Reader, func(s *Snapshot) { assert.NotZero(t, s.Backlog().Last, "the name is still loose") })
}

func TestNamesThatSwapTheirContentsFormNoRing(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := []string{"one text", "another text", "the end of a", "the end of b"}
	for _, pair := range [][2]int{{0, 1}, {1, 0}, {2, 3}} {
		w.commit(w.put("shop/a.md", versions[pair[0]]), w.put("shop/b.md", versions[pair[1]]))
		w.pack()
	}
	assert.False(t, w.isWhole(versions[0]) || w.isWhole(versions[1]))
	assert.Empty(t, unreadable(&w.Reader, versions))
}

func TestShreddingABaseSparesWhatRestsOnIt(t *testing.T) {
	for name, tt := range map[string]struct {
		detach, crash bool
	}{"detached first": {detach: true}, "not detached": {}, "cut short by a crash": {crash: true}} {
		t.Run(name, func(t *testing.T) {
			w := openWriter(t, t.TempDir())
			versions := w.appended(5)
			w.pack()
			doomed := versions[2]
			if tt.detach {
				require.NoError(t, w.Detach(t.Context(), atOnce, map[event.Digest]bool{sum(doomed): true}))
			}
			w.commit(NewShred(version("shop/a.md", doomed), Expired))
			if tt.crash {
				w = w.restarted()
			} else {
				require.NoError(t, w.Destroy())
			}
			assert.Zero(t, keysTo(t, w.dir, doomed))
			assert.Equal(t, []string{doomed}, unreadable(&w.Reader, versions))
			assert.Equal(t, !tt.detach, w.isWhole(versions[1]))
			w.pack()
			assert.Equal(t, []blob.Form{{Base: sum(versions[3]), Tight: true}}, w.forms(versions[1]))
		})
	}
}

func TestReaderOpenedBeforePackingStillReads(t *testing.T) {
	w := openWriter(t, t.TempDir())
	versions := w.appended(20)
	early := openReader(t, w.dir)
	w.pack()
	assert.Empty(t, unreadable(early, versions))
	assert.Equal(t, VersionReport{Verified: 20, Damaged: []Damage{}}, verifyVersions(t, w.dir))
}
