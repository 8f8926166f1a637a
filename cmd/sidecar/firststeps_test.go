//go:build linux

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARestoreWithNothingToDoOffersTheLatestDeletions(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.writeNotes(20)
		w.write("other/a.md", "a\n")
		begin()
		require.Contains(w, w.ok("restore", "--yes"), "add --at POINT")
		w.remove("other/a.md")
		w.remove(noteName(3))
		_, undo, _ := strings.Cut(w.ok("restore", "shop/memory", "--yes"), "to undo:   sidecar ")
		require.Equal(w, "restore shop/memory/03.md\n", undo)
		w.ok(append(strings.Fields(undo), "--yes")...)
		require.FileExists(w, w.path(noteName(3)))
		require.Contains(w, w.ok("restore", "--yes"), "sidecar restore shop/other/a.md\n")
		require.NotContains(w, w.ok("restore", "--at", "2d", "--yes"), "--at")
	})
}

func TestAMovedFileIsNotOfferedAsADeletion(t *testing.T) {
	w := newWorld(t)
	w.writeNotes(20)
	w.ok("run", "--once", w.root)
	w.remove(noteName(3))
	require.NoError(t, os.Rename(w.path(noteName(4)), w.path("archived.md")))
	require.Contains(t, w.ok("restore", "--yes"), "to undo:   sidecar restore shop/memory/03.md\n")
}

func TestAMistypedNameGetsASuggestion(t *testing.T) {
	w := newWorld(t)
	w.write("AGENTS.md", instructions)
	w.ok("run", "--once", "--project", w.root)
	require.Contains(t, w.exits(1, "show", "agents.md").stderr, "is in no watched root; a name is a path, or starts with a root (shop); did you mean shop/AGENTS.md?")
	require.Contains(t, w.exits(1, "show", "shop/AGENTS").stderr, "did you mean shop/AGENTS.md?")
	require.Contains(t, w.exits(1, "show", w.path("AGENT.md")).stderr, "nothing has been recorded as shop/AGENT.md")
	require.Contains(t, w.exits(1, "forget", w.path("shpo")).stderr, "shpo is not a watched root (shop)")
}

func TestAMistypedCommandLeadsToTheRightOne(t *testing.T) {
	w := newWorld(t)
	for typed, meant := range map[string]string{"start": "run", "undo": "restore", "history": "log", "uninstall": "hooks"} {
		require.Contains(t, w.exits(2, typed).stderr, "\t"+meant+"\n")
	}
	require.Contains(t, w.exits(2, "help", "restor").stderr, "\trestore\n")
	require.Contains(t, w.exits(0, "hook", "install").stderr, "did you mean: sidecar hooks install")
	typedIn, _ := w.onTerminal("hook", "claude")
	typedIn.awaitText(typedIn.stdout, "its input is a terminal")
}

func TestTheFirstStepsSayWhatIsStillToDo(t *testing.T) {
	w := newWorld(t)
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	require.Contains(t, w.exits(0, "hooks", "install").stderr, "They do nothing until there is a record: sidecar run\n")
	const leftOut = "/.claude is not watched; a run with no DIR adds it"
	require.Contains(t, w.exits(0, "run", "--once", w.root).stderr, leftOut)
	w.ok("run", "--once")
	require.NotContains(t, w.exits(0, "run", "--once", w.root).stderr, leftOut)
	require.Empty(t, w.exits(0, "hooks", "install").stderr)
}

func TestTheMendForAFolderThatCannotBeSearchedNamesTheFolder(t *testing.T) {
	w := newWorld(t)
	w.write("sub/a.md", "a\n")
	w.unprivileged()
	w.record()
	w.chmod("sub", 0o444)
	defer w.chmod("sub", 0o755)
	require.Contains(t, w.exits(3, "status").stdout, "chmod u+rX "+w.path("sub")+"\n")
}
