package confine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A restore keeps its work beside the file, under names that no root selects.
const (
	draftPrefix     = ".sidecar-draft-"     // being written; worthless after a crash
	displacedPrefix = ".sidecar-displaced-" // whole: what was replaced, or what was about to replace it
)

func beside(rel, prefix string) string {
	dir, base := path.Split(rel)
	return fmt.Sprintf("%s%s%.8x", dir, prefix, sha256.Sum256([]byte(base)))
}

// Displaced returns where [Root.Replace] and [Root.Displace] leave what was at rel.
func Displaced(rel string) string { return beside(rel, displacedPrefix) }

// IsLeftover reports whether a name is one that a restore works under, and whether it may hold something of value.
func IsLeftover(base string) (leftover, displaced bool) {
	displaced = strings.HasPrefix(base, displacedPrefix)
	return displaced || strings.HasPrefix(base, draftPrefix), displaced
}

// Version is what to put at a path: a link if Link is set, else a regular file.
type Version struct {
	Content []byte
	Mode    uint32
	Link    string
	Folders []uint32 // modes for the folders that must be made, root first; 0755 where there is none
}

func (v Version) folderMode(depth int) uint32 {
	if depth < len(v.Folders) {
		return v.Folders[depth] | 0o700 // or the file could not be put in it
	}
	return 0o755
}

// MakeRoot makes a root that has vanished, by an absolute path that must hold no links.
// If we are root it goes to an owner, or with nil to that of the folder above it.
func MakeRoot(dir string, v Version, owner *Owner) error {
	top, err := Open("/")
	if err != nil {
		return err
	}
	defer top.Close()
	if os.Geteuid() != 0 {
		owner = nil
	}
	parts := strings.Split(strings.TrimPrefix(dir, "/"), "/")
	fd, err := makeFolders(top.fd, parts, anyMount, func(i int) (uint32, *Owner) {
		if i < len(parts)-1 {
			return 0o755, nil
		}
		return v.folderMode(0), owner
	})
	_ = unix.Close(fd)
	return refusal("mkdir", dir, err)
}

// makeFolders opens a folder one component at a time, making those that are missing.
func makeFolders(from int, parts []string, check func(fd int) error, wanted func(i int) (mode uint32, owner *Owner)) (int, error) {
	fd, err := openByWalk(from, "", searchFlags, check)
	for i := 0; i < len(parts) && err == nil; i++ {
		parent := fd
		fd, err = openByWalk(parent, parts[i], searchFlags, check)
		if errors.Is(err, unix.ENOENT) {
			mode, owner := wanted(i)
			if owner == nil {
				owner = ownerFor(parent, ".")
			}
			err = makeFolder(parent, parts[i], mode, owner)
			if err == nil {
				fd, err = openByWalk(parent, parts[i], searchFlags, check)
			}
		}
		_ = unix.Close(parent)
	}
	return fd, err
}

func makeFolder(parent int, name string, mode uint32, owner *Owner) error {
	if err := unix.Mkdirat(parent, name, mode); errors.Is(err, unix.EEXIST) {
		return nil
	} else if err != nil {
		return err
	}
	fd, err := openByWalk(parent, name, unix.O_RDONLY|unix.O_DIRECTORY, anyMount)
	if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	if owner != nil && len(names) > 0 {
		return nil // another has taken the name of the one that we made, and is not ours to give away
	}
	// Each step is taken whatever came of the last: the folder stays, and the next try takes it as it is.
	chownErr := owner.chown(fd)
	chmodErr := unix.Fchmod(fd, mode)
	syncErr := folder.Sync()
	return syncFolderAfter(parent, cmp.Or(chownErr, chmodErr, syncErr))
}

// syncFolderAfter syncs a folder even if the change to it failed, since it may have
// been made all the same. It returns the first error.
func syncFolderAfter(dir int, changeErr error) error {
	syncErr := syncFolder(dir)
	return cmp.Or(changeErr, syncErr)
}

func syncFolder(dir int) error {
	fd, err := openByWalk(dir, "", unix.O_RDONLY|unix.O_DIRECTORY, anyMount)
	if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), ".")
	defer folder.Close()
	return folder.Sync() // which on macOS is F_FULLFSYNC, as a bare fsync is not
}

// Replace puts a version at rel atomically and durably, making folders as needed.
// It destroys nothing: if something was there, that is now at [Displaced], and
// the caller must [Root.Remove] it or [Root.SwapBack].
//
//  1. write the draft and sync it: a crash leaves a draft to delete
//  2. rename it to rel, if nothing is there, and skip to 5
//  3. rename it to the displaced name: a crash leaves a spare copy of the new version
//  4. exchange the two names: a crash leaves the old version under the displaced name
//  5. sync the folder
func (r *Root) Replace(rel string, v Version) (displaced bool, err error) {
	if slices.Contains(r.volumes, rel) && v.Link == "" {
		return r.overwrite(rel, v)
	}
	r.making.Lock()
	made, err := r.fromStart(strings.TrimSuffix(rel, path.Base(rel)), func(from start, below string) (int, error) {
		parts := strings.Split(below, "/")
		above := strings.Count(rel, "/") - strings.Count(below, "/")
		return makeFolders(from.fd, parts[:len(parts)-1], from.checkMount, func(i int) (uint32, *Owner) { return v.folderMode(above + i + 1), nil })
	})
	r.making.Unlock()
	if err != nil {
		return false, refusal("mkdir", rel, err)
	}
	_ = unix.Close(made)
	err = r.inParent("write", rel, func(dir int, base string) error {
		draft, spare := beside(base, draftPrefix), Displaced(base)
		defer func() { _ = unix.Unlinkat(dir, draft, 0) }()
		if err := writeDraft(dir, draft, base, v); err != nil {
			return err
		}
		err := renameExclusive(dir, draft, base)
		if errors.Is(err, unix.EEXIST) {
			if err = renameExclusive(dir, draft, spare); err != nil {
				return err
			}
			err = exchange(dir, spare, base)
			if errors.Is(err, unix.ENOENT) {
				err = renameExclusive(dir, spare, base) // it was deleted meanwhile
			} else {
				displaced = err == nil
			}
			if err != nil && !IsDiskFault(err) { // after a fault the names may have been exchanged all the same
				_ = unix.Unlinkat(dir, spare, 0)
			}
		}
		return syncFolderAfter(dir, err)
	})
	return displaced, err
}

// Rewrite puts in a file's place, atomically and durably, a version that makes the old one worthless.
// Once they are exchanged it gives isFree the old one's path. If that says no, the old one returns and the error is [ErrUnstable].
// A crash leaves either version, and a draft to delete.
func (r *Root) Rewrite(rel string, v Version, isFree func(old string) bool) error {
	return r.inParent("write", rel, func(dir int, base string) error {
		draft := beside(base, draftPrefix)
		defer func() { _ = unix.Unlinkat(dir, draft, 0) }()
		if err := writeDraft(dir, draft, base, v); err != nil {
			return err
		}
		err := exchange(dir, draft, base)
		if err == nil && !isFree(beside(rel, draftPrefix)) {
			err = cmp.Or(exchange(dir, draft, base), ErrUnstable)
		}
		return syncFolderAfter(dir, err)
	})
}

// Unlink deletes files, durably and for good.
func (r *Root) Unlink(rels ...string) error {
	for _, rel := range rels {
		err := r.inParent("remove", rel, func(dir int, base string) error { return syncFolderAfter(dir, unix.Unlinkat(dir, base, 0)) })
		if err != nil {
			return err
		}
	}
	return nil
}

// IsDiskFault reports whether a write failed in a way that may have left a part of it done, and leftovers.
func IsDiskFault(err error) bool {
	return errors.Is(err, unix.EIO) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EROFS)
}

// writeDraft writes a version under the draft's name, for the owner of what it will replace. After an error the caller deletes it.
func writeDraft(dir int, draft, base string, v Version) error {
	_ = unix.Unlinkat(dir, draft, 0)
	if v.Link != "" {
		if err := unix.Symlinkat(v.Link, dir, draft); err != nil {
			return err
		}
		return ownerFor(dir, base, ".").chownLink(dir, draft)
	}
	fd, err := unix.Openat(dir, draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), draft)
	defer file.Close()
	if _, err := file.Write(v.Content); err != nil {
		return err
	}
	if err := ownerFor(dir, base, ".").chown(fd); err != nil {
		return err
	}
	if err := unix.Fchmod(fd, v.Mode&0o777); err != nil {
		return err
	}
	return file.Sync()
}

// Displace takes away what is at rel, durably, and leaves it at [Displaced].
func (r *Root) Displace(rel string) error {
	return r.inParent("remove", rel, func(dir int, base string) error {
		err := renameExclusive(dir, base, Displaced(base))
		return syncFolderAfter(dir, err)
	})
}

// SwapBack undoes [Root.Replace] or [Root.Displace]. What is at rel takes the displaced name in turn.
func (r *Root) SwapBack(rel string) error {
	return r.inParent("put back", rel, func(dir int, base string) error {
		err := renameExclusive(dir, Displaced(base), base)
		if errors.Is(err, unix.EEXIST) {
			err = exchange(dir, Displaced(base), base)
		}
		return syncFolderAfter(dir, err)
	})
}

// Remove deletes a leftover of a restore, and refuses any other name.
func (r *Root) Remove(rel string) error {
	return r.inParent("remove", rel, func(dir int, base string) error {
		if leftover, _ := IsLeftover(base); !leftover {
			return unix.EPERM
		}
		err := unix.Unlinkat(dir, base, 0)
		return syncFolderAfter(dir, err)
	})
}

// SyncFolder makes the names in a folder durable.
func (r *Root) SyncFolder(rel string) error {
	return r.inParent("sync", path.Join(rel, "any"), func(dir int, _ string) error { return syncFolder(dir) })
}

// Prune removes the folders above rel, short of the root, that are empty.
func (r *Root) Prune(rel string) {
	for rel = path.Dir(rel); rel != "."; rel = path.Dir(rel) {
		err := r.inParent("remove", rel, func(dir int, base string) error { return unix.Unlinkat(dir, base, unix.AT_REMOVEDIR) })
		if err != nil {
			return
		}
	}
}
