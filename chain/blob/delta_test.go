package blob

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

func deltaOf(t *testing.T, p *Packer, content, base []byte) Sealed {
	t.Helper()
	sealed, err := p.Delta(event.Sum(content), content, event.Sum(base), base)
	require.NoError(t, err)
	return sealed
}

func storeSealed(t *testing.T, dir string, records ...Sealed) {
	t.Helper()
	w := openWriter(t, dir)
	for _, record := range records {
		require.NoError(t, w.Add(record))
	}
	require.NoError(t, w.Sync())
}

// find reads content by whatever keys there are.
func find(t *testing.T, dir string, content []byte) error {
	t.Helper()
	places := map[event.Digest][]Place{}
	for stored, err := range Keys(dir, Place{}) {
		require.NoError(t, err)
		places[stored.Digest] = append(places[stored.Digest], stored.Place)
	}
	packs := OpenPacks(dir)
	defer packs.Close()
	got, err := packs.Read(event.Sum(content), func(digest event.Digest) []Place { return places[digest] })
	require.True(t, err != nil || bytes.Equal(content, got))
	return err
}

func TestADeltaCostsAboutWhatChanged(t *testing.T) {
	base, news := noise(5<<20/2), noise(300)
	pages := bytes.Clone(base)
	for at := 24; at < len(pages); at += 400 << 10 {
		copy(pages[at:], news[:8])
	}
	var p Packer
	for name, tt := range map[string]struct {
		content []byte
		most    int
	}{
		"before an append":  {base[:len(base)-100], 10},
		"before a prepend":  {base[100:], 10},
		"empty":             {nil, 0},
		"before a cut":      {slices.Concat(base[:1000], news, base[1000:]), 350},
		"both ends":         {slices.Concat(news, base, news[:100]), 1000},
		"pages of a table":  {pages, 1000},
		"a paragraph moved": {slices.Concat(base[:500], base[900:2000], base[500:900], base[2000:]), 60},
	} {
		dir, sealed := t.TempDir(), deltaOf(t, &p, tt.content, base)
		assert.LessOrEqual(t, sealed.Size()-deltaHeaderSize-tagSize, tt.most, name)
		store(t, dir, base)
		storeSealed(t, dir, sealed)
		require.NoError(t, find(t, dir, tt.content), name)
	}
}

func TestAnyEditReadsBackFromItsDelta(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var p Packer
	for range 150 {
		base := make([]byte, random.IntN(300_000)>>random.IntN(19))
		for i := range base {
			base[i] = byte(random.IntN(4))
		}
		content := bytes.Clone(base)
		for range random.IntN(4) {
			from := random.IntN(len(content) + 1)
			to := from + random.IntN(len(content)-from+1)>>random.IntN(12)
			content = slices.Replace(content, from, to, noise(random.IntN(9000)>>random.IntN(14))...)
		}
		sealed := deltaOf(t, &p, content, base)
		record, err := open(sealed.record, sealed.key)
		require.NoError(t, err)
		back, err := record.decode(base)
		require.NoError(t, err)
		require.True(t, bytes.Equal(content, back))
	}
}

func TestEveryChangedByteOfADeltaOrItsBaseIsDamage(t *testing.T) {
	dir, base := t.TempDir(), bytes.Repeat([]byte("Never refund without asking.\n"), 20)
	content := slices.Concat(base[:99], []byte("an older rule"), base[99:])
	var p Packer
	whole, err := p.Whole(event.Sum(base), base)
	require.NoError(t, err)
	storeSealed(t, dir, whole, deltaOf(t, &p, content, base))
	require.NoError(t, find(t, dir, content))

	sound := readFile(t, packPath(dir, 1))
	for at := range sound {
		changed := bytes.Clone(sound)
		changed[at] ^= 1
		require.NoError(t, os.Remove(packPath(dir, 1)))
		require.NoError(t, os.WriteFile(packPath(dir, 1), changed, 0o600))
		require.ErrorIs(t, find(t, dir, content), ErrDamaged, "byte %d", at)
		stock, err := TakeStock(dir, true)
		require.NoError(t, err)
		require.False(t, stock.Sound[event.Sum(content)], "byte %d", at)
		require.Equal(t, at >= whole.Size(), stock.Sound[event.Sum(base)], "byte %d", at)
	}
}

func TestARingOfDeltasIsDamageUnlessARecordIsWhole(t *testing.T) {
	dir, a, b := t.TempDir(), []byte("one text"), []byte("one more text")
	var p Packer
	store(t, dir, b)
	storeSealed(t, dir, deltaOf(t, &p, a, b), deltaOf(t, &p, b, a))
	require.NoError(t, find(t, dir, a))
	require.NoError(t, find(t, dir, b))

	require.NoError(t, openWriter(t, dir).Retire(map[event.Digest][]Place{event.Sum(b): {first}}))
	require.ErrorIs(t, find(t, dir, a), ErrDamaged)
}

// Trying both twins at each of 60 steps would never end.
func TestTwinsWithNoBaseAreEachTriedOnce(t *testing.T) {
	dir := t.TempDir()
	version := func(i int) []byte { return fmt.Append(nil, "version ", i) }
	var p Packer
	var records []Sealed
	for i := range 60 {
		record := deltaOf(t, &p, version(i), version(i+1))
		twin, err := record.Twin()
		require.NoError(t, err)
		require.NotEqual(t, record.key, twin.key)
		records = append(records, record, twin)
	}
	storeSealed(t, dir, records...)
	require.ErrorIs(t, find(t, dir, version(0)), ErrDamaged)
	store(t, dir, version(60))
	require.NoError(t, find(t, dir, version(0)))
}

func FuzzApplyDelta(f *testing.F) {
	base := []byte("Never refund without asking. Always say thanks.")
	steps, err := new(Packer).appendDelta(nil, []byte("Never pay without asking twice. Always say thanks."), base)
	require.NoError(f, err)
	f.Add(steps)
	f.Fuzz(func(t *testing.T, steps []byte) {
		kept := bytes.Clone(base)
		_, _ = applyDelta(steps, base, 50)
		require.Equal(t, kept, base)
	})
}
