//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func (w *world) mode(rel string) os.FileMode {
	w.Helper()
	info, err := os.Lstat(w.path(rel))
	require.NoError(w, err)
	return info.Mode()
}

// describe returns each entry below the root with its mode, and its content or target.
func (w *world) describe() map[string]string {
	entries := map[string]string{}
	_ = filepath.WalkDir(w.root, func(path string, entry os.DirEntry, err error) error {
		if err == nil {
			target, _ := os.Readlink(path)
			entries[path] = w.mode(path).String() + target
			if entry.Type().IsRegular() {
				entries[path] += w.read(path)
			}
		}
		return nil
	})
	return entries
}

// runRestore runs the command and returns the restore's number.
func (w *world) restore(args ...string) string {
	w.Helper()
	return fmt.Sprint(decode[struct{ Restore int }](w.T, w.ok(append([]string{"restore", "--yes", "--json"}, args...)...)).Restore)
}

func TestAMergeThatCouldNotBeStoredIsRefused(t *testing.T) {
	w := newWorld(t)
	older, newer := lines("older", 40), lines("newer", 40)
	limit := func(bytes int) { w.write(w.config, fmt.Sprintf("[history]\nmax_file = \"%dB\"\n", bytes)) }
	limit(len(older+newer) - 1)
	w.write("2026-01-01.md", older)
	w.record()
	w.write("2026-01-01.md", newer)
	w.incident()
	require.Contains(t, w.exits(1, "restore", "--yes").stderr, "larger than history.max_file")
	require.Equal(t, newer, w.read("2026-01-01.md"))

	limit(len(older + newer))
	id := w.restore()
	require.Equal(t, older+newer, w.read("2026-01-01.md"))
	require.Empty(t, w.status(0).Incidents)
	w.restore("--undo", id)
	require.Equal(t, newer, w.read("2026-01-01.md"))
}

func TestADeletedRootComesBackAndThatCanBeUndone(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]func(w *world, seq string) []string{
		"by name":    func(*world, string) []string { return []string{"shop"} },
		"at a point": func(w *world, seq string) []string { return []string{w.root, "--at", seq} },
		"as an incident": func(w *world, _ string) []string {
			id, _ := w.incident()
			return []string{"--incident", id}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
				w.writeNotes(6)
				w.write("CLAUDE.md", instructions)
				w.write("private/deep/odd\xff\n.bin", "\x00\xff")
				w.write("empty", "")
				w.write("run.sh", "#!/bin/sh\n")
				w.link("AGENTS.md", "CLAUDE.md")
				for rel, mode := range map[string]os.FileMode{"run.sh": 0o775, "private": 0o700, "": 0o750, "empty": 0o400} {
					w.chmod(rel, mode)
				}
				begin()
				before, seq := w.describe(), w.lastSeq()
				w.remove(w.root)

				id := w.restore(args(w, seq)...)
				require.Equal(w, before, w.describe())
				w.status(0)

				undo := w.restore("--undo", id)
				require.Len(w, w.describe(), 1, "only the root's own folder stays")
				w.restore("--undo", undo)
				require.Equal(w, before, w.describe())
				w.ok("verify")
			})
		})
	}
}

func TestRestoreByName(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("a.md", "first\n")
		w.write("gone.md", "last\n")
		w.write("CLAUDE.md", tampered)
		begin()
		w.write("CLAUDE.md", instructions)
		w.ok("approve", "--yes")
		w.write("a.md", "not even recorded yet\n")
		w.write("new.md", "made since\n")
		w.remove("gone.md")

		w.restore("shop/a.md", w.path("gone.md"), "shop/CLAUDE.md")
		require.Equal(w, map[string]string{"a.md": "first\n", "gone.md": "last\n", "new.md": "made since\n", "CLAUDE.md": instructions}, w.files(w.root))
		w.restore("shop/a.md")
		require.Equal(w, "not even recorded yet\n", w.read("a.md"), "what a restore replaces is recorded")
		require.Contains(w, w.exits(1, "restore", "--yes", "shop/new.md").stderr, "deletes nothing")
		require.Contains(w, w.ok("restore", "--yes"), "Nothing needs restoring")
	})
}

func TestRestoringAFolderAtAPointKeepsFilesMadeSince(t *testing.T) {
	w := newWorld(t)
	w.write("memory/a.md", "then")
	w.write("outside.md", "then")
	w.record()
	then := w.lastSeq()
	for _, name := range []string{"memory/a.md", "memory/new.md", "outside.md"} {
		w.write(name, "now")
	}
	w.restore("shop/memory", "--at", then)
	require.Equal(t, map[string]string{"memory/a.md": "then", "memory/new.md": "now", "outside.md": "now"}, w.files(w.root))
}

func TestRestoringAPinnedBlockKeepsTheTextRoundIt(t *testing.T) {
	w := newWorld(t)
	block := "<!-- pinned -->\n" + instructions + "<!-- /pinned -->\n"
	w.write("MEMORY.md", "# Memory\n"+block+"old note\n")
	w.record()
	for _, damaged := range []string{strings.Replace(block, instructions, tampered, 1), instructions, ""} {
		w.write("MEMORY.md", "# Memory\n"+damaged+"new note\n")
		w.restore("shop/MEMORY.md")
		require.Equal(t, "# Memory\n"+block+"new note\n", w.read("MEMORY.md"))
		w.status(0)
	}
}

func TestRestoringAnIncidentKeepsLaterEdits(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		names := []string{"appended.md", "edited.md", "reworded.md", "recreated.md"}
		for _, name := range names {
			w.write(name, "title\n\nintro\n"+lines(name, 10)+"end\n")
		}
		begin()
		for _, name := range names {
			w.write(name, "title\n\nintro\nsummary\nend\n")
		}
		w.remove("recreated.md")
		id, _ := w.incident()
		w.write("appended.md", "title\n\nintro\nsummary\nend\nnewer\n")
		w.write("edited.md", "better title\n\nintro\nsummary\nend\n")
		w.write("reworded.md", "title\n\nintro\nbetter summary\nend\n")
		w.write("recreated.md", "newer\n")

		w.restore("--incident", id)
		require.Equal(w, map[string]string{
			"appended.md":  "title\n\nintro\n" + lines("appended.md", 10) + "summary\nend\nnewer\n",
			"edited.md":    "better title\n\nintro\n" + lines("edited.md", 10) + "summary\nend\n",
			"reworded.md":  "title\n\nintro\n" + lines("reworded.md", 10) + "better summary\nend\n",
			"recreated.md": "title\n\nintro\n" + lines("recreated.md", 10) + "end\nnewer\n",
		}, w.files(w.root))
		w.status(0)
	})
}

func TestCodeThatWasEditedInTheDamagedLinesIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.write("tool.py", "start\n"+lines("code", 10)+"end\n")
	w.record()
	w.write("tool.py", "start\npass\nend\n")
	id, _ := w.incident()
	w.write("tool.py", "start\npass # edited\nend\n")
	require.Contains(t, w.exits(1, "restore", "--yes", "--incident", id).stderr, "shop/tool.py: it has been edited since, in the same lines")
	require.Equal(t, "start\npass # edited\nend\n", w.read("tool.py"))
	w.incident()
}

func TestRestoreNeverWritesThroughALink(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		w.write("a.md", "ours")
		w.write("sub/b.md", "ours")
		w.write(w.dir+"/outside/b.md", secret)
		w.record()
		then := w.lastSeq()
		w.link("a.md", w.dir+"/outside/b.md")
		w.link("sub", w.dir+"/outside")
		require.Contains(w, w.exits(1, "restore", "--yes", "shop", "--at", then).stderr, "nothing is written through a link")
		require.Equal(w, map[string]string{"b.md": secret}, w.files(w.dir+"/outside"))
		require.Equal(w, map[string]string{"a.md": "ours"}, w.files(w.root))
	})
}

func TestRestoreRefusesToReplaceWhatItCannotStore(t *testing.T) {
	w := newWorld(t)
	w.write(w.config, "[history]\nmax_file = \"1KiB\"\n")
	w.write("grown.md", "small")
	w.write("locked.md", "readable")
	w.unprivileged()
	w.record()
	then := w.lastSeq()
	w.write("grown.md", lines("too much", 200))
	w.write("locked.md", "recorded")
	w.ok("sync")
	w.write("locked.md", "never seen")
	w.chmod("locked.md", 0)
	refused := w.exits(1, "restore", "--yes", "shop", "--at", then).stdout
	require.Contains(t, refused, "is not stored (larger than history.max_file), and would be lost")
	require.Contains(t, refused, "cannot be checked: permission denied")
	w.chmod("locked.md", 0o644)
	require.Equal(t, map[string]string{"grown.md": lines("too much", 200), "locked.md": "never seen"}, w.files(w.root))
}

func TestAWriteThatRacesARestoreIsRecorded(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"it carries on": syscall.SIGCONT, "it is killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("journal.md", "start\n")
			w.record()
			then := w.lastSeq()
			// The restore is frozen once it has exchanged the names, and a writer that had the file open then writes.
			for raced := false; !raced; {
				w.write("journal.md", "before")
				held, err := os.OpenFile(w.path("journal.md"), os.O_WRONLY|os.O_APPEND, 0)
				require.NoError(t, err)
				restore := w.spawn(w.program(sidecar, "restore", "--yes", "shop/journal.md", "--at", then))
				for w.read("journal.md") != "start\n" {
					require.Empty(t, restore.stderr.String())
				}
				restore.freeze()
				raced = len(w.files(w.root)) == 2
				if raced {
					_, err = held.WriteString(", and a racing write")
				}
				require.NoError(t, errors.Join(err, held.Close()))
				restore.signal(signal)
				w.ok("sync")
			}
			require.Equal(t, map[string]string{"journal.md": "start\n"}, w.files(w.root))
			w.restore("shop/journal.md")
			require.Equal(t, "before, and a racing write", w.read("journal.md"))
		})
	}
}

func TestARestoreKilledHalfWayLeavesEachFileOldOrNew(t *testing.T) {
	w := newWorld(t)
	const count = 150
	version := func(label string, i int) string { return lines(fmt.Sprint(label, i), 200) }
	writeAll := func(label string) {
		for i := range count {
			w.write(noteName(i), version(label, i))
		}
	}
	writeAll("old")
	w.record()
	then, want := w.lastSeq(), w.files(w.root)
	for _, watched := range []int{0, 40, 90} {
		writeAll("new")
		restore := w.spawn(w.program(sidecar, "restore", "--yes", "shop", "--at", then))
		for w.read(noteName(watched)) != want[noteName(watched)] {
			require.Empty(t, restore.stderr.String())
		}
		restore.signal(syscall.SIGKILL)
		for i := range count {
			require.Contains(t, []string{digest(version("old", i)), digest(version("new", i))}, digest(w.read(noteName(i))))
		}
		w.ok("sync")
		require.Len(t, w.files(w.root), count, "the next writer clears up")
		require.Equal(t, digests(w.files(w.root)), fold(w.receipts()))
	}
	w.restore("shop", "--at", then)
	require.Equal(t, digests(want), digests(w.files(w.root)))
	w.ok("verify")
}

func TestRestoreDoesNotCallWhatItCannotReadRestored(t *testing.T) {
	w := newWorld(t)
	w.write("sub/note.md", "recorded")
	w.unprivileged()
	w.record()
	then := w.lastSeq()
	w.write("sub/note.md", "never seen")
	w.chmod("sub", 0)
	defer w.chmod("sub", 0o755)
	require.Contains(t, w.exits(1, "restore", "--yes", "shop", "--at", then).stdout, "shop/sub cannot be checked: permission denied")
}
