package confine

import (
	"cmp"
	"errors"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrUnmounted refuses what lies under a volume that is away, which is not what was recorded there.
var ErrUnmounted = errors.New("its volume is not mounted")

// Enter lets accesses cross into the mounts at some paths. Each is then confined as a root of its own.
// Call it before any access.
func (r *Root) Enter(volumes []string) { r.volumes = volumes }

// start is where a confined walk starts.
type start struct {
	fd    int
	mount int64
}

func (s start) checkMount(fd int) error {
	mount, err := mountID(fd)
	if err == nil && mount != s.mount {
		return unix.EXDEV
	}
	return err
}

// volumeOf returns the innermost volume that rel is in, or "", and the path below it.
func (r *Root) volumeOf(rel string) (volume, below string) {
	for _, candidate := range r.volumes {
		if len(candidate) > len(volume) && strings.HasPrefix(rel+"/", candidate+"/") {
			volume = candidate
		}
	}
	if volume == "" {
		return "", rel
	}
	return volume, strings.TrimPrefix(rel[len(volume):], "/")
}

// openVolume crosses one mount point, which may be a single file.
func (r *Root) openVolume(volume string, flags int) (s start, err error) {
	parent, name := path.Split(volume)
	dir, err := r.open(strings.TrimSuffix(parent, "/"), searchFlags)
	if err != nil {
		return s, err
	}
	defer unix.Close(dir)
	outer, err := mountID(dir)
	if err != nil {
		return s, err
	}
	s.fd, err = openByWalk(dir, name, flags, func(fd int) (err error) {
		s.mount, err = mountID(fd)
		if err == nil && s.mount == outer {
			return ErrUnmounted
		}
		return err
	})
	return s, err
}

// fromStart calls open with the root or the volume that a folder is in, and the path from there.
func (r *Root) fromStart(rel string, open func(from start, below string) (int, error)) (int, error) {
	volume, below := r.volumeOf(rel)
	if volume == "" {
		return open(r.start, rel)
	}
	from, err := r.openVolume(volume, searchFlags)
	if err != nil {
		return -1, err
	}
	defer unix.Close(from.fd)
	return open(from, below)
}

// overwrite is [Root.Replace] for a file that is a mount point, and so can only be written in place.
// What it held is copied to [Displaced] first. A write that comes between the two is lost.
func (r *Root) overwrite(rel string, v Version) (displaced bool, err error) {
	old, err := r.Read(rel, maxSize)
	if err != nil {
		return false, err
	}
	fd, err := r.open(rel, unix.O_WRONLY|unix.O_NONBLOCK)
	if err != nil {
		return false, refusal("write", rel, err)
	}
	file := os.NewFile(uintptr(fd), rel)
	defer file.Close()
	if _, err := r.Replace(Displaced(rel), Version{Content: old.Bytes, Mode: old.Info.Mode}); err != nil {
		return false, err
	}
	if now, err := statOpen(fd); err != nil || now.Stamp() != old.Info.Stamp() {
		return true, refusal("write", rel, ErrUnstable)
	}
	_, writeErr := file.Write(v.Content)
	cutErr := file.Truncate(int64(len(v.Content)))
	modeErr := file.Chmod(os.FileMode(v.Mode & 0o777))
	syncErr := file.Sync()
	return true, cmp.Or(writeErr, cutErr, modeErr, syncErr)
}
