package fs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	mountFlags   = 0
	capNoOpenDir = 0 // macFUSE always opens
)

// CheckFUSE leaves it to the mount to find out whether macFUSE is installed.
func CheckFUSE() error { return nil }

func readMounts(filter mountinfo.FilterFunc) ([]*mountinfo.Info, error) {
	return mountinfo.GetMounts(filter)
}

func finishMount(server *fuse.Server) error { return server.WaitMount() }

func detach(dir string) error { return unix.Unmount(dir, unix.MNT_FORCE) }
