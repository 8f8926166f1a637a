package watch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/blob"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/purge"
	"sidecar/watch/view"
)

// life is a root whose files are edited at random, and all that was ever saved in it.
type life struct {
	*testing.T
	random     *rand.Rand
	home, root string
	recorder   *Recorder
	stop       func()

	files map[string][]string // each one's lines
	saved map[event.Digest][]string
	past  [][]string
}

func (l *life) start() {
	options := Options{Settings: view.DefaultSettings()}
	options.MaxSize = 16 << 10
	options.Loss.FileLines = 1 << 20 // an open incident would keep its versions
	l.recorder, l.stop = openRecorder(l.T, l.home, l.root, options)
}

func (l *life) newLines() (lines []string) {
	for range 1 + l.random.IntN(60) {
		lines = append(lines, fmt.Sprintf("- %016x%016x\n", l.random.Uint64(), l.random.Uint64()))
	}
	return lines
}

func (l *life) pickName() string { return fmt.Sprintf("%d.md", l.random.IntN(3)) }

func (l *life) save() {
	name := l.pickName()
	lines := slices.Clone(l.files[name])
	at := l.random.IntN(len(lines) + 1)
	switch edit := l.random.IntN(6); {
	case edit == 0 && len(l.past) > 0: // an earlier version comes back, perhaps another file's
		lines = l.past[l.random.IntN(len(l.past))]
	case edit == 1 || len(lines) > 150:
		lines = slices.Replace(lines, at/2, min(at+30, len(lines)), l.newLines()...)
	default:
		lines = slices.Insert(lines, at, l.newLines()...)
	}
	content := []byte(strings.Join(lines, ""))
	l.files[name], l.saved[event.Sum(content)], l.past = lines, lines, append(l.past, lines)
	require.NoError(l, os.WriteFile(filepath.Join(l.root, name), content, 0o644))
	require.NoError(l, l.recorder.Sync(l.Context()))
}

// purge confirms only some of a file's old versions, so that others are left on either side.
func (l *life) purge() {
	names := []string{history.Join(filepath.Base(l.root), l.pickName())}
	plan, err := view.Ask(l.recorder, func(v view.View) purge.Plan { return purge.Find(v, purge.Target{Names: names}) })
	require.NoError(l, err)
	some := slices.DeleteFunc(plan.Doomed, func(history.File) bool { return l.random.IntN(3) > 0 })
	_, err = Purge(l.Context(), l.recorder, purge.Target{Names: names}, some)
	require.NoError(l, err)
}

func (l *life) restart() {
	l.stop()
	if l.random.IntN(2) == 0 {
		require.NoError(l, os.RemoveAll(filepath.Join(l.home, "state", "cache")))
	}
	l.start()
}

// check reads every version by its receipt, and then every record that has a key. It counts what it meets.
func (l *life) check(met map[string]int) {
	store, surviving := l.recorder.log.store, map[event.Digest]bool{}
	require.NoError(l, store.View(func(s *history.Snapshot) error {
		for file := range s.AllVersions() {
			content, err := store.Read(file)
			if cause := s.Shredded(file); cause != "" {
				require.ErrorIs(l, err, history.ErrShredded)
				met[cause]++
				continue
			}
			require.NoError(l, err)
			require.Equal(l, strings.Join(l.saved[file.Ref.Hash], ""), string(content))
			surviving[file.Ref.Hash] = true
		}
		return nil
	}))
	kept := map[string]bool{}
	for digest := range surviving {
		for _, line := range l.saved[digest] {
			kept[line] = true
		}
	}
	for _, record := range l.openEveryRecord(met) {
		for line := range bytes.Lines(record) {
			require.True(l, kept[string(line)], "only shredded versions had %q", line)
		}
	}
}

// openEveryRecord has what anyone with the key files has, and no index.
func (l *life) openEveryRecord(met map[string]int) (contents [][]byte) {
	dir := filepath.Join(l.home, "state", "blobs")
	places := map[event.Digest][]blob.Place{}
	for stored, err := range blob.Keys(dir, blob.Place{}) {
		require.NoError(l, err)
		places[stored.Digest] = append(places[stored.Digest], stored.Place)
	}
	packs := blob.OpenPacks(dir)
	defer packs.Close()
	for digest, copies := range places {
		for _, at := range copies {
			content, err := packs.Read(digest, func(d event.Digest) []blob.Place {
				if d == digest {
					return []blob.Place{at}
				}
				return places[d]
			})
			require.NoError(l, err, "a record has outlived its base")
			contents = append(contents, content)
			if form, _ := packs.Form(digest, at); !form.IsWhole() {
				met["delta"]++
			}
		}
	}
	return contents
}

func TestSavesPurgesRetentionAndPackingKeepAllThatSurvivesAndNothingElse(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(2) {
		l := &life{
			T: t, random: rand.New(rand.NewPCG(seed, 0)), home: tempHome(t), root: t.TempDir(),
			files: map[string][]string{}, saved: map[event.Digest][]string{},
		}
		l.start()
		for range 90 {
			switch action := l.random.IntN(20); {
			case action == 0:
				l.restart()
			case action < 3:
				l.purge()
			case action < 6:
				require.NoError(t, Pack(t.Context(), l.recorder))
			default:
				l.save()
				if action > 8 {
					continue
				}
			}
			l.check(met)
		}
		l.check(met)
		l.stop()
	}
	for _, kind := range []string{"delta", history.Purged, history.Expired} {
		require.Greater(t, met[kind], 50, kind)
	}
}
