package confine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// searchFlags open a folder to look up names in it, which needs no right to list it.
const searchFlags = unix.O_PATH | unix.O_DIRECTORY

var hasOpenat2 = sync.OnceValue(func() bool {
	fd, err := openBeneath(unix.AT_FDCWD, "/", searchFlags)
	_ = unix.Close(fd)
	return errors.Is(err, unix.EXDEV) // old kernels say ENOSYS, and some containers EPERM
})

func openBeneath(root int, rel string, flags int) (int, error) {
	how := unix.OpenHow{
		Flags:   uint64(flags | unix.O_NOFOLLOW | unix.O_CLOEXEC),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	}
	return ignoringEINTR(func() (int, error) { return unix.Openat2(root, orDot(rel), &how) })
}

// ownDescriptors is /proc/self/fd, or -1 where /proc is not mounted.
var ownDescriptors = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc/self/fd", searchFlags|unix.O_CLOEXEC, 0)
	return fd
})

// openRegular pins the inode without opening it, learns its type, and only then
// opens that same inode. A FIFO swapped in at any moment is never opened.
func (r *Root) openRegular(rel string) (int, Info, error) {
	if ownDescriptors() < 0 {
		return r.statThenOpen(rel)
	}
	handle, err := r.open(rel, unix.O_PATH)
	if err != nil {
		return -1, Info{}, err
	}
	defer unix.Close(handle)
	info, err := statRegular(handle)
	if err != nil {
		return -1, info, err
	}
	fd, err := ignoringEINTR(func() (int, error) {
		return unix.Openat(ownDescriptors(), strconv.Itoa(handle), readFlags|unix.O_CLOEXEC, 0)
	})
	return fd, info, err
}

// mountID tells mounts apart. Device numbers miss bind mounts, so they come last.
func mountID(fd int) (int64, error) {
	var st unix.Statx_t
	err := unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_MNT_ID, &st)
	if err == nil && st.Mask&unix.STATX_MNT_ID != 0 {
		return int64(st.Mnt_id), nil
	}
	if fields, err := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", fd)); err == nil {
		var id int64
		_, after, _ := bytes.Cut(fields, []byte("mnt_id:"))
		if _, err := fmt.Sscan(string(after), &id); err == nil {
			return id, nil
		}
	}
	info, err := statOpen(fd)
	return int64(info.ID.Device), err
}

func renameExchange(dir int, a, b string) error {
	return unix.Renameat2(dir, a, dir, b, unix.RENAME_EXCHANGE)
}

func renameNoReplace(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}

// forgetLinkCount has the kernel ask again, where it would go on saying that a file has two names.
func forgetLinkCount(dir int, name string) {
	_ = unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, new(unix.Statx_t))
}

// chownLink hands over what is at a name, if that is still a link.
func (o *Owner) chownLink(dir int, name string) error {
	if o == nil {
		return nil
	}
	fd, err := openByWalk(dir, name, unix.O_PATH, anyMount)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if info, err := statOpen(fd); err != nil || info.Kind != Symlink {
		return ErrUnstable
	}
	return unix.Fchownat(fd, "", int(o.UID), int(o.GID), unix.AT_EMPTY_PATH)
}
