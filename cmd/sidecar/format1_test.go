//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

	receipts, shredded, read := w.receipts(), map[string]bool{}, map[string]bool{}
	for _, r := range receipts {
		shredded[r.Payload.Ref.Hash] = shredded[r.Payload.Ref.Hash] || r.Payload.Shredded
	}
	for _, r := range receipts {
		if ref := r.Payload.Ref; r.isAboutFile() && r.Type != "data.deleted" && ref.Stored && !shredded[ref.Hash] && !read[ref.Hash] {
			read[ref.Hash] = true
			require.Equal(t, ref.Hash, digest(w.ok("show", ref.ID, "--at", fmt.Sprint(r.Seq))), ref.ID)
		}
	}
	require.Len(t, read, 27) // the other is the context block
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
