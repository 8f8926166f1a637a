//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sidecar/memory/host"

	"github.com/stretchr/testify/require"
)

func format1() string { return must(filepath.Abs("../../testdata/state-1")) }

// openFormat1 gives the world a copy of a state that an earlier release wrote.
func (w *world) openFormat1() {
	require.NoError(w, os.CopyFS(w.state, os.DirFS(format1())))
	w.chmod(w.state, 0o700)
}

func TestAStateOfFormat1OpensWhole(t *testing.T) {
	w := newWorld(t)
	w.openFormat1()
	require.Contains(t, w.ok("verify"), "28 stored versions verify; 2 shredded")
	w.ok("replay")
	require.Contains(t, w.ok("replay", "--context"), "The pin shop/CLAUDE.md has changed")
	require.Equal(t, w.read(w.state+"/log/000000000000.jsonl"), w.ok("log", "--json"))
	require.Equal(t, "Never deploy on a Friday.\n", w.ok("show", "--approved", "shop/CLAUDE.md"))
	require.Contains(t, w.ok("diff", "--incident", "2"), "-Note 6: the order 66 shipped late.")
	require.Equal(t, 27, w.showEveryVersion()) // the other is the context block
}

// showEveryVersion checks each stored content against its receipt, and counts them.
func (w *world) showEveryVersion() int {
	receipts, shredded, read := w.receipts(), map[string]bool{}, map[string]bool{}
	for _, r := range receipts {
		shredded[r.Payload.Ref.Hash] = shredded[r.Payload.Ref.Hash] || r.Payload.Shredded
	}
	for _, r := range receipts {
		if ref := r.Payload.Ref; r.isAboutFile() && r.Type != "data.deleted" && ref.Stored && !shredded[ref.Hash] && !read[ref.Hash] {
			read[ref.Hash] = true
			require.Equal(w, ref.Hash, digest(w.ok("show", ref.ID, "--at", fmt.Sprint(r.Seq))), ref.ID)
		}
	}
	return len(read)
}

func TestAStateOfFormat1CarriesOn(t *testing.T) {
	const root = "/mnt/example/shop"
	w := newWorld(t)
	need(t, isolated, "a /mnt of its own")
	w.openFormat1()
	before := w.ok("log", "--json")
	w.ok("restore", "shop", "--at", fmt.Sprint(strings.Count(before, "\n")-1), "--yes")
	w.ok("restore", "--incident", "2", "--yes")
	require.Equal(t, "Note 2: the order 22 shipped late.\n", w.read(root+"/memory/n2.md"))
	require.Equal(t, "Never deploy on a Friday.\n", w.read(root+"/AGENTS.md"))

	after, carriedOn := strings.CutPrefix(w.ok("log", "--json"), before)
	require.True(t, carriedOn)
	require.Contains(t, after, `"session":"s2"`, "what was in the spool")
	w.ok("verify")
}

func TestAStateOfFormat1IsPackedAndKeepsItsReceiptsAndCheckpoints(t *testing.T) {
	w := newWorld(t)
	w.openFormat1()
	log := w.ok("log", "--json")
	w.write(w.dir+"/checkpoint", w.ok("checkpoint"))
	require.Equal(t, "1\n", w.read(w.state+"/format"), "reading changes nothing")

	w.ok("run", "--once")
	require.Equal(t, "2\n", w.read(w.state+"/format"))
	require.True(t, strings.HasPrefix(w.ok("log", "--json"), log))
	w.ok("verify", "--checkpoint", w.dir+"/checkpoint")
	require.NoFileExists(t, w.state+"/blobs/000002.pack", "its versions were packed")
	require.GreaterOrEqual(t, w.showEveryVersion(), 27)
}

func TestAStateOfFormat2OpensWhole(t *testing.T) {
	w := newWorld(t)
	require.NoError(w, os.CopyFS(w.state, os.DirFS("../../testdata/state-2")))
	w.chmod(w.state, 0o700)
	require.Contains(t, w.ok("verify"), "77 stored versions verify; 2 shredded")
	w.ok("replay")
	require.Equal(t, w.read(w.state+logFile), w.ok("log", "--json"))
	require.Equal(t, "Never deploy on a Friday.\n", w.ok("show", "--approved", "shop/CLAUDE.md"))
	require.Contains(t, w.ok("diff", "--incident", "1"), "table facts: 40 rows, then 3")
	first := w.receipts("shop/memory/log.md")[0]
	require.Equal(t, first.Payload.Ref.Hash, digest(w.ok("show", "shop/memory/log.md", "--at", fmt.Sprint(first.Seq))))
}

func TestACopyOfFormat1OpensWhole(t *testing.T) {
	w := newWorld(t)
	copied := must(filepath.Abs("../../testdata/copy-1"))
	adopted := w.ok("adopt", copied+"/destination", "--identity", copied+"/identity.txt")
	require.Contains(t, adopted, "receipts and 5 versions")
	require.Equal(t, 5, w.showEveryVersion())
	w.ok("restore", "--yes")
	require.Equal(t, "Never deploy on a Friday.\n", w.read(w.dir+"/home/shop/CLAUDE.md"))
	require.Contains(t, w.read(w.dir+"/home/.claude/projects/"+host.Slug(w.dir+"/home/shop")+"/memory/MEMORY.md"), "Entry 62: the order shipped late.\n")
	w.status(0)
}
