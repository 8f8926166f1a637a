//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Failures that people have reported of other watchers and views.
// These wait for the daemon's own receipts, since sync would scan for them.

func TestW1AtomicSavesAreUpdatesOfOneName(t *testing.T) {
	w := newWorld(t)
	w.write("note.md", "first")
	daemon := w.start(w.root, "--no-mount")
	for _, temporary := range []string{"note.md.tmp.4242.9f3c", ".note.md.swp"} {
		w.write(temporary, "saved through "+temporary)
		w.rename(temporary, "note.md")
		daemon.awaitVersion("shop/note.md", "saved through "+temporary)
	}
	w.ok("sync")
	require.Equal(t, []string{"created shop/note.md", "updated shop/note.md", "updated shop/note.md"}, changes(w.receipts()))
}

func TestW2ARootThatVanishesAndReturns(t *testing.T) {
	w := newWorld(t)
	w.write("old/a.md", "a")
	daemon := w.start(w.root, "--no-mount")
	w.remove(w.root)
	daemon.awaitDisk()
	require.Equal(t, []obstacle{{"shop", "does not exist"}}, w.status(3).Unchecked)
	w.write("b.md", "b")
	daemon.awaitDisk()
	w.remove(w.root)
	w.write("old/c.md", "c")
	daemon.awaitDisk()
	w.write("old/c.md", "still watched")
	daemon.awaitDisk()
	require.Empty(t, w.status(0).Unchecked)
}

func TestW2ARootThatDoesNotExistYet(t *testing.T) {
	w := newWorld(t)
	w.root = w.dir + "/not/yet/shop"
	daemon := w.start(w.root, "--no-mount")
	daemon.awaitText(daemon.stderr, "shop: does not exist")
	w.write("a.md", "a")
	daemon.awaitDisk()
	w.write("b.md", "b")
	daemon.awaitDisk()
	w.status(0)
}

func TestARootWhoseAncestorIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.root = w.dir + "/top/parent/shop"
	w.write("a.md", "a")
	daemon := w.start(w.root, "--no-mount")
	w.rename(w.dir+"/top", w.dir+"/elsewhere") // which sends no notification
	w.write("b.md", "b")
	daemon.awaitDisk()
}

func TestW3ARenamedFolder(t *testing.T) {
	w := newWorld(t)
	var want []string
	for i := range 5 {
		w.write(fmt.Sprintf("a/deep/%d.md", i), fmt.Sprint("note ", i))
		want = append(want, fmt.Sprintf("deleted shop/a/deep/%d.md", i), fmt.Sprintf("created shop/z/deep/%d.md", i))
	}
	daemon := w.startMounted()
	before := len(w.receipts())
	require.Len(t, w.files(w.mount+"/current"), 5)
	w.rename("a", "z")
	daemon.awaitDisk()
	w.write("z/deep/0.md", "edited")
	daemon.awaitDisk()

	require.ElementsMatch(t, append(want, "updated shop/z/deep/0.md"), changes(w.receipts()[before:]))
	require.Equal(t, w.files(w.root), w.files(w.mount+"/current/shop"))
	require.NoDirExists(t, w.mount+"/current/shop/a")
	require.Empty(t, w.status(0).Incidents)
}

func TestW4AnyNameAndAnyBytes(t *testing.T) {
	w := newWorld(t)
	names := []string{"a\xed.md", "a\xee.md", `a\xed.md`, "line\nbreak.md", "\x1b[31mred\x1b]0;title\a.md", "c1\u009b.md", "-rf", "é\u202e.md"}
	daemon := w.spawn(w.program(sidecar, "run", w.root, "--no-mount"))
	daemon.awaitText(daemon.stderr, "Watching ")
	for i, name := range names {
		w.write("pinned/"+name, fmt.Sprintf("\xef\xbb\xbf%d\r\n\xff\xfe\x1b[2J\rno newline", i))
	}
	w.ok("sync")
	daemon.stop()
	w.remove(w.state + "/cache")
	w.startMounted()

	require.Equal(t, w.files(w.root), w.files(w.mount+"/current/shop"))
	for _, name := range names {
		require.Equal(t, w.read("pinned/"+name), w.ok("show", "shop/pinned/"+name))
	}
	added := w.status(1).Pins.Added
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(added))), len(names), "JSON keeps the names apart")
	require.Contains(t, added, `shop/pinned/a\xee.md`)
	require.Equal(t, w.read("pinned/a\xee.md"), w.ok("show", `shop/pinned/a\xee.md`))
	for _, shown := range []string{
		daemon.stdout.String(), w.ok("log", "--patch"), w.ok("diff"), w.exits(1, "status").stdout,
		w.exits(1, "show", "shop/\x1b[2J").stderr, w.ok("approve", "--yes"),
	} {
		require.Equal(t, strings.ToValidUTF8(shown, "?"), shown)
		require.False(t, strings.ContainsAny(shown, "\x1b\a\r\u009b\u202e"), shown)
		require.NotContains(t, shown, "\nbreak")
	}
	require.NotContains(t, w.ok("log", "--json"), "\u009b")
}

func TestW5AFIFOIsRefusedUnopened(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		require.NoError(w, unix.Mkfifo(w.path("pipe.md"), 0o644))
		opened, written := w.watchOpens("pipe.md"), make(chan error, 1)
		go func() { written <- os.WriteFile(w.path("pipe.md"), []byte("for the real reader"), 0) }()
		w.start(w.root, "--no-mount")
		w.ok("sync")
		require.Equal(w, []obstacle{{"shop/pipe.md", "not a regular file"}}, w.status(0, "--deep").Refused)
		require.Empty(w, opened())
		require.Equal(w, "for the real reader", w.read("pipe.md"))
		require.NoError(w, <-written)
	})
}

func TestW6AFileTruncatedWhileItIsHashed(t *testing.T) {
	w := newWorld(t)
	// It is only ever empty, one letter, or one letter at each end.
	const size = 8 << 20
	held := map[string]bool{digest(""): true}
	file, err := os.Create(w.path("big.bin"))
	require.NoError(t, err)
	defer file.Close()
	w.start(w.root, "--no-mount")
	stop := w.meanwhile(func(round int) {
		mark := string(rune('a' + round%2))
		_ = file.Truncate(0)
		_, _ = file.WriteAt([]byte(mark), 0)
		_, _ = file.WriteAt([]byte(mark), size-1)
		time.Sleep(time.Duration(round%40) * time.Millisecond) // not a wait: it varies where the next cut falls
	})
	for range 15 {
		w.ok("sync")
	}
	stop()
	w.ok("sync")
	for _, mark := range []string{"a", "b"} {
		held[digest(mark)], held[digest(mark+strings.Repeat("\x00", size-2)+mark)] = true, true
	}
	for _, r := range w.receipts("shop/big.bin") {
		require.True(t, !r.isAboutFile() || held[r.Payload.Ref.Hash], "receipt %d hashes bytes that the file never held", r.Seq)
	}
	require.Equal(t, digests(w.files(w.root)), fold(w.receipts()))
	w.ok("verify")
}

func TestW7MoreFoldersThanTheKernelWillWatch(t *testing.T) {
	t.Parallel()
	for limit, value := range map[string]string{"watches": "6", "instances": "0"} {
		t.Run(limit, func(t *testing.T) {
			w := newWorld(t)
			need(t, w.finish(w.program("unshare", "-Ur", "true")).code == 0, "user namespaces")
			for i := range 20 {
				w.write(fmt.Sprintf("%d/note.md", i), "first")
			}
			// A user namespace has limits of its own, so the machine's stay as they are.
			script := fmt.Sprintf(`echo %s > /proc/sys/user/max_inotify_%s && exec sidecar run --json --no-mount shop`, value, limit)
			daemon := w.spawn(w.program("unshare", "-Ur", "sh", "-c", script))
			daemon.awaitText(daemon.stderr, "Watching ")
			require.Contains(t, w.ok("status"), "raise fs.inotify.max_user_"+limit)
			for i := range 20 {
				w.write(fmt.Sprintf("%d/note.md", i), "second")
			}
			daemon.awaitDisk()
		})
	}
}

func TestW8AnOverflowOfTheEventQueue(t *testing.T) {
	w := newWorld(t)
	queue, err := strconv.Atoi(strings.TrimSpace(w.read("/proc/sys/fs/inotify/max_queued_events")))
	require.NoError(t, err)
	for _, name := range []string{"0.md", "1.md", "doomed.md"} {
		w.write(name, name)
	}
	daemon := w.start(w.root, "--no-mount")
	thaw := daemon.freeze()
	for i := range queue + 1 {
		w.chmod(fmt.Sprint(i%2, ".md"), 0o644) // by turns, or the kernel would merge them
	}
	w.remove("doomed.md")
	w.write("unseen/new.md", "new")
	thaw()

	daemon.awaitDisk()
	require.True(t, slices.ContainsFunc(w.receipts(), func(r receipt) bool {
		return r.Type == "automation.suppressed" && strings.Contains(r.Payload.Reason, "overflowed")
	}))
	w.write("unseen/new.md", "watched now")
	daemon.awaitDisk()
}

func TestW9AReusedInode(t *testing.T) {
	w := newWorld(t)
	w.write("0.md", "version 0")
	daemon := w.startMounted()
	var numbers []uint64
	for i := 1; i <= 6; i++ {
		require.Equal(t, w.files(w.root), w.files(w.mount+"/current/shop"))
		info, err := os.Stat(fmt.Sprintf("%s/current/shop/%d.md", w.mount, (i-1)/2))
		require.NoError(t, err)
		require.NotContains(t, numbers, info.Sys().(*syscall.Stat_t).Ino)
		numbers = append(numbers, info.Sys().(*syscall.Stat_t).Ino)

		// The disk hands the freed inode straight back, under the same name or the next.
		w.remove(fmt.Sprint((i-1)/2, ".md"))
		w.write(fmt.Sprint(i/2, ".md"), fmt.Sprint("version ", i))
		daemon.awaitDisk()
	}
}

func TestW10TheMountAndTheStateInsideARoot(t *testing.T) {
	w := newWorld(t)
	w.state, w.mount = w.path("state"), w.path("view")
	w.env = append(w.env, "SIDECAR_STATE="+w.state)
	w.write("a.md", "a")
	daemon := w.startMounted()
	w.write("b.md", "b")
	daemon.awaitVersion("shop/b.md", "b")
	before := w.status(0)
	require.Equal(t, map[string]string{"a.md": "a", "b.md": "b"}, w.files(w.mount+"/current/shop"))
	w.ok("sync")
	require.Equal(t, before, w.status(0, "--deep"))

	daemon.signal(syscall.SIGKILL)
	after := w.status(0)
	require.Equal(t, 2, after.Files)
	require.Empty(t, after.Refused, "the dead mount is left out too")
	require.Contains(t, w.exits(2, "run", "--once", w.state+"/log").stderr, "own state or mount")
	require.Contains(t, w.exits(2, "run", w.mount+"/current", "--mount", w.mount).stderr, "own state or mount")
}

func TestAHalfSavedFileIsNotAVersion(t *testing.T) {
	w := newWorld(t)
	w.write("note.md", "first")
	w.write("moved.md", "first")
	daemon := w.start(w.root, "--no-mount")
	// The marker's receipt shows that the daemon has looked at the half-saved files.
	w.write("note.md", "")
	w.rename("moved.md", "moved.md~")
	w.write("marker.md", "marker")
	daemon.awaitVersion("shop/marker.md", "marker")
	printed := changes(daemon.printed())
	require.Equal(t, "created shop/marker.md", printed[2], "an empty or missing file waits longer than one that was written")
	daemon.awaitVersion("shop/note.md", "")
}

func TestAFileUnderConstantWritesIsStillRecorded(t *testing.T) {
	w := newWorld(t)
	daemon := w.start(w.root, "--no-mount")
	file, err := os.Create(w.path("journal.md"))
	require.NoError(t, err)
	defer file.Close()
	w.meanwhile(func(int) {
		_, _ = file.WriteString("line\n")
		time.Sleep(time.Millisecond) // not a wait: it paces the writer
	})
	daemon.awaitText(daemon.stdout, `"id":"shop/journal.md"`)
}
