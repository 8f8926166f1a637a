package history

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/event"
)

func selected(t *testing.T, w writer, selection Selection) (seqs []int64, err error) {
	t.Helper()
	view(t, &w.Reader, func(s *Snapshot) {
		var line chain.Line
		for line, err = range s.Lines(w.dir, selection) {
			if err == nil {
				seqs = append(seqs, line.Seq)
			}
		}
	})
	return seqs, err
}

func TestASelectionIsWhatReadingTheWholeLogWouldGive(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 1)), openWriter(t, t.TempDir())
	names := []string{"shop/a", "shop/a.md", "shop/a/b.md", "shop/a/c.md", "shop/\"é\xff.md", "shops/a.md", "shop"}
	var records []Record
	for i := range 640 {
		name := names[random.IntN(1+random.IntN(len(names)))]
		records = append(records, []Record{Change{File: version(name, fmt.Sprint(i))}, Cleared{Name: event.Text(name)}, Gap{Reason: Reason(name)}}[random.IntN(3)])
	}
	receipts := w.commit(records...)
	for range 300 {
		selection := Selection{From: random.Int64N(700), Until: random.Int64N(700)}
		for range random.IntN(3) {
			selection.Names = append(selection.Names, names[random.IntN(len(names))])
		}
		var want []int64
		for _, r := range receipts {
			about, named := r.Name()
			isAbout := named && slices.ContainsFunc(selection.Names, func(name string) bool { return Within(about, name) })
			if r.Seq >= selection.From && r.Seq < selection.Until && (selection.Names == nil || isAbout) {
				want = append(want, r.Seq)
			}
		}
		got, err := selected(t, w, selection)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+v", selection)

		count := random.IntN(40)
		view(t, &w.Reader, func(s *Snapshot) { selection, err = s.Last(w.dir, selection, count) })
		require.NoError(t, err)
		got, err = selected(t, w, selection)
		require.NoError(t, err)
		require.True(t, slices.Equal(want[max(len(want)-count, 0):], got), "the last %d of %+v", count, selection)
	}
}

func TestASelectionReadsAndChecksOnlyItsOwnPartOfTheLog(t *testing.T) {
	w := openWriter(t, t.TempDir())
	var records []Record
	for i := range 200 {
		records = append(records, Change{File: version(fmt.Sprintf("shop/%03d.md", i), "text")})
	}
	w.commit(records...)
	for _, altered := range []int{0, 63, 64, 130, 199} {
		swap := func(from, to string) {
			rewrite(t, logPath(w.dir), func(log []byte) []byte {
				return bytes.Replace(log, fmt.Appendf(nil, "%03d.%s", altered, from), fmt.Appendf(nil, "%03d.%s", altered, to), 1)
			})
		}
		swap("md", "sh")
		for i := range 200 {
			seqs, err := selected(t, w, Selection{Names: []string{fmt.Sprintf("shop/%03d.md", i)}, Until: 200})
			if i/markEvery == altered/markEvery {
				require.ErrorIs(t, err, chain.ErrNotAsMarked)
			} else {
				require.Equal(t, []int64{int64(i)}, seqs)
			}
		}
		swap("sh", "md")
	}
}
