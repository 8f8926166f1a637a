package events

import (
	"sync"

	"github.com/fsnotify/fsnotify"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

func newWatcher() (*fsnotify.Watcher, error) { return fsnotify.NewBufferedWatcher(1024) }

// sharedKinds are the filesystems that can change without this kernel's knowledge, by statfs's number.
var sharedKinds = map[uint32]Shared{
	unix.NFS_SUPER_MAGIC: "NFS", unix.V9FS_MAGIC: "9p", unix.FUSE_SUPER_MAGIC: "FUSE or virtiofs",
	unix.SMB_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB", unix.CIFS_SUPER_MAGIC: "SMB",
	unix.CEPH_SUPER_MAGIC: "Ceph", unix.AFS_SUPER_MAGIC: "AFS", unix.AFS_FS_MAGIC: "AFS", unix.OCFS2_SUPER_MAGIC: "OCFS2",
	0x01161970: "GFS2", 0x0bd00bd0: "Lustre", 0x47504653: "GPFS", 0x786f4256: "a VirtualBox share", 0x6a656a63: "a Docker Desktop share",
}

// SharedAt returns why notifications cannot tell of every write to a folder, or "".
func SharedAt(dir string) Shared {
	var disk unix.Statfs_t
	_ = unix.Statfs(dir, &disk) // a folder that is gone has no kind
	return sharedKinds[uint32(disk.Type)]
}

// mounts notices what is mounted and unmounted, of which inotify says nothing.
type mounts struct {
	mu     sync.Mutex
	table  int // a descriptor that polls as urgent after each change
	points map[int]string
}

func watchMounts() *mounts {
	table, _ := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0) // polling ignores -1
	return &mounts{table: table, points: mountPoints()}
}

func mountPoints() map[int]string {
	listed, _ := mountinfo.GetMounts(nil)
	points := map[int]string{}
	for _, mount := range listed {
		points[mount.ID] = mount.Mountpoint
	}
	return points
}

func (m *mounts) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	_ = unix.Close(m.table)
	m.table = -1
}

// eachChanged gives the points at which something was mounted or unmounted since the last call.
func (m *mounts) eachChanged(see func(point string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(m.table), Events: unix.POLLPRI}}, 0); ready < 1 {
		return
	}
	before := m.points
	m.points = mountPoints()
	for _, pair := range [][2]map[int]string{{before, m.points}, {m.points, before}} {
		for id, point := range pair[0] {
			if pair[1][id] != point {
				see(point)
			}
		}
	}
}
