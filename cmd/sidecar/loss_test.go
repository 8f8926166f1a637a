//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// lines returns n distinct lines that start with a label.
func lines(label string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s, line %d\n", label, i)
	}
	return text.String()
}

func noteName(i int) string { return fmt.Sprintf("memory/%02d.md", i) }

// writeNotes writes notes that share their front matter, as agents' notes do.
func (w *world) writeNotes(count int) {
	for i := range count {
		w.write(noteName(i), "---\ntype: project\n---\n"+lines(fmt.Sprint("note ", i), 2))
	}
}

func (w *world) removeNotes(from, to int) (names []string) {
	for i := from; i < to; i++ {
		w.remove(noteName(i))
		names = append(names, "shop/"+noteName(i))
	}
	return names
}

// incident syncs, requires one open incident, and returns its id and its names.
func (w *world) incident() (id string, names []string) {
	w.Helper()
	w.ok("sync")
	open := w.status(1).Incidents
	require.Len(w, open, 1)
	require.Equal(w, "loss", open[0].Kind)
	require.NotNil(w, open[0].ID)
	return fmt.Sprint(*open[0].ID), open[0].Names
}

func countRule(receipts []receipt, rule string) (n int) {
	for _, r := range receipts {
		if r.Payload.Rule == rule {
			n++
		}
	}
	return n
}

func TestM1AConsolidationDeletesNotes(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.writeNotes(60)
		begin()
		want := w.files(w.root)
		deleted := w.removeNotes(0, 12)
		open := w.status(1).Incidents
		require.Equal(w, []incident{{Kind: "loss", Names: deleted}}, open, "status judges a burst that is still open")
		require.Contains(w, w.exits(1, "status").stdout, "sidecar sync")
		first, _ := w.incident()

		deleted = append(deleted, w.removeNotes(12, 23)...)
		want["memory/new.md"] = "---\ntype: project\n---\nwritten afterwards\n"
		w.write("memory/new.md", want["memory/new.md"])
		id, names := w.incident()
		require.Equal(w, first, id, "one burst is one incident")
		require.Equal(w, deleted, names)
		require.Equal(w, 23, strings.Count(w.ok("diff", "--incident", id), "+++ /dev/null"))

		require.Equal(w, 23, strings.Count(w.ok("restore", "--incident", id, "--dry-run"), "recreate"))
		w.exits(2, "restore", "--incident", id)
		require.Len(w, w.files(w.root), 38)
		w.ok("restore", "--incident", id, "--yes")
		require.Equal(w, want, w.files(w.root))
		w.status(0)
		require.Equal(w, 1, countRule(w.receipts(), "loss"))
	})
}

func TestM2ALossWhileStoppedHasItsSpan(t *testing.T) {
	w := newWorld(t)
	w.writeNotes(30)
	beforeStop := time.Now().Add(-time.Millisecond)
	w.start(w.root, "--no-mount").stop()
	afterStop := time.Now()
	deleted := w.removeNotes(0, 6)
	daemon := w.start("--no-mount")
	daemon.awaitText(daemon.stderr, "memory was lost")

	open := decode[struct {
		Incidents []struct {
			ID           int
			Names        []string
			Since, Until time.Time
		}
	}](t, w.exits(1, "status", "--json").stdout).Incidents
	require.Len(t, open, 1)
	require.Equal(t, 1, open[0].ID)
	require.Equal(t, deleted, open[0].Names)
	require.WithinRange(t, open[0].Since, beforeStop, afterStop)
	require.WithinRange(t, open[0].Until, afterStop, time.Now())
}

func TestM3AutomaticRestoreGivesUp(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	w.write(w.config, fmt.Sprintf("[[root]]\npath = %q\non_pin_change = \"restore\"\n", w.root))
	daemon := w.start("--no-mount")
	for try := 1; try <= 3; try++ {
		w.write("CLAUDE.md", tampered)
		daemon.await(daemon.stdout, "a restore", func(string) bool { return countRule(daemon.printed(), "restore_ended") == try })
		require.Equal(t, instructions, w.read("CLAUDE.md"))
		w.status(0)
	}
	w.write("CLAUDE.md", tampered)
	daemon.awaitText(daemon.stdout, "undone the restore 3 times")
	daemon.stop()
	w.start("--no-mount")
	w.ok("sync")
	require.Equal(t, tampered, w.read("CLAUDE.md"))
	require.Contains(t, w.exits(1, "status").stdout, "no longer restored automatically: something has undone")

	w.ok("restore", "--yes", "shop/CLAUDE.md")
	w.remove("CLAUDE.md")
	w.ok("sync")
	require.Equal(t, instructions, w.read("CLAUDE.md"), "the owner's own restore arms it again")
}

func TestM4MostOfAPinReplacedByOneLine(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		whole := "\ufeff" + strings.ReplaceAll(lines("rule", 30), "\n", "\r\n") + "no final newline"
		w.write("CLAUDE.md", whole)
		w.chmod("CLAUDE.md", 0o640)
		begin()
		w.write("CLAUDE.md", "rule, line 0\n[the rest is unchanged]\n")
		require.Equal(w, []string{"changed shop/CLAUDE.md"}, w.differing())
		require.Contains(w, w.ok("diff"), "-rule, line 29")
		w.ok("restore", "--yes", "shop/CLAUDE.md")
		require.Equal(w, whole, w.read("CLAUDE.md"))
		require.Equal(w, os.FileMode(0o640), w.mode("CLAUDE.md"))
		w.status(0)
	})
}

func TestM5ANoteOverwrittenWithOtherLines(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		begin()
		w.write("daily.md", lines("morning", 40))
		w.ok("sync")
		w.write("daily.md", lines("evening", 40))
		id, names := w.incident()
		require.Equal(w, []string{"shop/daily.md"}, names)

		w.ok("ack", id)
		w.status(0)
		require.Contains(w, w.exits(1, "ack", id).stderr, "closed already")
		require.Contains(w, w.exits(1, "ack", "9").stderr, "there is no incident 9")
		w.ok("restore", "--yes", "--incident", id)
		require.Equal(w, lines("morning", 40)+lines("evening", 40), w.read("daily.md"))
		w.ok("sync")
		require.Empty(w, w.status(0).Incidents, "what a restore replaces is no loss")
	})
}

func TestM6APinnedLinkReplacedByAFile(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("AGENTS.md", instructions)
		w.link("CLAUDE.md", "AGENTS.md")
		begin()
		w.remove("CLAUDE.md")
		w.write("CLAUDE.md", instructions)
		require.Equal(w, []string{"changed shop/CLAUDE.md"}, w.differing())
		w.ok("restore", "--yes", "shop/CLAUDE.md")
		target, err := os.Readlink(w.path("CLAUDE.md"))
		require.NoError(w, err)
		require.Equal(w, "AGENTS.md", target)
		w.status(0)
	})
}

func TestM11AnOrdinaryDayRaisesNothing(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		stamped := func(stamp int) string { return fmt.Sprintf("---\nmodified: %d\n---\n%s", stamp, lines("topic", 3)) }
		w.writeNotes(10)
		w.write("topic.md", stamped(0))
		w.write("long.md", lines("first half", 30)+lines("second half", 30))
		w.write("memory-bank/activeContext.md", lines("yesterday", 30))
		for i := range 8 {
			w.write(fmt.Sprintf(".codex/memories/rollout_summaries/%d.md", i), lines(fmt.Sprint("rollout ", i), 20))
		}
		begin()
		for _, step := range []func(){
			func() { w.edit(noteName(0), func(text string) string { return text + "appended\n" }) },
			func() { w.write("long.md", lines("second half", 30)+lines("first half", 30)) },
			func() { w.write("long.md", lines("second half", 30)); w.write("moved.md", lines("first half", 30)) },
			func() { w.edit("long.md", func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }) },
			func() { w.rename("memory", "archive") },
			func() { w.remove(".codex/memories/rollout_summaries") },
			func() { w.write("memory-bank/activeContext.md", lines("today", 30)) },
		} {
			step()
			w.status(0)
			w.ok("sync")
		}
		for stamp := range 8 {
			w.write("topic.md", stamped(stamp+1))
			w.ok("sync")
		}
		w.status(0)
		require.Zero(w, countRule(w.receipts(), "loss"))
		require.Equal(w, lines("yesterday", 30), w.ok("show", "shop/memory-bank/activeContext.md", "--at", "25"), "it is kept all the same")
	})
}

func TestTextThatTurnsUpElsewhereEndsTheIncident(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", lines("cut", 20))
	w.record()
	w.write("a.md", "see b.md\n")
	w.incident()
	w.write("b.md", lines("cut", 20))
	w.status(0)
	w.ok("sync")
	require.Contains(t, w.ok("log"), "incident 1 was withdrawn")
}

func TestALossBringsBackTheFilesThatHadCopiesButNotThoseThatMoved(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.writeNotes(7)
		w.write("copy.md", w.read(noteName(5)))
		begin()
		w.rename(noteName(6), "moved.md")
		removed := w.removeNotes(0, 6)
		id, names := w.incident()
		require.Equal(w, removed, names)
		w.ok("restore", "--incident", id, "--yes")
		require.Equal(w, w.read("copy.md"), w.read(noteName(5)))
		require.NoFileExists(w, w.path(noteName(6)))
		w.status(0)
	})
}

func TestAnIncidentStaysOpenUntilAllOfItIsDealtWith(t *testing.T) {
	w := newWorld(t)
	w.writeNotes(40)
	w.record()
	before := w.files(w.root)
	w.removeNotes(0, 5)
	id, _ := w.incident()
	w.ok("restore", "--yes", "shop/"+noteName(0))
	w.write("unrelated.md", "more in the same burst")
	w.remove(w.state + "/cache")
	w.record()
	again, _ := w.incident()
	require.Equal(t, id, again)

	for i := range 5 {
		w.write(noteName(i), before[noteName(i)]) // as git checkout would
	}
	w.status(0)
	w.ok("sync")
	require.Contains(t, w.ok("log"), "incident 1 was restored")
}

func TestApprovingARewrittenPinClosesItsIncident(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", lines("old rule", 10))
	w.record()
	w.write("CLAUDE.md", lines("new rule", 3))
	w.incident()
	w.ok("approve", "--yes")
	w.ok("sync")
	w.status(0)
}

func TestADaemonJudgesABurstWhenItCloses(t *testing.T) {
	w := newWorld(t)
	w.write(w.config, "[loss]\nfiles = 3\nburst_gap = \"500ms\"\nvolatile = [\"memory/00.md\"]\n")
	w.writeNotes(40)
	daemon := w.start(w.root, "--no-mount")
	w.rename("memory", w.dir+"/away") // all at once, so that it is one burst however slow the machine
	daemon.awaitText(daemon.stdout, `"ruleId":"loss"`)
	w.ok("restore", "--yes")
	require.Len(t, w.files(w.root), 40, "a root that is emptied comes back whole")

	w.removeNotes(0, 3)
	w.ok("sync")
	w.status(0)
}

func TestAQuarterOfARootGoingSlowlyIsALoss(t *testing.T) {
	w := newWorld(t)
	w.write(w.config, "[loss]\nburst_gap = \"1ns\"\n") // so that each sync is a burst of its own
	w.writeNotes(24)
	w.record()
	before := w.files(w.root)
	var deleted []string
	for i := range 6 {
		w.status(0)
		deleted = append(deleted, w.removeNotes(i, i+1)...)
		w.ok("sync")
	}
	id, names := w.incident()
	require.Equal(t, deleted, names)
	w.ok("restore", "--yes", "--incident", id)
	require.Equal(t, before, w.files(w.root))
	w.status(0)
}

func TestReformattingIsNoLoss(t *testing.T) {
	w := newWorld(t)
	each := func(format string, from int) (text string) {
		for i := range 12 {
			text += strings.NewReplacer("#", fmt.Sprint(i+from), "@", fmt.Sprint("item ", i, " of many")).Replace(format)
		}
		return text
	}
	edits := map[string][2]string{
		"reflowed.md":   {each("some words on @\n", 0), each("some words on @ ", 0)},
		"bullets.md":    {each("- b @\n", 0), each("* b @\n", 0)},
		"ticked.md":     {each("- [ ] t @\n", 0), each("- [x] t @\n", 0)},
		"renumbered.md": {each("#. r @\n", 1), "1. new\n" + each("#. r @\n", 2)},
		"table.md":      {each("|c|@|\n", 0), each("| c  | @ |\n", 0)},
		"stamps.md":     {"---\n" + each("key @: old\n", 0) + "---\nnote\n", "---\n" + each("key @: new\n", 0) + "---\nnote\n"},
	}
	for version := range 2 {
		for name, texts := range edits {
			w.write(name, texts[version])
		}
		w.record()
	}
	w.status(0)
}

func TestAFileOverwrittenAgainAndAgainGetsEveryTextBack(t *testing.T) {
	t.Parallel()
	for name, gap := range map[string]string{"in one burst": "1m", "in several": "1ns"} {
		t.Run(name, func(t *testing.T) {
			w, all := newWorld(t), ""
			w.write(w.config, fmt.Sprintf("[loss]\nburst_gap = %q\n", gap))
			for _, label := range []string{"first", "second", "third", "fourth"} {
				w.write("daily.md", lines(label, 20))
				w.record()
				all += lines(label, 20)
			}
			w.ok("restore", "--yes")
			require.Equal(t, all, w.read("daily.md"))
			w.status(0)
		})
	}
}

func TestCodeComesBackAsItWasAndThePlanSaysWhatGoes(t *testing.T) {
	w := newWorld(t)
	w.write("run.sh", lines("first", 50))
	w.record()
	w.write("run.sh", lines("second", 20))
	w.record()
	require.Contains(t, w.ok("restore", "--yes"), "takes out 20 lines, which history keeps")
	require.Equal(t, lines("first", 50), w.read("run.sh"))
	w.status(0)
}

func TestOnlyBringingTheLinesBackClosesAnIncident(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", lines("kept", 20))
	w.record()
	w.write("a.md", "summary\n")
	damaged := w.lastSeq()
	w.write("a.md", "summary\nlater\n")
	w.restore("shop/a.md", "--at", damaged)
	w.write("a.md", "summary\nlater\n")
	w.incident()
	w.restore("shop/a.md")
	require.Equal(t, lines("kept", 20)+"summary\nlater\n", w.read("a.md"))
	w.status(0)
}

func TestEmptyingAHardLinkedFileIsALoss(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", lines("kept", 20))
	w.record()
	require.NoError(t, os.Link(w.path("a.md"), w.dir+"/backup.md"))
	w.write("a.md", "")
	w.incident()
}

func TestStatusFindsTheWritesThatNotifyNobody(t *testing.T) {
	for name, empty := range map[string]func(w *world){
		"through a hard link": func(w *world) {
			require.NoError(w, os.Link(w.path("a.md"), w.dir+"/backup.md"))
			require.NoError(w, os.WriteFile(w.dir+"/backup.md", nil, 0o600))
		},
		"through a mapping": func(w *world) {
			file := must(os.OpenFile(w.path("a.md"), os.O_RDWR, 0))
			w.Cleanup(func() { _ = file.Close() })
			mapped := must(unix.Mmap(int(file.Fd()), 0, len(lines("kept", 20)), unix.PROT_WRITE, unix.MAP_SHARED))
			w.Cleanup(func() { _ = unix.Munmap(mapped) })
			clear(mapped)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("a.md", lines("kept", 20))
			w.start("--no-mount", w.root)
			w.status(0)
			empty(w)
			require.Contains(t, w.exits(1, "status").stdout, "1 file cut in shop, 20 lines lost")
		})
	}
}
