//go:build linux

package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// copyRealMarkdown fills the root with the documentation of Go and of this module's dependencies.
func (w *world) copyRealMarkdown() (count int) {
	modules, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{else}}{{.Root}}/src/cmd{{end}}", ".").Output()
	require.NoError(w, err)
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(strings.Fields(string(modules))))) {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".md") {
				w.write(strings.TrimPrefix(path, filepath.Dir(dir)+"/"), w.read(path))
				count++
			}
			return nil
		})
	}
	return count
}

func TestMainJobOnRealMarkdown(t *testing.T) {
	w := newSerialWorld(t) // it takes /mnt/agent-memory
	needFUSE(t)
	count, mount := w.copyRealMarkdown(), w.dir+"/run/agent-memory"
	require.Greater(t, count, 50)
	flags := []string{"--mount", mount}
	if isolated {
		mount, flags = "/mnt/agent-memory", nil
	}
	daemon := w.start(append(flags, w.root)...)
	require.Contains(t, daemon.stderr.String(), "Watching shop")

	s := w.status(0)
	require.True(t, s.Running)
	require.Equal(t, mount, s.Mount)
	require.Equal(t, len(w.files(w.root)), s.Files)
	require.Equal(t, result{}, w.finish(w.program("diff", "-r", w.root, mount+"/current/shop")))

	var sums strings.Builder
	for rel, hash := range fold(w.receipts()) {
		fmt.Fprintf(&sums, "%s  %s\n", strings.TrimPrefix(hash, "sha256:"), w.path(rel))
	}
	check := w.program("sha256sum", "--check")
	check.Stdin = strings.NewReader(sums.String())
	checked := w.finish(check)
	require.Zero(t, checked.code, checked.stderr)
	require.Equal(t, s.Files, strings.Count(checked.stdout, ": OK\n"))

	daemon.stop()
	require.False(t, w.isMounted(mount))
}

func TestMountFallsBackWhenTheUsualPlaceIsTaken(t *testing.T) {
	first, second := newSerialWorld(t), newSerialWorld(t)
	needFUSE(t)
	need(t, isolated, "a /mnt of its own")
	first.start(first.root)
	second.start(second.root)
	require.Equal(t, "/mnt/agent-memory", first.status(0).Mount)
	require.Equal(t, second.dir+"/run/agent-memory", second.status(0).Mount)
}

func TestEveryWriteThroughTheMountIsRefused(t *testing.T) {
	w := newWorld(t)
	w.write("notes/a.md", "a")
	w.startMounted()
	dir := w.mount + "/current/shop/notes"
	file, fresh := dir+"/a.md", dir+"/new"
	open := func(path string, flag int) error {
		_, err := os.OpenFile(path, flag, 0o644)
		return err
	}
	for name, err := range map[string]error{
		"write": open(file, os.O_WRONLY), "append": open(file, os.O_RDWR|os.O_APPEND), "create": open(fresh, os.O_CREATE),
		"status": open(w.mount+"/status.json", os.O_WRONLY), "truncate": os.Truncate(file, 0), "unlink": unix.Unlink(file),
		"rmdir": unix.Rmdir(dir), "mkdir": os.Mkdir(fresh, 0o755), "rename": os.Rename(file, fresh), "chmod": os.Chmod(file, 0o777),
		"chown": os.Chown(file, 1, 1), "touch": os.Chtimes(file, time.Now(), time.Now()), "link": os.Link(file, fresh),
		"symlink": os.Symlink("a.md", fresh), "mkfifo": unix.Mkfifo(fresh, 0o644), "xattr": unix.Setxattr(file, "user.x", nil, 0),
	} {
		require.ErrorIs(t, err, syscall.EROFS, name)
	}
	require.Contains(t, w.read("/proc/self/mounts"), w.mount+" fuse.sidecar ro,nosuid,nodev,noexec")
}

func TestMountTopLevel(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "be careful\n")
	w.startMounted()
	require.Contains(t, w.read(w.mount+"/README"), "current/ROOT/")

	for code, content := range []string{"be careful\n", "be careless\n"} {
		w.write("CLAUDE.md", content)
		w.ok("sync")
		require.Equal(t, w.exits(code, "status").stdout, w.read(w.mount+"/status.txt"))
		require.Equal(t, w.exits(code, "status", "--json").stdout, w.read(w.mount+"/status.json"))

		receipts := w.files(w.mount + "/receipts")
		require.Len(t, receipts, 2)
		require.Equal(t, w.ok("log", "--json"), receipts["000000000000.jsonl"])
		require.Equal(t, fmt.Sprint(w.status(code).Chain.Receipts), strings.Split(receipts["checkpoint"], "\n")[1])
		w.ok("verify", "--checkpoint", w.mount+"/receipts/checkpoint")
	}
}

func TestAnOpenFileKeepsItsVersion(t *testing.T) {
	w := newWorld(t)
	old, replacement := strings.Repeat("old line\n", 100_000), strings.Repeat("new line\n", 150_000)
	w.heavy = true
	w.write("big.md", old)
	w.startMounted()
	held, err := os.Open(w.mount + "/current/shop/big.md")
	require.NoError(t, err)
	defer held.Close()
	start := make([]byte, 100)
	_, err = io.ReadFull(held, start)
	require.NoError(t, err)

	w.write("big.md", replacement)
	w.ok("sync")
	require.Equal(t, digest(replacement), digest(w.read(w.mount+"/current/shop/big.md")))
	rest, err := io.ReadAll(held)
	require.NoError(t, err)
	require.Equal(t, digest(old), digest(string(start)+string(rest)))
}

func TestALargeFolderListsEachNameOnce(t *testing.T) {
	w := newWorld(t)
	for i := range 1500 {
		w.write(fmt.Sprintf("note-%04d.md", i), "same")
	}
	w.startMounted()
	dir, err := os.Open(w.mount + "/current/shop")
	require.NoError(t, err)
	defer dir.Close()
	names, err := dir.Readdirnames(10)
	require.NoError(t, err)

	// Names that come and go in the middle of a listing move no others.
	for _, name := range names {
		w.remove(name)
	}
	w.ok("sync")
	rest, err := dir.Readdirnames(-1)
	require.NoError(t, err)
	require.Len(t, rest, 1490)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(append(names, rest...)))), 1500)
	require.Len(t, w.files(w.mount+"/current/shop"), 1490)
}

func TestUnmountsOnASignalWithFilesOpen(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			w.write("a.md", "a")
			daemon := w.startMounted()
			held, err := os.Open(w.mount + "/current/shop/a.md")
			require.NoError(t, err)
			defer held.Close()
			w.write("last.md", "written just before the signal")

			require.Zero(t, daemon.signal(signal))
			require.False(t, w.isMounted(w.mount))
			receipts := w.receipts()
			require.Contains(t, changes(receipts), "created shop/last.md")
			stop := receipts[len(receipts)-1]
			require.Equal(t, "capability.revoked", stop.Type)
			require.Contains(t, stop.Causes, receipts[0].ID)
		})
	}
}

func TestClearsItsOwnDeadMount(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", "before")
	daemon := w.startMounted()
	require.Equal(t, "before", w.read(w.mount+"/current/shop/a.md"))
	daemon.signal(syscall.SIGKILL)
	require.True(t, w.isMounted(w.mount))
	require.False(t, w.status(0).Running)

	w.write("a.md", "after")
	daemon = w.startMounted()
	require.Equal(t, "after", w.read(w.mount+"/current/shop/a.md"))
	daemon.stop()
	require.False(t, w.isMounted(w.mount))
}

func TestRecordsWithoutFUSE(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", "a")
	w.write(w.dir+"/run/agent-memory/in the way", "")
	w.write(w.config, fmt.Sprintf("mount = %q\n", w.dir+"/run/agent-memory"))
	w.unprivileged()
	daemon := w.start(w.root)
	daemon.awaitText(daemon.stderr, "there is no mount: ")
	s := w.status(0)
	require.True(t, s.Running)
	require.Empty(t, s.Mount)
	w.write("b.md", "b")
	daemon.awaitVersion("shop/b.md", "b")
}

func TestAnExplicitMountThatFailsIsAnError(t *testing.T) {
	w := newWorld(t)
	needFUSE(t)
	w.write(w.mount+"/precious", "kept")
	require.Contains(t, w.exits(1, "run", w.root, "--mount", w.mount).stderr, "is not empty")
	require.Equal(t, "kept", w.read(w.mount+"/precious"))
}

func kernelCanPrune(t *testing.T) bool {
	var system unix.Utsname
	require.NoError(t, unix.Uname(&system))
	release := make([]int, 2)
	_, err := fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &release[0], &release[1])
	require.NoError(t, err)
	return slices.Compare(release, []int{6, 18}) >= 0
}

func TestThePastIsForgottenUnseenByItsReaders(t *testing.T) {
	w := newWorld(t)
	const files = 200 // one more shows at each point, so the points hold some 20,000
	for i := range files {
		w.write(fmt.Sprintf("note-%03d.md", i), "same")
	}
	w.write("used/a.md", "a")
	w.write("unused/a.md", "a")
	w.startMounted()
	last := len(w.receipts()) - 1
	stat := func(name string) (found unix.Stat_t) {
		assert.NoError(t, unix.Stat(fmt.Sprintf("%s/at/%d/shop/%s", w.mount, last, name), &found))
		return found
	}
	file, folder := stat("unused/a.md"), stat("unused")
	used, err := os.Open(fmt.Sprintf("%s/at/%d/shop/used", w.mount, last))
	require.NoError(t, err)
	defer used.Close()

	for point := last - files + 1; point < last; point++ {
		w.files(fmt.Sprintf("%s/at/%d", w.mount, point))
	}
	path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", used.Fd()))
	require.NoError(t, err)
	require.Equal(t, used.Name(), path, "a folder in use keeps its path")
	if kernelCanPrune(t) { // a folder's time is when the kernel learnt of it
		require.Eventually(t, func() bool { return stat("unused").Mtim != folder.Mtim }, patience, time.Millisecond)
	}
	require.Equal(t, folder.Ino, stat("unused").Ino)
	require.Equal(t, file.Ino, stat("unused/a.md").Ino)
	require.NotEqual(t, file.Ino, stat("used/a.md").Ino)
}
