//go:build linux

package main

import (
	"path"
	"slices"
	"testing"
	"time"

	"sidecar/memory/confine"

	"github.com/stretchr/testify/require"
)

func fits(s, pattern step) bool {
	return s.call == pattern.call && must(path.Match(pattern.path, s.path))
}

// These are the steps at which the long campaign has found a fault.
func TestWhatWasNeverSyncedIsNotReliedOn(t *testing.T) {
	t.Parallel()
	keys := step{"sync", "var/sidecar/blobs/*.keys"}
	index, displaced := "var/sidecar/cache/index", confine.Displaced("shop/"+noteName(noteCount-1))
	for name, c := range map[string]struct {
		job    string
		mishap mishap
		last   []step // the end of the steps so far
		times  int    // that it has been seen before
	}{
		"the state's name":      {"first", killed, []step{{"create", "var/sidecar"}, {"sync", "var"}}, 0},
		"its parent's name":     {"first", failed, []step{{"create", "var"}, {"sync", ""}}, 0},
		"a new version's key":   {"purge", failed, []step{{"write", keys.path}, keys}, 0},
		"a key that was zeroed": {"purge", failed, []step{{"write", keys.path}, keys}, 1},
		"a page of the index":   {"daemon", failed, []step{{"sync", index}, {"write", index}}, 4},
		"a leftover":            {"restore", failed, []step{{"remove", displaced}}, 0},
		"a leftover's removal":  {"restore", killed, []step{{"remove", displaced}, {"sync", "shop/memory"}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			b, seen := newBench(t, c.job), 0
			require.True(t, b.try(b.rig, c.mishap, func(steps []step) bool {
				if slices.EqualFunc(steps[max(0, len(steps)-len(c.last)):], c.last, fits) {
					seen++
				}
				return seen > c.times
			}))
		})
	}
}

func TestAWriteThatALossOfPowerUndidIsNoticed(t *testing.T) {
	if !kernelTellsMountsApart() {
		t.Skip("needs Linux 6.8")
	}
	b := newBench(t, "record")
	r := b.rig
	b.disk.flush()
	before := r.read("stays/deep/note.md")
	r.overwrite(r.path("stays/deep/note.md"))
	time.Sleep(50 * time.Millisecond) // not a wait: a file's times are trusted only once they are a tick old
	r.converge()
	b.disk.reboot(r.world, nil)
	require.Equal(t, before, r.read("stays/deep/note.md"))
	r.check()
}

func TestAWriteThatRacesAnExchangeThatFailsIsRecorded(t *testing.T) {
	b, raced := newBench(t, "restore"), "a racing write\n"
	require.True(t, b.try(b.rig, doneAnyway, func(steps []step) bool {
		if steps[len(steps)-1] != (step{"rename", confine.Displaced("shop/memory/01.md")}) {
			return false
		}
		note := b.disk.medium.root.names["shop"].names["memory"].names["01.md"]
		note.truncate(0)
		note.write(0, []byte(raced))
		return true
	}))
	require.Contains(t, logIn(b.rig.state), digest(raced))
}

func TestAReplacedCopyThatWasRemovedAndNotSyncedDoesNotComeBack(t *testing.T) {
	b := newBench(t, "backup")
	atItsFolder := func(steps []step) bool {
		last := steps[len(steps)-1]
		return last.call == "remove" && path.Dir(last.path) == "copies"
	}
	require.True(t, b.try(b.rig.fork(t, 0), killed, atItsFolder))
}
