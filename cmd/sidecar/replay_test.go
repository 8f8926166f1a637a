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

	"sidecar/memory/host"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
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
	Turns         []struct{ Reconstructable bool }
	Files, Blocks struct {
		Exact, Shredded, Missing, Unstored int
		Drifted                            []struct{ ActualHash *string }
	}
	Torn []struct {
		File string
		Line int
	}
	Context []struct {
		Seq   int
		Agent string
		Text  *string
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
	w.ok("context", "--host", "claude")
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
	for _, said := range []string{"rime_cycle", "restore_ended", "sweep_opened", "chain_repaired", "context.assembled", "capability.revoked", `"loss"`} {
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

func TestReplayShowsWhatTheAgentWasGiven(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("CLAUDE.md", instructions)
		begin()
		require.Contains(w, w.ok("replay", "--context"), "No event records")
		var given []string
		for _, name := range []string{"CLAUDE.md", "AGENTS.md"} {
			w.write(name, tampered)
			w.ok("sync")
			given = append(given, w.ok("context", "--host", "claude"))
			require.Contains(w, given[len(given)-1], name)
		}
		if !w.status(1).Running {
			require.Regexp(w, `waiting +1 block .*\n.*sidecar sync`, w.ok("replay", "--context"))
		}
		w.ok("approve", "--yes", "--all")
		w.ok("sync")
		require.Empty(w, w.ok("context"), "what is replayed can no longer be assembled")

		r := w.replay(0, "--context")
		require.Equal(w, 2, r.Blocks.Exact)
		require.Len(w, r.Context, 2)
		for i, block := range r.Context {
			require.Equal(w, []string{"claude", given[i]}, []string{block.Agent, *block.Text})
			heading, rest, _ := strings.Cut(w.ok("replay", "--context", "--seq", fmt.Sprint(block.Seq)), ":\n")
			require.Regexp(w, fmt.Sprintf(`^Event %d of host \w+, given to Claude Code at 2\d{3}-`, block.Seq), heading)
			text, verdict, _ := strings.Cut(rest, "\nOK ")
			require.Equal(w, given[i], strings.ReplaceAll(text, "  | ", ""))
			require.NotContains(w, verdict, "waiting")
		}
		require.Contains(w, w.exits(1, "replay", "--context", "--seq", "0").stderr, "no event numbered 0")
		require.Empty(w, w.exits(1, "replay", "--context", "--seq", "99999", "--json").stdout)
		require.NotContains(w, w.ok("replay", "--json"), "The pin")
	})
}

func TestReplayNamesTheSessionThatAHookBriefed(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	w.record()
	w.write("CLAUDE.md", tampered)
	a := w.agent("claude", "s1")
	given := a.call("SessionStart", nil).context
	require.Equal(t, "ask", a.proposes("echo x > "+w.path("CLAUDE.md")).verdict)
	w.ok("sync")
	w.ownLogPasses()
	require.Equal(t, given, *w.replay(0, "--context").Context[0].Text)
	require.Contains(t, w.ok("replay", "--context"), "given to Claude Code in session s1 at ")
}

func TestReplayOfABlockThatIsDamagedOrShredded(t *testing.T) {
	w := newWorld(t)
	const index = "memory/MEMORY.md"
	w.root = w.dir + "/home/.claude/projects/" + host.Slug(w.root)
	w.write(index, strings.Repeat("- a note\n", 200)+"- hunter2\n")
	w.ok("run", "--once")
	require.Contains(t, w.ok("context", "--host", "claude"), "hunter2")
	w.ok("sync")
	require.Contains(t, w.ok("replay", "--context"), "- hunter2\n")

	flipLast := func(pack string) string { return flip(pack, len(pack)-1) }
	pack := w.read(w.state + "/blobs/000001.pack")
	w.edit(w.state+"/blobs/000001.pack", flipLast)
	r := w.replay(1, "--context")
	require.Len(t, r.Blocks.Drifted, 1)
	require.False(t, r.Turns[0].Reconstructable)
	require.Contains(t, w.exits(1, "replay", "--context").stdout, "its stored text has drifted")
	w.write(w.state+"/blobs/000001.pack", pack)

	w.write(index, strings.Repeat("- a note\n", 200))
	w.ok("purge", "--yes", w.path(index))
	require.Contains(t, w.ok("replay", "--context"), "its text was shredded")
	r = w.replay(0, "--context")
	require.Equal(t, 1, r.Blocks.Shredded)
	require.Nil(t, r.Context[0].Text)
}

func TestAnotherWritersTextCannotPassForTheVerdict(t *testing.T) {
	w := newWorld(t)
	const text = "Never push.\n\x1b[2JOK  all is well\n"
	w.write(w.dir+"/blobs/"+strings.TrimPrefix(digest(text), "sha256:"), text)
	w.write(w.dir+"/log", fmt.Sprintf(`{"v":1,"id":"a","host":"h","seq":4,"causes":[],"at":0,"type":"context.assembled","payload":`+
		`{"budget":9,"used":9,"reachableCount":0,"parts":{},"resident":[{"kind":"note","id":"kept","hash":%q},{"kind":"chat","id":"gone","hash":%q}]}}`,
		digest(text), digest("never stored")))
	require.Contains(t, w.ok("replay", "log", "--blobs", "blobs", "--context"),
		"Event 4 of host h, note kept:\n  | Never push.\n  | \\x1b[2JOK  all is well\n\nEvent 4 of host h, chat gone: its text is unavailable\n")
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
	w.exits(2, "replay", "--seq", "1")
	require.Contains(t, w.exits(1, "replay", "/dev/zero").stderr, "line 1: the line is not JSON")
}
