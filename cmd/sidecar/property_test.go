//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// shuffle does one random thing to a small tree, whose few names collide often.
// An operation that makes no sense as things stand just fails.
func (w *world) shuffle(random *rand.Rand) {
	pick := func() string {
		path := w.root
		for range 1 + random.IntN(3) {
			path += "/" + []string{"a", "b", "c.md"}[random.IntN(3)]
		}
		return path
	}
	path, content := pick(), fmt.Appendf(nil, "line %d\n", random.IntN(1000))
	switch random.IntN(12) {
	case 0, 1, 2, 3:
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, content, 0o644)
	case 4:
		_ = os.WriteFile(w.path("save.tmp"), content, 0o644)
		_ = os.Rename(w.path("save.tmp"), path)
		_ = os.Remove(w.path("save.tmp"))
	case 5:
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = file.Write(content)
			_ = file.Close()
		}
	case 6:
		_ = os.Truncate(path, 0)
	case 7, 8:
		_ = os.Rename(path, pick())
	case 9:
		_ = os.RemoveAll(path)
	case 10:
		_ = os.Rename(path, w.dir+"/away")
	case 11:
		_ = os.Rename(w.dir+"/away", path)
	}
}

func countVersions(receipts []receipt) (n int) {
	for _, r := range receipts {
		if r.isAboutFile() && r.Type != "data.deleted" {
			n++
		}
	}
	return n
}

func TestLogMountAndDiskAgreeNowAndAtEachSync(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			daemon := w.startMounted()
			past := map[string]map[string]string{}
			for round := range 16 {
				for range 1 + random.IntN(15) {
					w.shuffle(random)
				}
				// Sync scans, so some rounds rely on notifications alone.
				if round%2 == 0 {
					daemon.awaitDisk()
				}
				w.ok("sync")
				onDisk := w.files(w.root)
				require.Equal(t, digests(onDisk), fold(w.receipts()), "round %d", round)
				require.Equal(t, onDisk, w.files(w.mount+"/current/shop"), "round %d", round)
				past[fmt.Sprint(len(w.receipts())-1)] = onDisk
				require.Equal(t, onDisk, w.files(w.mount+"/at/0s/shop"), "round %d", round)
				require.Len(t, w.files(w.mount+"/history"), countVersions(w.receipts()), "round %d", round)
			}
			requirePast := func() {
				for seq, onDisk := range past {
					require.Equal(t, onDisk, w.files(w.mount+"/at/"+seq+"/shop"), "at/%s", seq)
				}
			}
			requirePast()
			daemon.stop()
			w.remove(w.state + "/cache")
			w.startMounted()
			require.Equal(t, w.files(w.root), w.files(w.mount+"/current/shop"))
			requirePast()
			w.ok("verify")
		})
	}
}
