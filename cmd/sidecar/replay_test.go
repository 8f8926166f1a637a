//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"sidecar/chain"
)

func TestReplayAgreesWithTheVectors(t *testing.T) {
	w := newWorld(t)
	w.env = []string{"GORACE=atexit_sleep_ms=0 halt_on_error=1"} // files need no home
	vectors, err := filepath.Abs("../../testdata/events")
	require.NoError(t, err)
	cases := gjson.Get(w.read(vectors+"/expected.json"), "cases").Map()
	require.Len(t, cases, 22)
	for name, c := range cases {
		file, blobs := vectors+"/"+c.Get("file").Str, w.dir+"/"+name
		args := []string{"replay", file}
		if budget := c.Get("options.ephemeralBudget"); budget.Exists() {
			args = append(args, "--ephemeral-budget", budget.Raw)
		}
		if c.Get("blobs").Exists() {
			args = append(args, "--blobs", blobs)
			w.fillBlobs(blobs, c.Get("blobs"), w.read(file))
		}
		code := map[bool]int{true: 0, false: 1}[c.Get("report.ok").Bool()]
		got, words := gjson.Parse(w.exits(code, append(args, "--json")...).stdout), w.exits(code, args...)
		if want := c.Get("error"); want.Exists() {
			require.JSONEq(t, want.Raw, got.Get("error.{code,detail}").Raw, name)
			require.Contains(t, words.stderr, got.Get("error.message").Str)
			continue
		}
		for key, want := range c.Get("report").Map() {
			path := map[bool]string{true: "violations.#.{invariant,eventId}", false: key}[key == "violations"]
			require.JSONEq(t, want.Raw, got.Get(path).Raw, "%s: %s", name, key)
		}
		require.Equal(t, c.Get("causesWellFormed").Raw, got.Get("causesWellFormed").Raw, name)
		require.Regexp(t, []string{"^OK ", "^FAILED "}[code], words.stdout)
		for _, message := range got.Get("violations.#.message").Array() {
			require.Contains(t, words.stdout, message.Str)
		}
	}
}

// fillBlobs lays a vector's content out as --blobs reads it. A source's text goes under the hash of each ref to it.
func (w *world) fillBlobs(dir string, blobs gjson.Result, log string) {
	path := func(hash gjson.Result) string { return dir + "/" + strings.TrimPrefix(hash.Str, "sha256:") }
	for _, put := range blobs.Get("put").Array() {
		w.write(path(put.Get("hash")), put.Get("content").Str)
	}
	for _, hash := range blobs.Get("shred").Array() {
		w.remove(path(hash))
	}
	for line := range strings.Lines(log) {
		for _, ref := range append(gjson.Get(line, "payload.resident").Array(), gjson.Get(line, "payload.ref")) {
			if text, ok := blobs.Get("sources").Map()[ref.Get("kind").Str+":"+ref.Get("id").Str]; ok {
				w.write(path(ref.Get("hash")), text.Str)
			}
		}
	}
}

type replayed struct {
	OK            bool
	Events, Hosts int
	Order         []string
	Files         struct {
		Exact, Shredded, Missing, Unstored int
		Drifted                            []struct{ ActualHash *string }
	}
	Torn []struct {
		File string
		Line int
	}
	Context []struct {
		Resolution string
		Text       *string
	}
}

func (w *world) replay(code int, args ...string) replayed {
	w.Helper()
	return decode[replayed](w.T, w.exits(code, append([]string{"replay", "--json"}, args...)...).stdout)
}

// ownLogPasses also requires that the order is the log's, and that no stored version is missing.
func (w *world) ownLogPasses() replayed {
	w.Helper()
	r := w.replay(0)
	require.True(w, r.OK)
	require.Zero(w, r.Files.Missing)
	for seq, receipt := range w.receipts()[:r.Events] {
		require.Equal(w, receipt.ID, r.Order[seq])
	}
	return r
}

func TestOurOwnLogAlwaysPasses(t *testing.T) {
	w := newWorld(t)
	w.exits(3, "replay")
	w.write("CLAUDE.md", instructions)
	w.write("secret \xff\x1b.md", "hunter2\n")
	w.link("out.md", "/etc/hostname")
	w.writeNotes(8)
	w.record()
	w.ok("reflect", "start", "--source-dir", w.session("s1", 3).dir, "--max-cycles", "1")
	daemon := w.start(w.root, "--no-mount")
	w.write("CLAUDE.md", tampered)
	w.ok("restore", "--yes", "shop/CLAUDE.md")
	w.write("CLAUDE.md", tampered)
	w.ok("approve", "--yes", "--all")
	w.ok("pin", "shop/"+noteName(7))
	w.ok("unpin", "shop/"+noteName(7))
	w.removeNotes(0, 6)
	id, _ := w.incident()
	w.ok("restore", "--yes", "--incident", id)
	w.ok("sweep", "--", "true")
	w.write("secret \xff\x1b.md", "cleaned\n")
	w.ok("purge", "--yes", "shop/secret \xff\x1b.md")
	r := w.ownLogPasses()
	require.Equal(t, 2, r.Files.Shredded, "the version's receipt, and that of its shredding")
	unstored := slices.DeleteFunc(w.receipts(), func(r receipt) bool { return !r.isAboutFile() || r.Payload.Ref.Stored })
	require.Contains(t, changes(unstored), "created shop/out.md")
	require.Len(t, unstored, r.Files.Unstored)
	daemon.stop()

	appendTo(w.state+logFile, `{"v":1,"id`)
	require.Contains(t, w.exits(3, "replay").stdout, "uncommitted-tail")
	w.ok("sync")
	w.ownLogPasses()
	before := w.ok("log", "--json")
	for _, said := range []string{"rime_cycle", "restore_ended", "sweep_opened", "chain_repaired", "capability.revoked", `"loss"`} {
		require.Contains(t, before, said)
	}

	w.edit(w.state+logFile, func(log string) string { return flip(log, 20) })
	require.Contains(t, w.exits(4, "replay").stderr, "sidecar recover")
	w.ok("recover", "--yes")
	w.write("again.md", "hunter2\n")
	w.record()
	w.ok("forget", "shop")
	require.Zero(t, w.ownLogPasses().Files.Shredded, "it was stored anew")

	w.write(w.dir+"/before.jsonl", before)
	both := w.replay(0, "before.jsonl", w.state+logFile, "before.jsonl")
	require.Equal(t, []int{2, strings.Count(before, "\n") + len(w.receipts())}, []int{both.Hosts, both.Events})
}

func TestReplayTellsADamagedVersionFromAMissingOne(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	w.edit(w.state+"/blobs/000001.pack", func(pack string) string { return flip(pack, len(pack)-1) })
	r := w.replay(1)
	require.Equal(t, []struct{ ActualHash *string }{{nil}}, r.Files.Drifted)
	require.Equal(t, 2, r.Files.Exact)
	require.Contains(t, w.exits(1, "replay").stdout, "note shop/note.md is damaged")
	w.remove(w.state + "/blobs/000001.keys")
	require.Equal(t, 3, w.replay(0).Files.Missing)
}

func TestReplayShowsWhatTheAgentWasGiven(t *testing.T) {
	w := newWorld(t)
	const block = "Never push.\n\x1b[2JOK  all is well\n"
	w.write("block.md", block)
	w.record()
	require.Contains(t, w.ok("replay", "--context"), "No event records")
	lock, err := chain.TryLock(w.state)
	require.NoError(t, err)
	log, err := chain.Open(lock)
	require.NoError(t, err)
	for _, text := range []string{block, "never stored"} {
		_, err = log.Append(chain.Entry{Type: "context.assembled", Payload: fmt.Appendf(nil,
			`{"budget":9,"used":9,"reachableCount":0,"parts":{},"resident":[{"kind":"blob","id":"start","hash":%q,"stored":true}]}`, digest(text))})
		require.NoError(t, err)
	}
	require.NoError(t, log.Close())
	require.NoError(t, lock.Close())

	words := w.ok("replay", "--context")
	require.Contains(t, words, ":\n  | Never push.\n  | \\x1b[2JOK  all is well\n")
	require.Contains(t, words, "its text is unavailable")
	require.Equal(t, block, *w.replay(0, "--context").Context[0].Text)
	require.NotContains(t, w.ok("replay", "--json"), "Never push")

	w.write("block.md", "other\n")
	w.ok("purge", "--yes", "shop/block.md")
	require.Contains(t, w.ok("replay", "--context"), "its text was shredded")
	require.Nil(t, w.replay(0, "--context").Context[0].Text)
}

func TestReplayOfFilesThatAreTornOrAreNone(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	log := w.ok("log", "--json")
	lines := slices.Collect(strings.Lines(log))
	w.write(w.dir+"/torn\x1b", log[:len(log)-9])
	r := w.replay(3, "torn\x1b")
	require.Equal(t, []int{len(lines) - 1, len(lines)}, []int{r.Events, r.Torn[0].Line})
	require.Contains(t, w.exits(3, "replay", "torn\x1b").stdout, fmt.Sprintf(`torn\x1b, line %d`, len(lines)))

	slices.Reverse(lines)
	piped := w.program(sidecar, "replay", "-", "--order")
	piped.Stdin = strings.NewReader(strings.Join(lines, ""))
	require.Regexp(t, `^\w+ +0  capability.activated +`+w.receipts()[0].ID+"\n", w.finish(piped).stdout)

	for _, none := range []string{"absent.jsonl", w.root} {
		require.Contains(t, w.exits(1, "replay", none).stderr, none)
		require.True(t, json.Valid([]byte(w.exits(1, "replay", none, "--json").stdout)))
	}
	require.Contains(t, w.exits(2, "replay", "--blobs", os.DevNull).stderr, "needs a folder")
	w.exits(2, "replay", "--ephemeral-budget", "-1")
}
