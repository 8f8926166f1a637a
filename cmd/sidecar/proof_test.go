//go:build linux

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func asSavedOnWindows(text string) string {
	return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n\r\n"
}

func TestAThirdPartyChecksAProofWithOnlyTheKey(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("note.md", "first\n")
		w.write("private.md", "nobody's business\n")
		begin()
		seq := gjson.Get(w.ok("log", "--json", "shop/note.md"), "seq").Raw
		proof, key := w.ok("proof", seq), w.ok("proof", "key")
		require.Regexp(w, `^c2sp.org/tlog-proof@v1\nextra \S+\nindex `+seq+`\n(\S{44}\n)+\nsidecar/`, proof)
		w.write(w.dir+"/proof", proof)
		w.ok("proof", "check", "proof")

		third := newSerialWorld(w.T)
		third.write(third.dir+"/proof", asSavedOnWindows(proof))
		third.write(third.dir+"/key.pub", asSavedOnWindows(key))
		require.Contains(w, third.exits(2, "proof", "check", "proof").stderr, "add --key")
		require.Empty(w, third.files(third.dir+"/home"))
		third.env = []string{"GORACE=atexit_sleep_ms=0 halt_on_error=1"}
		require.Regexp(w, `found +shop/note.md`, third.ok("proof", "check", "proof", "--key", "key.pub"))
		checked := third.ok("proof", "check", "proof", "--key", key, "--json")
		require.JSONEq(w, w.ok("log", "--json", "shop/note.md"), gjson.Get(checked, "receipt").Raw)

		third.write(third.dir+"/proof.json", w.ok("proof", seq, "--json"))
		third.write(third.dir+"/key.json", asSavedOnWindows(w.ok("proof", "key", "--json")))
		require.JSONEq(w, checked, third.ok("proof", "check", "proof.json", "--key", "key.json", "--json"))

		for _, part := range []string{"extra ", "index ", "sidecar/", "— sidecar/"} {
			third.write(third.dir+"/twin", flip(proof, strings.Index(proof, part)+len(part)))
			require.Contains(w, third.exits(1, "proof", "check", "twin", "--key", key).stdout, "the proof does not hold")
		}
		require.Equal(w, "false", gjson.Get(third.exits(1, "proof", "check", "twin", "--key", key, "--json").stdout, "ok").Raw)
	})
}

func TestBadInputToTheEvidenceCommands(t *testing.T) {
	w, other := newWorld(t), newSerialWorld(t)
	for _, command := range [][]string{{"checkpoint"}, {"proof", "0"}, {"proof", "key"}} {
		w.exits(3, command...)
	}
	w.smallRecord()
	other.record()
	w.write(w.dir+"/proof", w.ok("proof", "0"))
	require.Contains(t, w.exits(1, "proof", "9").stderr, "the log has 9")
	require.Contains(t, w.exits(2, "proof", "last").stderr, "not a receipt's number")
	require.Contains(t, w.exits(1, "proof", "check", "proof", "--key", other.ok("proof", "key")).stdout, "not signed with this key")
	require.Contains(t, w.exits(1, "proof", "check", w.path("note.md")).stdout, "not a C2SP tlog-proof")
	require.Contains(t, w.exits(2, "proof", "check", "/dev/zero").stderr, "the limit")
	for _, key := range []string{"", "absent", "a+b+c", w.state + "/key", w.read(w.state + "/key")} {
		r := w.exits(2, "proof", "check", "proof", "--key", key)
		require.NotContains(t, r.stdout+r.stderr, "PRIVATE")
	}
	w.exits(2, "verify", "--checkpoint", "")
	require.Contains(t, w.exits(1, "verify", "--checkpoint", w.path("note.md")).stderr, "not a valid checkpoint")

	w.edit(w.state+logFile, func(log string) string { return flip(log, 20) })
	require.Empty(t, w.exits(4, "checkpoint").stdout)
	require.Empty(t, w.exits(4, "proof", "5").stdout)
}

func TestTheEvidenceCommandsWorkOnACopyOfTheLog(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	copied := w.dir + "/copy"
	require.NoError(t, os.CopyFS(copied+"/log", os.DirFS(w.state+"/log")))
	for _, name := range []string{"/format", "/key.pub", headFile} {
		w.write(copied+name, w.read(w.state+name))
	}
	before := w.files(copied)
	for _, command := range [][]string{{"checkpoint"}, {"proof", "3"}, {"proof", "key"}} {
		require.Equal(t, w.ok(command...), w.ok(append(command, "--state", copied)...))
	}
	require.Equal(t, w.replay(0).Order, w.replay(0, "--state", copied).Order)
	require.Contains(t, w.ok("replay", "--state", copied), "3 not in this copy")
	w.write(w.dir+"/then", asSavedOnWindows(w.ok("checkpoint")))
	require.Contains(t, w.ok("verify", "--state", copied, "--checkpoint", "then"), "this copy holds no versions")
	require.Equal(t, before, w.files(copied))

	w.write("note.md", "third\n")
	w.ok("sync")
	w.write(w.dir+"/now", w.ok("checkpoint", "--json"))
	w.ok("verify", "--checkpoint", "then")
	require.Contains(t, w.exits(4, "verify", "--state", copied, "--checkpoint", "now").stdout, "rolled-back")

	w.edit(copied+logFile, func(log string) string { return flip(log, 20) })
	for _, command := range []string{"verify", "replay", "checkpoint"} {
		r := w.exits(4, command, "--state", copied)
		require.Contains(t, r.stdout+r.stderr, "receipt 0 is not")
		require.NotContains(t, r.stdout+r.stderr, "recover")
	}
}
