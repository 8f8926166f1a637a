//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestF4ARestoreLeavesTheEditsThatOnlySharedTheMinute(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		const token = "token: hunter2\n"
		index := "- [Deploys](deploys.md)\n"
		w.writeNotes(12)
		w.write("CLAUDE.md", instructions)
		w.write("deploys.md", lines("deploy", 10)+token)
		w.write("short.md", "# Keys\n"+token)
		w.write("MEMORY.md", index+"- [A note](memory/03.md)\n")
		w.edit(noteName(0), func(text string) string { return text + token })
		begin()

		for _, name := range []string{"deploys.md", "short.md", noteName(0)} {
			w.edit(name, func(text string) string { return strings.Replace(text, token, "", 1) })
		}
		w.write("CLAUDE.md", instructions+"A new rule.\n")
		w.ok("sync")
		want := w.files(w.root)
		w.write("MEMORY.md", index)
		deleted := w.removeNotes(0, 8)
		id, names := w.incident()
		require.Equal(w, append([]string{"shop/MEMORY.md"}, deleted...), names, "an index's entries belong to their notes")

		plan := w.ok("restore", "--incident", id, "--dry-run")
		for _, name := range []string{"CLAUDE.md", "deploys.md", "short.md"} {
			require.Regexp(w, `keep +shop/`+name, plan)
		}
		done := decode[struct{ Kept []string }](w.T, w.ok("restore", "--incident", id, "--yes", "--json"))
		require.Equal(w, []string{"shop/CLAUDE.md", "shop/deploys.md", "shop/short.md"}, done.Kept)
		require.Equal(w, want, w.files(w.root))
		require.Empty(w, w.status(1).Incidents, "only the pin's new line waits")
	})
}

func TestF5EachMemoryIsJudgedAndRestoredByItself(t *testing.T) {
	t.Parallel()
	for home, memory := range map[string]string{".claude": "projects/-src-%s/memory/", ".openclaw": "workspace-%s/memory/"} {
		t.Run(home, func(t *testing.T) {
			withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
				note := func(project string, i int) string { return fmt.Sprintf(home+"/"+memory+"%d.md", project, i) }
				for _, project := range []string{"a", "b", "c"} {
					for i := range 7 {
						w.write(note(project, i), lines(fmt.Sprint(project, i), 30))
					}
				}
				w.write(note("c", 7), w.read(note("a", 0))) // of no use to the agent in a
				begin()
				w.write(note("b", 0), lines("b0", 22))
				w.remove(note("b", 1))
				want := w.files(w.root)
				for i := range 6 {
					w.remove(note("a", i))
				}
				id, names := w.incident()
				require.Len(w, names, 6)

				w.write(note("c", 0), "")
				w.ok("sync")
				require.Len(w, w.status(1).Incidents, 2)
				w.restore("--incident", id)
				want[note("c", 0)] = ""
				require.Equal(w, want, w.files(w.root))
			})
		})
	}
}

func TestF5ASmallMemoryThatIsWipedIsALossAndOneThatMovesIsNot(t *testing.T) {
	w := newWorld(t)
	for _, project := range []string{"a", "b", "c"} {
		w.write(".claude/projects/-"+project+"/memory/1.md", lines(project+" one", 3))
		w.write(".claude/projects/-"+project+"/memory/2.md", lines(project+" two", 3))
	}
	w.record()
	w.rename(".claude/projects/-a", ".claude/projects/-renamed")
	w.ok("sync")
	w.status(0)
	want := w.files(w.root)
	w.remove(".claude/projects")
	require.Len(t, w.status(1).Incidents, 3)
	w.restore()
	require.Equal(t, want, w.files(w.root))
}

func TestF21AnOverwriteIsUndoneWithoutLosingWhatItWrote(t *testing.T) {
	t.Parallel()
	morning, evening, night := lines("morning", 20), lines("evening", 5), lines("night", 2)
	for name, stamp := range map[string]func(save int) string{
		"plain":     func(int) string { return "" },
		"restamped": func(save int) string { return fmt.Sprintf("---\nname: daily\nmodified: %d\n---\n\n", save) },
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
				w.write("daily.md", stamp(1)+morning)
				begin()
				before := w.lastSeq()
				w.write("daily.md", stamp(2)+evening)
				w.incident()
				undo := w.restore()
				require.Equal(w, stamp(2)+morning+evening, w.read("daily.md"))
				w.status(0)

				w.restore("--undo", undo)
				w.write("daily.md", stamp(3)+evening+night)
				w.restore("--incident", "1")
				require.Equal(w, stamp(3)+morning+evening+night, w.read("daily.md"))
				w.restore("shop/daily.md", "--at", before)
				require.Equal(w, stamp(1)+morning, w.read("daily.md"))
			})
		})
	}
}

func TestF21APinComesBackExactlyAndItsBlocksAsApproved(t *testing.T) {
	w := newWorld(t)
	block := func(rule string) string { return "<!-- pinned -->\n" + rule + "<!-- /pinned -->\n" }
	w.write("CLAUDE.md", lines("rule", 20))
	w.write("MEMORY.md", block(instructions)+lines("morning", 20))
	w.record()
	w.write("CLAUDE.md", lines("other", 5))
	w.write("MEMORY.md", block(tampered)+lines("evening", 5))
	id, _ := w.incident()
	w.restore("--incident", id)
	require.Equal(t, map[string]string{"CLAUDE.md": lines("rule", 20), "MEMORY.md": block(instructions) + lines("morning", 20) + lines("evening", 5)}, w.files(w.root))
	w.status(0)
}

func TestF21AJSONFileComesBackAsJSONWithItsNewEntries(t *testing.T) {
	w := newWorld(t)
	var entries []string
	for i := range 20 {
		entries = append(entries, fmt.Sprintf("  \"fact %d\": [%d, true]", i, i))
	}
	w.write("memory.json", "{\n"+strings.Join(entries, ",\n")+"\n}\n")
	w.record()
	w.write("memory.json", `{"new": "fact"}`)
	w.restore()
	require.JSONEq(t, "{"+strings.Join(entries, ",")+`, "new": "fact"}`, w.read("memory.json"))
	w.status(0)
}

func TestF8AFileThatABackupLinksToStaysStored(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("note.md", lines("fact", 20))
		w.write("old name.md", "kept\n")
		w.write("swapped.md", "ours\n")
		w.write("twin.md", "same\n")
		begin()
		require.Zero(w, w.finish(w.program("cp", "-al", w.root, w.dir+"/backup")).code)
		w.write("note.md", lines("fact", 21))
		w.rename("old name.md", "new name.md")
		w.ok("sync")
		w.status(0)
		require.Equal(w, lines("fact", 21), w.ok("show", "shop/note.md"))
		require.Equal(w, "kept\n", w.ok("show", "shop/new name.md"))
		w.write("note.md", "")
		w.restore()
		require.Equal(w, lines("fact", 21), w.read("note.md"))

		w.remove(w.dir + "/backup")
		for name, content := range map[string]string{"swapped.md": secret, "twin.md": "same\n"} {
			w.remove(name) // which frees its inode's number for the next file
			w.write(w.dir+"/outside/"+name, content)
			require.NoError(w, os.Link(w.dir+"/outside/"+name, w.path(name)))
		}
		w.ok("sync")
		w.write("twin.md", secret)
		w.ok("sync")
		require.Equal(w, []obstacle{{"shop/swapped.md", "hard link"}, {"shop/twin.md", "hard link"}}, w.status(3).Unchecked)
		require.NotContains(w, w.ok("log", "--patch"), secret)
	})
}

func TestAFileThatOutgrowsWhatIsStoredIsUnchecked(t *testing.T) {
	w := newWorld(t)
	w.write(w.config, "[history]\nmax_file = \"1KiB\"\n")
	w.write("always.bin", lines("large", 200))
	w.write("log.md", lines("entry", 2))
	w.record()
	w.status(0)
	w.write("log.md", lines("entry", 200))
	w.ok("sync")
	require.Equal(t, []obstacle{{"shop/log.md", "larger than history.max_file"}}, w.status(3).Unchecked)
}

func TestRestoreLeavesAFileThatAProgramKeepsOpenForWriting(t *testing.T) {
	w := newWorld(t)
	w.write("journal.md", lines("entry", 20))
	w.record()
	held, err := os.OpenFile(w.path("journal.md"), os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0)
	require.NoError(t, err)
	require.Contains(t, w.exits(1, "restore", "--yes").stderr, "a program has it open for writing")
	_, err = held.WriteString("written later\n")
	require.NoError(t, errors.Join(err, held.Close()))
	require.Equal(t, map[string]string{"journal.md": "written later\n"}, w.files(w.root))

	reading, err := os.Open(w.path("journal.md"))
	require.NoError(t, err)
	defer reading.Close()
	w.restore()
	require.Equal(t, lines("entry", 20)+"written later\n", w.read("journal.md"))
}
