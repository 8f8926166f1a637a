//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// prose returns about so many bytes of sentences, which another seed does not give.
func prose(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < size {
		for range 3 + random.IntN(15) {
			for word := 26 + random.IntN(40_000); word > 0; word /= 26 {
				text.WriteByte(byte('a' + word%26))
			}
			text.WriteByte(' ')
		}
		text.WriteString("so.\n")
	}
	return text.String()
}

const smallStore = "[history]\nmax_size = \"1MiB\"\n[loss]\nfile_lines = 100000\n"

func TestF1ANoisyFileIsThinnedAndANoteKeepsItsVersions(t *testing.T) {
	t.Parallel()
	for name, noise := range map[string]func(round int) string{
		"binary": func(int) string { return "\x00" + randomText() },
		"prose":  func(round int) string { return prose(uint64(round), 150<<10) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			noisy := w.dir + "/other/state.txt"
			w.write(w.config, smallStore)
			w.write(noisy, noise(0))
			versions := map[string]string{}
			for _, length := range []int{90, 100, 80} {
				w.write("note.md", lines("fact", length))
				w.record(w.dir + "/other")
				versions[w.lastSeq()] = lines("fact", length)
			}
			for round := range 25 {
				w.write(noisy, noise(round+1))
				w.ok("sync")
			}
			for seq, content := range versions {
				require.Equal(t, content, w.ok("show", "shop/note.md", "--at", seq))
			}
			require.Contains(t, w.ok("log", "other"), "a version, by retention")
			require.LessOrEqual(t, len(strings.Join(values(w.files(w.state+"/blobs")), "")), 1<<20)
			w.ok("verify")
		})
	}
}

func values(files map[string]string) (contents []string) {
	for _, content := range files {
		contents = append(contents, content)
	}
	return contents
}

func TestF1TheOnlyCopyOfSomeTextOutlastsTheVersionsThatLaterOnesHold(t *testing.T) {
	w := newWorld(t)
	w.write(w.config, strings.Replace(smallStore, "1MiB", "200KiB", 1))
	random := rand.New(rand.NewPCG(1, 1))
	kept, cut := prose(1, 60<<10), prose(2, 100<<10)
	w.write("log.md", kept+cut)
	w.record()
	before := w.lastSeq()
	for round := range 40 {
		entries := slices.Collect(strings.Lines(kept + fmt.Sprintln("entry", round)))
		random.Shuffle(len(entries), reflect.Swapper(entries)) // or the deltas would all fit
		kept = strings.Join(entries, "")
		w.write("log.md", fmt.Sprintf("---\nmodified: %d\n---\n%s", round, kept))
		w.ok("sync")
	}
	require.Contains(t, w.ok("log"), "a version, by retention")
	require.Contains(t, w.ok("show", "shop/log.md", "--at", before), cut)
	w.status(0)
}

func TestF1TheOwnerIsToldBeforeTheOnlyCopyOfSomeTextGoes(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.heavy = true
		next := w.notifyThrough("cat > alarms")
		w.edit(w.config, func(config string) string { return config + smallStore })
		begin()
		round := uint64(0)
		rewrite := func() {
			round++
			w.write("draft.md", prose(round, 100<<10))
			w.ok("sync")
		}
		for countRule(w.receipts(), "history_full") == 0 {
			require.Less(w, round, uint64(30))
			w.status(0)
			rewrite()
		}
		require.NotContains(w, w.ok("log"), "by retention")
		require.Contains(w, w.status(3).Problems[0], "first from shop/draft.md")
		told, _ := next()
		require.Equal(w, []string{"retention", "shop/draft.md"}, append([]string{told.Kind}, told.Names...))

		for range 8 {
			rewrite()
		}
		require.Contains(w, w.ok("log"), "by retention")
		require.Equal(w, 1, countRule(w.receipts(), "history_full"), "one cause is one alarm")
		w.ok("purge", "--yes", "shop/draft.md")
		w.ok("sync")
		w.status(0)
	})
}
