package fs

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"sidecar/chain/history"
	"sidecar/memory/account"
)

const fsName = "sidecar"

// Server is a mounted history.
type Server struct {
	dir    string
	kernel *kernel
	mount  mountinfo.Info
}

// ClearDead unmounts what a killed sidecar left at dir, if anything.
// Like the other functions here, it needs an absolute path with no links.
func ClearDead(dir string) error {
	for IsMounted(dir) && isDead(dir) {
		if err := detach(dir); err != nil {
			return fmt.Errorf("a dead mount is in the way at %s: %w", dir, err)
		}
	}
	return nil
}

// IsMounted reports whether some sidecar has mounted dir. It does not touch the mount.
func IsMounted(dir string) bool {
	_, ours := mountAt(dir)
	return ours
}

// isDead asks the one question that the kernel does not answer from its cache.
func isDead(dir string) bool {
	answer := make(chan error, 1)
	go func() { answer <- unix.Statfs(dir, new(unix.Statfs_t)) }()
	select {
	case err := <-answer:
		return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED) || errors.Is(err, unix.ENXIO)
	case <-time.After(2 * time.Second):
		return false // its server is stopped, not gone
	}
}

// mountAt returns the topmost mount at dir, without touching it.
func mountAt(dir string) (mount *mountinfo.Info, ours bool) {
	mounts, _ := readMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != dir, false })
	if len(mounts) == 0 {
		return nil, false
	}
	mount = mounts[len(mounts)-1]
	return mount, isOurs(mount)
}

func isOurs(mount *mountinfo.Info) bool {
	return strings.Contains(mount.FSType, "fuse") && mount.Source == fsName
}

// MountPoints returns where any sidecar is mounted, without touching a mount.
func MountPoints() (dirs []string) {
	mounts, _ := readMounts(func(m *mountinfo.Info) (skip, stop bool) { return !isOurs(m), false })
	for _, mount := range mounts {
		dirs = append(dirs, mount.Mountpoint)
	}
	return dirs
}

// Prepare makes dir ready to be mounted on, or says why it cannot be.
func Prepare(dir string) error {
	if err := ClearDead(dir); err != nil {
		return err
	}
	if err := CheckFUSE(); err != nil {
		return err
	}
	if err := CheckPoint(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o755)
}

// CheckPoint says why dir could not be made and mounted on. It changes nothing.
func CheckPoint(dir string) error {
	if IsMounted(dir) {
		if isDead(dir) {
			return nil // a run clears it
		}
		return fmt.Errorf("another sidecar has mounted %s", dir)
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and mounting would hide what is in it", dir)
	}
	nearest := dir
	for errors.Is(err, os.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		_, err = os.Stat(nearest)
	}
	if err == nil {
		err = unix.Access(nearest, unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("%s is not ours to mount on: %w", dir, err)
	}
	return nil
}

// Mount serves a history at dir, to one user alone: the one whom this process serves, or else its own.
func Mount(dir string, past *history.Reader, rendered Rendered) (*Server, error) {
	if err := Prepare(dir); err != nil {
		return nil, err
	}
	k := &kernel{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		view:          &view{past: past, Rendered: rendered},
		inodes:        newInodes(),
		owner:         fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
	}
	options := []string{"ro", "nosuid", "nodev", "noexec"}
	guest := account.Served()
	if guest != nil { // the kernel then lets everyone ask, and goes by owners and modes
		k.owner.Uid, k.hiddenBits = uint32(guest.UID), 0o077
		options = append(options, "default_permissions")
	}
	server, err := fuse.NewServer(k, dir, &fuse.MountOptions{
		FsName: fsName, Name: fsName, Options: options, AllowOther: guest != nil,
		DirectMount: true, DirectMountFlags: mountFlags, DisableXAttrs: true,
		DisableSplice: true, // what is read is in memory, and trying a pipe first costs more than the reply
		Logger:        log.New(io.Discard, "", 0),
	})
	if err != nil {
		return nil, fmt.Errorf("mount %s: %s", dir, strings.TrimSpace(err.Error()))
	}
	go server.Serve()
	if err := finishMount(server); err != nil {
		return nil, fmt.Errorf("mount %s: %w", dir, err)
	}
	s := &Server{dir: dir, kernel: k}
	if mount, ours := mountAt(dir); ours {
		s.mount = *mount
	}
	return s, nil
}

// Dir returns the mount point, or "" if someone has unmounted it.
func (s *Server) Dir() string {
	if mount, _ := mountAt(s.dir); mount == nil || mount.ID != s.mount.ID || mount.Minor != s.mount.Minor {
		return ""
	}
	return s.dir
}

// Unmount takes the mount away at once. Files that are open in it can be read
// until the history is closed.
func (s *Server) Unmount() error {
	if s.Dir() == "" {
		return nil
	}
	return detach(s.dir)
}
