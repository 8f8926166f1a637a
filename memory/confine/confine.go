// Package confine is the only door to watched directories.
//
// Every access below a [Root] starts from its descriptor, and the kernel refuses
// any symbolic link, escape or crossing of a mount on the way: openat2 with
// RESOLVE_BENEATH, RESOLVE_NO_SYMLINKS and RESOLVE_NO_XDEV. Where openat2 is
// missing, or SIDECAR_NO_OPENAT2 is set, a walk of one component at a time with
// O_NOFOLLOW gives the same refusals. Only the mounts that [Root.Enter] names are crossed.
//
// Paths are relative to the root, with "" for the root itself. [os.Root] would
// not do: it follows links that stay inside.
package confine

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Refusals. Each comes wrapped in an [*fs.PathError].
var (
	ErrLink       = errors.New("a link or a file stands where a folder is needed")
	ErrEscape     = errors.New("it is on another filesystem, or outside the root")
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("larger than 1 GiB, the limit for reading a file")
	ErrUnstable   = errors.New("kept changing while it was read")
)

// Root is an open directory. Hold it briefly: while it is open, its disk cannot
// be unmounted and its deletion raises no notification.
type Root struct {
	start
	volumes    []string // see [Root.Enter]
	walk       bool     // do without openat2
	mountEpoch uint64   // see [Root.Stamp]
	activity   atomic.Int64
	asUser     bool       // see [OpenAsUser]
	making     sync.Mutex // folders, so that nothing is put in one before it has its owner
}

// UsesOpenat2 reports whether the kernel confines each access, which is otherwise done by the walk.
func UsesOpenat2() bool { return hasOpenat2() && os.Getenv("SIDECAR_NO_OPENAT2") == "" }

// Open opens a directory by an absolute path, which must hold no links.
func Open(dir string) (*Root, error) {
	top, err := unix.Open("/", searchFlags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, refusal("open", "/", err)
	}
	defer unix.Close(top)
	r := &Root{walk: !UsesOpenat2()}
	if r.fd, err = openByWalk(top, strings.TrimPrefix(dir, "/"), searchFlags, anyMount); err != nil {
		return nil, refusal("open", dir, err)
	}
	if r.mount, err = mountID(r.fd); err != nil {
		r.Close()
		return nil, refusal("open", dir, err)
	}
	r.mountEpoch = mountEpoch(r.fd)
	return r, nil
}

// Close releases the root.
func (r *Root) Close() { _ = unix.Close(r.fd) }

// Activity returns a number that grows for as long as accesses make progress.
func (r *Root) Activity() int64 { return r.activity.Load() }

// open returns a descriptor for rel, following no link at any depth.
func (r *Root) open(rel string, flags int) (int, error) {
	defer r.activity.Add(1)
	if slices.Contains(r.volumes, rel) {
		volume, err := r.openVolume(rel, flags)
		return volume.fd, err
	}
	return r.fromStart(rel, func(from start, below string) (int, error) {
		if !r.walk {
			return openBeneath(from.fd, below, flags)
		}
		return openByWalk(from.fd, below, flags, from.checkMount)
	})
}

func anyMount(int) error { return nil }

// openByWalk opens one component at a time, and has check approve of each.
func openByWalk(from int, rel string, flags int, check func(fd int) error) (int, error) {
	if len(rel) >= unix.PathMax {
		return -1, unix.ENAMETOOLONG
	}
	parts := strings.Split(orDot(rel), "/")
	fd := from
	for i, part := range parts {
		next, err := -1, error(unix.EXDEV)
		if part != ".." && part != "" {
			partFlags := searchFlags
			if i == len(parts)-1 {
				partFlags = flags
			}
			next, err = ignoringEINTR(func() (int, error) {
				return unix.Openat(fd, part, partFlags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
			})
		}
		if fd != from {
			_ = unix.Close(fd)
		}
		fd = next
		if err != nil {
			return -1, err
		}
		if err := check(fd); err != nil {
			_ = unix.Close(fd)
			return -1, err
		}
	}
	return fd, nil
}

// inParent calls use with the folder that holds rel, and rel's last element.
func (r *Root) inParent(op, rel string, use func(dir int, base string) error) error {
	parent, base := path.Split(rel)
	if base == ".." || path.IsAbs(rel) {
		return refusal(op, rel, unix.EXDEV)
	}
	dir, err := r.open(strings.TrimSuffix(parent, "/"), searchFlags)
	if err != nil {
		return refusal(op, rel, err)
	}
	defer unix.Close(dir)
	return refusal(op, rel, use(dir, orDot(base)))
}

// Stat describes what is at rel, a link included, without opening it.
func (r *Root) Stat(rel string) (info Info, err error) {
	defer r.asReader()()
	err = r.inParent("stat", rel, func(dir int, base string) (err error) {
		info, err = statAt(dir, base)
		return err
	})
	return info, err
}

// ReadLink returns the text of a symbolic link.
func (r *Root) ReadLink(rel string) (target string, err error) {
	defer r.asReader()()
	err = r.inParent("readlink", rel, func(dir int, base string) error {
		buf := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(dir, base, buf)
		if errors.Is(err, unix.EINVAL) {
			return ErrUnstable // it is a link no longer
		}
		target = string(buf[:max(n, 0)])
		return err
	})
	return target, err
}

func orDot(rel string) string {
	if rel == "" {
		return "."
	}
	return rel
}

// ignoringEINTR repeats a call that a signal cut short, as on FUSE and NFS.
func ignoringEINTR(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// refusal puts the kernel's answer in this package's terms.
func refusal(op, rel string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENOTDIR):
		err = ErrLink
	case errors.Is(err, unix.EXDEV):
		err = ErrEscape
	case errors.Is(err, unix.EBUSY):
		err = errors.New("it is a mount point, so it cannot be removed or made a link")
	}
	return &fs.PathError{Op: op, Path: rel, Err: err}
}
