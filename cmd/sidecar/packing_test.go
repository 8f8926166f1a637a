//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (w *world) storedBytes() int { return len(strings.Join(values(w.files(w.state+"/blobs")), "")) }

// appendOften grows a note of 60 KB by a line at a time, and returns its versions by seq.
func (w *world) appendOften(begin func(...string)) map[string]string {
	text, versions := prose(1, 60<<10), map[string]string{}
	w.write("log.md", text)
	begin()
	for round := range 8 {
		text += fmt.Sprintln("entry", round)
		w.write("log.md", text)
		w.ok("sync")
		versions[w.lastSeq()] = text
	}
	require.Greater(w, w.storedBytes(), 4*len(text), "a save stores its version whole")
	return versions
}

func (w *world) requirePacked(versions map[string]string) {
	require.Less(w, w.storedBytes(), 45<<10)
	for seq, content := range versions {
		require.Equal(w, content, w.ok("show", "shop/log.md", "--at", seq))
	}
	w.ok("verify")
	w.status(0, "--deep")
}

func TestRunOncePacksWhatWaits(t *testing.T) {
	w := newWorld(t)
	versions := w.appendOften(w.record)
	w.record()
	w.requirePacked(versions)
}

func TestAnIdleDaemonPacks(t *testing.T) {
	w := newWorld(t)
	versions := w.appendOften(func(...string) { w.start(w.root, "--no-mount") })
	isGone := func() bool {
		_, err := os.Stat(w.state + packFile)
		return os.IsNotExist(err)
	}
	require.Eventually(t, isGone, 3*time.Minute, 100*time.Millisecond)
	w.requirePacked(versions)
	w.write("log.md", "# Log\n"+w.read("log.md"))
	w.ok("sync")
	require.Equal(t, w.read("log.md"), w.ok("show", "shop/log.md"))
}

func TestPackingWaitsForRoom(t *testing.T) {
	w := newWorld(t)
	mountTmpfs(t, w.diskDir(), "8m")
	w.state = w.diskDir() + "/state"
	w.env = append(w.env, "SIDECAR_STATE="+w.state)
	versions := w.appendOften(w.record)
	w.write(w.diskDir()+"/filler", strings.Repeat("x", 6<<20))
	before := w.files(w.state + "/blobs")
	w.record()
	require.Equal(t, before, w.files(w.state+"/blobs"))

	w.remove(w.diskDir() + "/filler")
	w.record()
	w.requirePacked(versions)
}

func TestLogGivesTheLastFewReceipts(t *testing.T) {
	w := newWorld(t)
	w.record()
	for round := range 3 {
		w.write("a.md", fmt.Sprintln("a", round))
		w.write("b.md", fmt.Sprintln("b", round))
		w.ok("sync")
	}
	for _, name := range [][]string{nil, {"shop/a.md"}} {
		all := strings.SplitAfter(w.ok(append([]string{"log"}, name...)...), "\n")
		for count, want := range map[string][]string{"0": nil, "2": all[len(all)-3:], "999999999999": all} {
			require.Equal(t, strings.Join(want, ""), w.ok(append([]string{"log", "-n", count}, name...)...))
		}
	}
	require.Contains(t, w.exits(2, "log", "-n", "-1").stderr, "max-count")
}

func TestDeadBytesDoNotKeepTheStoreOverItsLimit(t *testing.T) {
	w := newWorld(t)
	w.write("big.md", prose(1, 200<<10))
	w.write("note.md", prose(2, 2<<10))
	w.record()
	for round := range 2 {
		w.write("note.md", w.read("note.md")+fmt.Sprintln("entry", round))
		w.record()
	}
	before := w.storedBytes()
	w.write(w.config, fmt.Sprintf("[history]\nmax_size = \"%dB\"\n", before-1))
	w.ok("approve", "--all", "--yes")
	w.record()
	require.Less(t, w.storedBytes(), before)
	require.Empty(t, w.status(0).Notices)
}

func TestSyncSaysWhatItCouldNotStoreAgain(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	w.remove(w.state + "/blobs")
	require.Contains(t, w.exits(0, "sync", "--deep").stderr, "1 stored version cannot be read back")
}

func TestAFirstRecordPacksNothing(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", prose(1, 8<<10))
	w.record()
	require.FileExists(t, w.state+packFile)
}
