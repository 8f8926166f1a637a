package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/fs"
	"sidecar/memory/confine"
	"sidecar/watch/events"
)

// Free space below which a few commits may fill the disk, and below which that is in sight.
const (
	fullDisk = 4 << 20
	lowDisk  = 256 << 20
)

func (s Setup) disk() Finding {
	const c check = "disk"
	const elsewhere = "keep the record elsewhere with --state"
	var disk unix.Statfs_t
	place, err := confine.Locate(s.StateDir)
	if err == nil {
		err = unix.Statfs(place.Existing, &disk)
	}
	if s.Guest && err != nil {
		return c.ok("%s is the system service's, and out of this user's sight", s.StateDir)
	}
	if !s.Guest && err == nil {
		err = unix.Access(place.Existing, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return c.found(Fault, fmt.Sprintf("%s cannot be written: %v", s.StateDir, err), "make it writable, or "+elsewhere)
	}
	free := disk.Bavail * uint64(disk.Bsize)
	detail := fmt.Sprintf("%s free for %s", humanize.IBytes(free), s.StateDir)
	makeRoom := "free some space on " + place.Disk + ", lower history.max_size, or " + elsewhere
	switch {
	case free < fullDisk:
		return c.found(Fault, "only "+detail, makeRoom)
	case disk.Files > 0 && disk.Ffree == 0:
		return c.found(Fault, "no inodes are left for "+s.StateDir, makeRoom)
	case isInMemory(place.Disk):
		return c.found(Warning, detail+", but in memory, so a restart loses the record", elsewhere)
	case free < lowDisk:
		return c.found(Warning, "only "+detail, makeRoom)
	}
	return c.ok("%s", detail)
}

func isInMemory(mountPoint string) bool {
	mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != mountPoint, false })
	return len(mounts) > 0 && mounts[len(mounts)-1].FSType == "tmpfs"
}

// mounting checks FUSE and the mount point. To do without is a fault only if the configuration asks for a mount.
func (s Setup) mounting() []Finding {
	const c check = "fuse"
	lacking := Warning
	if s.Config.Mount != "" {
		lacking = Fault
	}
	if s.Guest && s.Status.Mount == "" { // this user's own means of mounting are beside the point
		return []Finding{check("mount").found(lacking, "the system service has no mount", "sudo "+s.Command("doctor"))}
	}
	fuse := c.ok("available")
	if err := fs.CheckFUSE(); err != nil && s.Status.Mount == "" {
		fuse = c.found(lacking, err.Error(), "install the package fuse3; if /dev/fuse is still closed: sudo chmod 666 /dev/fuse")
	}
	return []Finding{fuse, s.mountPoint(lacking)}
}

func (s Setup) mountPoint(lacking State) Finding {
	const c check = "mount"
	points, mounted := s.Config.MountPoints(), string(s.Status.Mount)
	first := fs.CheckPoint(points[0])
	switch isSecondChoice := slices.Index(points, mounted) > 0; {
	case mounted != "" && (first == nil || !isSecondChoice):
		return c.ok("mounted at %s", mounted)
	case first == nil:
		return c.ok("%s can be used", points[0])
	}
	remedy := "free it, or set mount in the configuration to another folder"
	if errors.Is(first, os.ErrPermission) {
		remedy = "sudo install -d -o " + ui.Quote(userName()) + " " + ui.Quote(points[0])
	}
	if len(points) > 1 && (mounted != "" || fs.CheckPoint(points[1]) == nil) {
		return c.found(Warning, fmt.Sprintf("%v; the second choice is %s", first, points[1]), remedy)
	}
	return c.found(lacking, first.Error()+", so there is no mount", remedy)
}

func userName() string {
	uid := strconv.Itoa(os.Geteuid())
	if account, err := user.LookupId(uid); err == nil {
		return account.Username
	}
	return uid
}

func confinement() Finding {
	const c check = "openat2"
	if confine.UsesOpenat2() {
		return c.ok("the kernel confines every read to its root")
	}
	return c.found(Warning, "not in use; a slower walk refuses the same things", "use Linux 5.6 or later, allow the call in your container, and unset SIDECAR_NO_OPENAT2")
}

func (s Setup) watches() Finding {
	const c check = "watches"
	why := s.Status.Polling
	if s.Status.PID == 0 {
		why = events.WouldPoll()
	}
	if why == "" {
		for _, dir := range s.watchedDirs() {
			if shared := events.SharedAt(dir); shared != "" {
				return c.ok("%s is on %s, which gives no notice of every write, so it is polled", dir, string(shared))
			}
		}
		if limit := inotifyLimit("watches"); limit > 0 {
			return c.ok("the kernel gives notice of changes, in up to %s", ui.Count(limit, "folder"))
		}
		return c.ok("the kernel gives notice of changes")
	}
	for _, name := range []string{"watches", "instances"} {
		if setting := "fs.inotify.max_user_" + name; strings.Contains(why, setting) {
			return c.found(Warning, why, fmt.Sprintf("sudo sysctl %s=%d", setting, 4*max(inotifyLimit(name), 128)))
		}
	}
	return c.found(Warning, why, "mend that; until then changes are noticed within seconds, not milliseconds")
}

// inotifyLimit returns the machine's limit, or 0 if it is not known.
func inotifyLimit(name string) int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_" + name)
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return limit
}

func (s Setup) attribution() Finding {
	const c check = "attribution"
	if s.Guest {
		return c.ok("left to the system service, which is root")
	}
	var inFolder *os.PathError
	err := events.CheckAttribution(s.watchedDirs()...)
	if errors.As(err, &inFolder) {
		return c.found(Warning, fmt.Sprintf("the filesystem of %s does not name who wrote a change (fanotify: %v)", inFolder.Path, inFolder.Err),
			"use Linux 6.8 or later, or another filesystem; an agent with hooks is named in any case")
	}
	if err != nil {
		return c.found(Warning, fmt.Sprintf("a run by this user cannot name who wrote a change (fanotify: %v)", err),
			"for that, run sidecar as root on Linux 5.9 or later")
	}
	return c.ok("a run by this user names who wrote each change")
}

// watchedDirs returns the roots and their volumes, less those that may hang.
func (s Setup) watchedDirs() (dirs []string) {
	for _, root := range s.Status.Watched {
		if slices.ContainsFunc(s.Status.Unchecked, func(o query.Obstacle) bool { return o.Name == root.Name }) {
			continue
		}
		dirs = append(dirs, root.RealPath(""))
		for _, volume := range root.Volumes {
			dirs = append(dirs, root.RealPath(string(volume)))
		}
	}
	return dirs
}
