package confine

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// eachDescriptor gives the path in /proc of each that we may see, and the name that it leads to.
// Judge by the name first, since a stat could hang on some other program's mount.
func eachDescriptor(see func(descriptor, target string)) {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		see(descriptor, target)
	}
}

// DisplacedInUse returns the displaced files that some process has open for writing, as far as /proc shows them.
func DisplacedInUse() map[ID]bool {
	inUse := map[ID]bool{}
	eachDescriptor(func(descriptor, target string) {
		if _, isDisplaced := IsLeftover(path.Base(target)); !isDisplaced {
			return
		}
		var link, file unix.Stat_t
		isWritable := unix.Lstat(descriptor, &link) == nil && link.Mode&unix.S_IWUSR != 0
		if isWritable && unix.Stat(descriptor, &file) == nil {
			inUse[newInfo(&file).ID] = true
		}
	})
	return inUse
}

// IsOpenElsewhere reports whether another process has one of some files open, or one that was deleted there, as far as /proc shows.
func (r *Root) IsOpenElsewhere(rels ...string) (isOpen bool) {
	dir, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", r.fd))
	own := fmt.Sprintf("/proc/%d/", os.Getpid())
	eachDescriptor(func(descriptor, target string) {
		for _, rel := range rels {
			if isOpen || strings.HasPrefix(descriptor, own) {
				return
			}
			isOpen = target == path.Join(dir, rel)+" (deleted)" || path.Base(target) == path.Base(rel) && r.isBehind(descriptor, rel)
		}
	})
	return isOpen
}

// isBehind goes by the inode, since a process in a container has another path to it.
func (r *Root) isBehind(descriptor, rel string) bool {
	var file unix.Stat_t
	info, err := r.Stat(rel)
	return err == nil && unix.Stat(descriptor, &file) == nil && newInfo(&file).ID == info.ID
}
