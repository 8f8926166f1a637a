//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// entriesOf lists a folder in its own order, with the inode numbers that the listing gives.
func entriesOf(t *testing.T, path string) (entries []fuse.DirEntry) {
	dir, err := os.Open(path)
	require.NoError(t, err)
	defer dir.Close()
	buf := make([]byte, 64<<10)
	for {
		n, err := unix.Getdents(int(dir.Fd()), buf)
		require.NoError(t, err)
		if n == 0 {
			return entries
		}
		for rest := buf[:n]; len(rest) > 0; {
			var entry fuse.DirEntry
			rest = rest[entry.Parse(rest):]
			entries = append(entries, entry)
		}
	}
}

func TestAListingGivesTheInodeNumbersThatStatDoes(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a.md", "b.md", "sub/a.md"} {
		w.write(name, "same")
	}
	w.startMounted()
	names := map[uint64]string{}
	for _, content := range []string{"second", "third"} {
		w.write("a.md", content)
		w.ok("sync")
		for _, dir := range []string{"current/shop", "history/shop/a.md", "at/" + w.lastSeq() + "/shop"} {
			entries := entriesOf(t, w.mount+"/"+dir)
			require.Greater(t, len(entries), 3)
			for _, entry := range entries {
				name := dir + "/" + entry.Name
				var stat unix.Stat_t
				require.NoError(t, unix.Stat(w.mount+"/"+name, &stat))
				require.Equal(t, stat.Ino, entry.Ino, name)
				if name == "current/shop/a.md" {
					require.NotContains(t, names, entry.Ino, "a new version has a new number")
				} else if earlier, seen := names[entry.Ino]; seen {
					require.Equal(t, earlier, name)
				}
				names[entry.Ino] = name
			}
		}
	}
}

// isCached reports whether the kernel holds the start of a file, without reading it.
func isCached(t *testing.T, file *os.File) bool {
	page, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ, unix.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(page)) }()
	var resident byte
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&page[0])), 1, uintptr(unsafe.Pointer(&resident)))
	require.Zero(t, errno)
	return resident&1 != 0
}

func TestWhatIsReadAheadIsRightAndCanBeShredded(t *testing.T) {
	w := newWorld(t)
	for i := range 12 {
		name := fmt.Sprintf("note-%d.md", i)
		w.write(name, lines(name, 1+30*i))
	}
	w.startMounted()
	dir := w.mount + "/at/" + w.lastSeq() + "/shop/"
	notes := entriesOf(t, dir)[2:]
	next := notes[4].Name
	held, err := os.Open(dir + next)
	require.NoError(t, err)
	defer held.Close()

	runtime.LockOSThread() // a reader is a thread
	defer runtime.UnlockOSThread()
	for _, note := range notes[:4] {
		require.False(t, isCached(t, held), "a few reads are no scan")
		require.Equal(t, w.read(note.Name), w.read(dir+note.Name))
	}
	require.True(t, isCached(t, held))
	require.Equal(t, w.files(w.root), w.files(filepath.Clean(dir)))

	w.write(next, "cleaned\n")
	w.ok("purge", "--yes", "shop/"+next)
	_, err = held.ReadAt(make([]byte, 1), 0)
	require.ErrorIs(t, err, syscall.EIO)
}
