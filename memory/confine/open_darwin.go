package confine

import "golang.org/x/sys/unix"

const searchFlags = unix.O_RDONLY | unix.O_DIRECTORY

func hasOpenat2() bool { return false }

func openBeneath(int, string, int) (int, error) { return -1, unix.ENOSYS }

func (r *Root) openRegular(rel string) (int, Info, error) { return r.statThenOpen(rel) }

func mountID(fd int) (int64, error) {
	info, err := statOpen(fd)
	return int64(info.ID.Device), err
}

func renameExchange(dir int, a, b string) error {
	return unix.RenameatxNp(dir, a, dir, b, unix.RENAME_SWAP)
}

func forgetLinkCount(int, string) {}

func renameNoReplace(dir int, from, to string) error {
	return unix.RenameatxNp(dir, from, dir, to, unix.RENAME_EXCL)
}

func (o *Owner) chownLink(dir int, name string) error {
	if o == nil {
		return nil
	}
	return unix.Fchownat(dir, name, int(o.UID), int(o.GID), unix.AT_SYMLINK_NOFOLLOW)
}
