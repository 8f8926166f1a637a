package confine

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// NFS, 9p and many FUSE filesystems can neither exchange two names nor rename exclusively.
// There both are done in steps, none of which destroys a file.

// asideSuffix ends the name of a file while it is being exchanged in steps.
const asideSuffix = ".aside"

// ErrRaced means that a file was made while its name was being exchanged in steps. The earlier one awaits [Root.Resume].
var ErrRaced = errors.New("another program made it anew during the restore")

// DisplacedName returns the name that [Displaced] gives for the file which a leftover belongs to.
func DisplacedName(leftover string) string { return strings.TrimSuffix(leftover, asideSuffix) }

func isUnsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.ENOTSUP)
}

// renameExclusive fails with EEXIST if the new name is taken. One of the names is a leftover's, which no other program uses.
func renameExclusive(dir int, from, to string) error {
	err := renameNoReplace(dir, from, to)
	if !isUnsupported(err) {
		return err
	}
	if isOurs, _ := IsLeftover(to); !isOurs {
		err := unix.Linkat(dir, from, dir, to, 0)
		if err == nil {
			defer forgetLinkCount(dir, to)
			return unix.Unlinkat(dir, from, 0)
		}
		if !isUnsupported(err) && !errors.Is(err, unix.EPERM) { // which is a folder, or a filesystem with no hard links
			return err
		}
	}
	_, err = statAt(dir, to)
	switch {
	case err == nil:
		return unix.EEXIST
	case errors.Is(err, unix.ENOENT):
		return unix.Renameat(dir, from, dir, to)
	}
	return err
}

// exchange swaps a leftover with a file. In steps, the file's name is free for a moment.
func exchange(dir int, leftover, name string) error {
	err := renameExchange(dir, leftover, name)
	if !isUnsupported(err) {
		return err
	}
	aside := Displaced(name) + asideSuffix
	if err := renameExclusive(dir, name, aside); err != nil {
		return err
	}
	if err := renameExclusive(dir, leftover, name); err != nil {
		if errors.Is(renameExclusive(dir, aside, name), unix.EEXIST) {
			return ErrRaced
		}
		return err
	}
	return renameExclusive(dir, aside, leftover)
}

// Resume mends an exchange in steps that was cut short. The file that was set aside
// returns to rel if that is free, and is otherwise left at [Displaced].
func (r *Root) Resume(rel string) error {
	return r.inParent("put back", rel, func(dir int, name string) error {
		displaced, aside := Displaced(name), Displaced(name)+asideSuffix
		dropSecondName(dir, displaced, name)
		dropSecondName(dir, aside, name)
		if _, err := statAt(dir, aside); errors.Is(err, unix.ENOENT) {
			return nil
		}
		err := renameExclusive(dir, aside, name)
		if errors.Is(err, unix.EEXIST) {
			err = renameExclusive(dir, aside, displaced)
		}
		return syncFolderAfter(dir, err)
	})
}

// dropSecondName removes a leftover that is only a hard link to the file.
func dropSecondName(dir int, leftover, name string) {
	spare, spareErr := statAt(dir, leftover)
	file, fileErr := statAt(dir, name)
	if spareErr == nil && fileErr == nil && spare.ID == file.ID {
		_ = unix.Unlinkat(dir, leftover, 0)
		forgetLinkCount(dir, name)
	}
}
