//go:build linux

package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"sidecar/watch/events"
)

func (w *world) mountAt(point, source, kind string, flags uintptr, options string) {
	w.Helper()
	need(w.T, isolated, "the right to mount")
	require.NoError(w, unix.Mount(source, point, kind, flags, options))
	w.Cleanup(func() { _ = unix.Unmount(point, unix.MNT_DETACH) })
}

// shareRoot puts the root on FUSE, and returns the folder behind it, whose changes the kernel knows nothing of.
// As on NFS, names there can be neither exchanged nor renamed exclusively.
func (w *world) shareRoot() (server string) {
	w.Helper()
	w.needProgram("bindfs")
	need(w.T, isolated, "the right to mount")
	server = w.dir + "/server"
	w.write(server+"/CLAUDE.md", instructions)
	w.write(server+"/note.md", lines("fact", 40))
	require.Equal(w, result{}, w.finish(w.program("bindfs", server, w.root)))
	w.Cleanup(func() { _ = unix.Unmount(w.root, unix.MNT_DETACH) })
	err := unix.Renameat2(unix.AT_FDCWD, w.path("CLAUDE.md"), unix.AT_FDCWD, w.path("note.md"), unix.RENAME_EXCHANGE)
	require.ErrorIs(w, err, unix.EINVAL)
	return server
}

func TestAnotherMachinesWritesAreSeenAndUndone(t *testing.T) {
	w := newWorld(t)
	server := w.shareRoot()
	before := w.files(server)
	daemon := w.start(w.root, "--no-mount")
	require.Empty(t, w.status(0).Notices, "polling is no fault")
	require.Contains(t, w.doctor(0, "watches", "ok").Detail, "is on FUSE")

	w.write(server+"/CLAUDE.md", tampered)
	daemon.awaitVersion("shop/CLAUDE.md", tampered)
	w.remove(server + "/note.md")
	daemon.awaitDisk()
	require.Equal(t, []string{"shop/CLAUDE.md"}, w.status(1).Pins.Changed)

	_, id, _ := strings.Cut(strings.TrimSpace(w.ok("restore", "--yes")), "--undo ")
	require.Equal(t, before, w.files(server))
	require.Empty(t, w.status(0).Refused)
	require.Contains(t, w.ok("log", "--patch", "shop/CLAUDE.md"), strings.Split(strings.TrimSpace(tampered), "\n")[0])

	w.ok("restore", "--undo", id, "--yes")
	require.Equal(t, map[string]string{"CLAUDE.md": tampered}, w.files(server))
}

func TestAFileOnAShareThatIsHeldOpenIsPutBack(t *testing.T) {
	w := newWorld(t)
	server := w.shareRoot()
	w.record()
	w.write("CLAUDE.md", tampered)
	held := must(os.OpenFile(w.path("CLAUDE.md"), os.O_WRONLY|os.O_APPEND, 0))
	defer held.Close()
	r := w.exits(1, "restore", "--yes")
	require.Contains(t, r.stdout+r.stderr, "has it open for writing")
	must(held.WriteString("and more\n"))
	require.Equal(t, tampered+"and more\n", w.read(server+"/CLAUDE.md"))
}

func TestAMountInsideARootIsDegradedUntilItIsApproved(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		volume := w.dir + "/volume"
		w.write(volume+"/deep/note.md", lines("fact", 40))
		w.write(w.dir+"/outside/key.md", secret)
		w.link(volume+"/link", "../outside")
		w.write("memory/under.md", "covered\n")
		daemon := w.start(w.root, "--no-mount")
		w.remove("memory/under.md")
		w.ok("sync")
		w.mountAt(w.path("memory"), volume, "", unix.MS_BIND, "")
		mountTmpfs(w.T, w.path("memory/inner"), "1m")
		w.write("memory/inner/key.md", secret)
		require.Equal(w, "shop/memory", w.status(3).Unchecked[0].Name, "with no sync to prompt it")

		require.Contains(w, w.exits(3, "status").stdout, "sidecar approve shop/memory")
		w.ok("approve", "shop/memory", "--yes")
		require.Equal(w, []obstacle{{"shop/memory/inner", "another filesystem, or outside the root"}}, w.status(3).Unchecked)
		require.NoError(w, unix.Unmount(w.path("memory/inner"), unix.MNT_DETACH))
		w.status(0)
		w.write("memory/deep/note.md", lines("fact", 41))
		daemon.awaitVersion("shop/memory/deep/note.md", lines("fact", 41))
		w.save("memory/new.md", "made since\n")
		require.Equal(w, `["shop/memory/new.md","shop/memory/deep/note.md"]`, w.json("digest").Get("projects.0.learnt.#.file").Raw, "what was there is no news")
		w.remove("memory/deep")
		w.ok("sync")
		w.status(1)
		w.ok("restore", "--yes")
		require.Equal(w, lines("fact", 41), w.read(volume+"/deep/note.md"))

		require.NoError(w, unix.Unmount(w.path("memory"), unix.MNT_DETACH))
		s := w.status(3)
		require.Equal(w, []obstacle{{"shop/memory", "what was mounted there is not mounted now"}}, s.Unchecked)
		require.Empty(w, s.Incidents, "a volume that is away is no loss")
		for _, flag := range []string{"--dry-run", "--yes"} {
			require.Contains(w, w.ok("restore", "shop/memory/deep", flag), "not everything could be checked")
		}
		w.ok("approve", "shop/memory", "--yes")
		require.Empty(w, w.status(1).Unchecked)
		require.NotContains(w, w.ok("log", "--json"), digest(secret))
	})
}

func TestOneFileThatIsMountedCanBeApprovedToo(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir+"/given.md", lines("fact", 40))
	w.write("note.md", "")
	w.mountAt(w.path("note.md"), w.dir+"/given.md", "", unix.MS_BIND, "")
	w.finish(w.program(sidecar, "run", "--once", w.root))
	w.status(3)
	w.ok("approve", "shop/note.md", "--yes")
	w.status(0)
	require.Equal(t, lines("fact", 40), w.ok("show", "shop/note.md"))
	require.Contains(t, w.ok("digest"), "nothing was learnt")
	w.ok("approve", "shop/note.md", "--yes")

	daemon := w.start(w.root, "--no-mount")
	for _, content := range []string{lines("fact", 41), lines("fact", 42), "wiped\n"} {
		w.write("note.md", content)
		daemon.awaitVersion("shop/note.md", content)
	}
	w.ok("restore", "--yes")
	require.Equal(t, map[string]string{"note.md": lines("fact", 42) + "wiped\n"}, w.files(w.root))
	require.Equal(t, w.read("note.md"), w.read(w.dir+"/given.md"))
	w.status(0)
}

func TestAMountWhereAProjectKeepsNoMemoryIsNoFault(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	mountTmpfs(t, w.path("datasets"), "1m")
	w.ok("run", "--once", "--project", w.root)
	w.status(0)
	mountTmpfs(t, w.path(".claude"), "1m")
	w.status(3)
	w.ok("approve", "--all", "--yes")
	require.Equal(t, "shop/datasets", w.status(0).Refused[0].Name)
}

// What doctor promises of a filesystem must be what a run gives.
func TestWritersAreNamedWhereDoctorSaysThatTheyAre(t *testing.T) {
	t.Parallel()
	for name, mount := range map[string]func(*world){
		"overlayfs": func(w *world) {
			mountTmpfs(w.T, w.dir+"/layers", "4m")
			require.Equal(w, result{}, w.shell("cd layers && mkdir lower upper work"))
			w.mountAt(w.root, "overlay", "overlay", 0, fmt.Sprintf("lowerdir=%s/lower,upperdir=%[1]s/upper,workdir=%[1]s/work", w.dir+"/layers"))
		},
		"btrfs subvolume": func(w *world) {
			w.needProgram("mkfs.btrfs")
			need(w.T, isolated, "the right to mount")
			w.Cleanup(func() { _ = unix.Unmount(w.root, unix.MNT_DETACH) })
			r := w.shell("truncate -s 120M disk && mkfs.btrfs -q disk && mount -o loop disk shop && btrfs subvolume create shop/notes")
			require.Zero(w, r.code, r.stderr)
		},
		"ramfs": func(w *world) { w.mountAt(w.root, "ramfs", "ramfs", 0, "") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			need(t, events.CheckAttribution() == nil, "fanotify")
			mount(w)
			w.write("notes/a.md", "first\n")
			w.write(w.dir+"/plain/a.md", "first\n")
			daemon := w.start(w.root, w.dir+"/plain", "--no-mount")
			isNamed := true
			for _, file := range []string{"plain/a.md", "shop/notes/a.md"} {
				w.write(w.dir+"/"+file, "second\n")
				daemon.awaitVersion(file, "second\n")
				receipts := w.receipts(file)
				isNamed = isNamed && receipts[len(receipts)-1].Payload.Writer != nil
			}
			promise := w.diagnosed(w.exits(0, "doctor", "--json"))["attribution"]
			t.Log(promise.Detail)
			require.Equal(t, isNamed, promise.State == "ok", promise.Detail)
		})
	}
}

func TestAListingOfTheMountGivesEachEntryItsOwnInode(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a.md", "b.md", "folder/c.md"} {
		w.write(name, "same")
	}
	w.startMounted()
	dir := must(os.Open(w.mount + "/current/shop"))
	defer dir.Close()
	listing := make([]byte, 4096)
	listing = listing[:must(unix.Getdents(int(dir.Fd()), listing))]
	inodes := map[uint64]string{}
	for ; len(listing) > 0; listing = listing[binary.NativeEndian.Uint16(listing[16:]):] {
		inode, name := binary.NativeEndian.Uint64(listing), unix.ByteSliceToString(listing[19:])
		if !strings.HasPrefix(name, ".") {
			var st unix.Stat_t
			require.NoError(t, unix.Lstat(dir.Name()+"/"+name, &st))
			require.Equal(t, st.Ino, inode, name)
			inodes[inode] = name
		}
	}
	require.Len(t, inodes, 3)
}

func TestItWorksUnderALimitOnAddressSpace(t *testing.T) {
	w := newWorld(t)
	for i := range 100 {
		w.write(fmt.Sprint(i, ".md"), fmt.Sprintf("%x", sha256.Sum256([]byte{byte(i)})))
	}
	r := w.shell("ulimit -v 2000000 && sidecar run --once shop && echo more >>shop/1.md && sidecar sync && sidecar status")
	require.Zero(t, r.code, r.stderr)
}
