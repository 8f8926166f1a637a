//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func (w *world) lastSeq() string {
	w.Helper()
	w.ok("sync")
	return fmt.Sprint(len(w.receipts()) - 1)
}

func TestShowDiffAndLog(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("memory/a.md", "one\n")
		w.write("memory/a.md.old", "unchanged\n")
		w.write("gone.md", "doomed\n")
		begin()
		first := w.lastSeq()
		w.write("memory/a.md", "two\n")
		w.remove("gone.md")
		second := w.lastSeq()
		w.write("memory/a.md", "three\n")
		require.Contains(w, w.ok("diff", "shop/memory/a.md"), "-two\n+three\n", "recorded or not")
		w.ok("sync")

		require.Equal(w, "three\n", w.ok("show", w.path("memory/a.md")))
		require.Equal(w, "one\n", w.ok("show", "./shop/memory/a.md", "--at", first))
		require.Contains(w, w.exits(1, "show", "shop/gone.md").stderr, "Try: sidecar show shop/gone.md --at ")
		require.Contains(w, w.exits(1, "show", "shop/memory").stderr, "is a folder")
		require.Contains(w, w.exits(1, "show", "shop/memory/a.md", "--at", "3d").stderr, "had not been recorded")
		require.Contains(w, w.exits(1, "show", "shop/memory/a.md", "--at", "999").stderr, "there is no receipt 999")
		require.Contains(w, w.exits(1, "diff", "shop/typo.md").stderr, "nothing has been recorded as shop/typo.md")
		require.Contains(w, w.exits(1, "log", "/etc/passwd").stderr, "is in no watched root")

		between := w.ok("diff", "--from", first, "--to", second)
		require.Contains(w, between, "-one\n+two\n")
		require.Contains(w, between, "+++ /dev/null\n@@ -1 +0,0 @@\n-doomed\n")
		require.NotContains(w, w.ok("diff", "shop"), "unchanged")
		require.Empty(w, w.ok("diff"))

		require.Equal(w, []string{"created shop/memory/a.md", "updated shop/memory/a.md", "updated shop/memory/a.md"},
			changes(w.receipts("shop/memory/a.md")))
		require.ElementsMatch(w, []string{"deleted shop/gone.md", "updated shop/memory/a.md"},
			changes(w.receipts("--since", first, "--until", second)))
		require.Regexp(w, `(?s)updated +shop/memory/a.md.*-one\n\+two\n.*-two\n\+three\n`, w.ok("log", "--patch", "shop/memory"))
		require.Equal(w, w.read(w.state+logFile), w.ok("log", "--json"))
	})
}

func TestLogFollowsAcrossRuns(t *testing.T) {
	w := newWorld(t)
	w.record()
	follower := w.spawn(w.program(sidecar, "log", "--follow", "--json"))
	follower.awaitText(follower.stdout, "capability.revoked")
	daemon := w.start("--no-mount")
	w.write("a.md", "while running")
	follower.awaitVersion("shop/a.md", "while running")
	daemon.stop()
	w.write("a.md", "while stopped")
	w.ok("sync")
	follower.awaitVersion("shop/a.md", "while stopped")
	require.Equal(t, w.ok("log", "--json"), follower.stdout.String())
}

func TestCommandsThatReadChangeNothing(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	w.write("CLAUDE.md", tampered)
	w.write("new.md", "new")
	for range 2 {
		before := w.files(w.state)
		s := w.status(1, "--deep")
		require.Equal(t, 2, s.Unrecorded)
		require.Equal(t, 3, s.Files)
		require.Contains(t, w.ok("diff"), "+"+tampered)
		w.ok("log", "--patch")
		w.ok("show", "shop/note.md")
		w.ok("verify")
		require.Equal(t, before, w.files(w.state))
		require.Empty(t, w.files(w.dir+"/tmp"))
		w.remove(w.state + "/cache")
	}
	info, err := os.Stat(w.state)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestStatusJSONHasNoNulls(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		empty := w.exits(3, "status", "--json").stdout
		begin()
		for _, text := range []string{empty, w.ok("status", "--json")} {
			require.NotContains(w, text, "null")
			for _, list := range []string{"changed", "added", "removed", "unchecked", "refused", "incidents", "unloaded", "reflection"} {
				require.Contains(w, text, `"`+list+`": []`)
			}
		}
		if !w.status(0).Running {
			w.status(3, "--require-running")
		} else {
			w.status(0, "--require-running")
		}
	})
}

func TestStatusFitsOneScreenAndItsCommandsCanBePasted(t *testing.T) {
	w := newWorld(t)
	state := w.dir + "/my state"
	w.ok("run", "--once", w.root, "--state", state)
	w.write("pinned/it's $(touch pwned)\n.md", tampered)
	lines := strings.Split(w.exits(1, "status", "--state", state).stdout, "\n")
	require.Equal(t, "ATTENTION  1 pin differs from what you approved", lines[0])
	_, accept, _ := strings.Cut(lines[4], "to accept: ")
	require.Zero(t, w.finish(w.program("bash", "-c", accept+" --yes")).code, accept)
	require.NoFileExists(t, w.dir+"/pwned")
	w.ok("status", "--state", state)

	for i := range 40 {
		w.write(fmt.Sprint("pinned/", i), tampered)
		w.link(fmt.Sprint("pinned/link", i), "/nowhere")
		w.link(fmt.Sprint("link", i), "/nowhere")
	}
	screen := w.screen("status", "--state", state)
	require.LessOrEqual(t, strings.Count(screen, "\n"), 23, screen)
	require.Contains(t, screen, "80 pins differ")
}

func TestRootsFromTheCommandLineAndTheConfiguration(t *testing.T) {
	w := newWorld(t)
	home := w.dir + "/home"
	for _, path := range []string{"/a/memory/x.md", "/b/memory/x.md", "/b/memory/inner/x.md", "/c/sidecar/x.md", "/notes/owner/x.md", "/notes/drafts/x.md"} {
		w.write(home+path, path)
	}
	w.write(w.config, "\ufeff[[root]]\r\nname = \"mine\"\r\npath = \"~/notes\"\r\nexclude = [\"drafts/**\"]\r\npin = [\"owner/**\"]\r\n\r\n")
	w.ok("run", "--once", home+"/a/memory", home+"/b/memory/", home+"/b/memory/inner", home+"/c/sidecar")
	want := []string{"created memory/x.md", "created b-memory/x.md", "created inner/x.md", "created c-sidecar/x.md", "created sidecar/sidecar.toml"}
	require.ElementsMatch(t, want, changes(w.receipts()))
	w.ok("run", "--once")
	require.ElementsMatch(t, append(want, "created mine/owner/x.md"), changes(w.receipts()))
	require.Equal(t, 2, w.status(0).Pins.Count)
}

func TestForgetKeepsTheHistory(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", "kept")
	w.write(w.dir+"/other/b.md", "b")
	w.startMounted(w.dir + "/other")
	require.Len(t, w.files(w.mount+"/current"), 2)
	require.Contains(t, w.exits(1, "forget", "shop/a.md").stderr, "is not a root")
	w.ok("forget", w.root)
	w.write("a.md", "not watched")
	w.ok("sync")
	require.Equal(t, map[string]string{"other/b.md": "b"}, w.files(w.mount+"/current"))
	require.Equal(t, "kept", w.ok("show", "shop/a.md"))
	require.Equal(t, 1, w.status(0).Files)
}

func TestRunPrintsOneLinePerChange(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	daemon := w.spawn(w.program(sidecar, "run", "--no-mount", w.root))
	daemon.awaitText(daemon.stderr, "Guarding 1 pin")
	w.write("CLAUDE.md", tampered)
	daemon.awaitText(daemon.stdout, "ALARM")
	daemon.stop()
	require.Regexp(t, `^\S+ \S+ +6  updated   shop/CLAUDE.md  26 B.*\n\S+ \S+ +7  ALARM     shop/CLAUDE.md  pin changed without approval, by .*\n$`,
		daemon.stdout.String())
}

func TestTheDemoSuggestsCommandsThatWork(t *testing.T) {
	w := newWorld(t)
	needFUSE(t)
	w.write(w.config, "not = 'read by the demo'")
	demo := w.spawn(w.program(sidecar, "run", "--demo", "--mount", w.mount))
	demo.awaitText(demo.stdout, "sidecar reflect status")
	w.remove(w.config)
	var output string
	for line := range strings.Lines(demo.stdout.String()) {
		if command, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "  "); ok {
			r := w.finish(w.program("sh", "-c", strings.Replace(command, " restore", " restore --yes", 1)))
			require.Empty(t, r.stderr, command)
			output += r.stdout
		}
	}
	for _, want := range []string{"memory was lost, and 1 pin changed", "+- Deploy whenever you like.", "The payment webhook", "Restored 8 files", "RUNNING  session-demo"} {
		require.Contains(t, output, want)
	}
	require.Contains(t, w.read(w.mount+"/status.json"), `"state": "ok"`)
	demo.stop()
	require.Empty(t, w.files(w.dir+"/tmp"))
	require.NoDirExists(t, w.state)
}

func TestVersion(t *testing.T) {
	w := newWorld(t)
	reported := decode[map[string]string](t, w.ok("version", "--json"))["version"]
	require.NotEmpty(t, reported)
	require.Equal(t, "sidecar "+reported+"\n", w.ok("version"))
}
