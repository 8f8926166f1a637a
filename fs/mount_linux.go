package fs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	mountFlags   = unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	capNoOpenDir = fuse.CAP_NO_OPENDIR_SUPPORT
)

// CheckFUSE says why this user could not mount.
func CheckFUSE() error {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if os.IsPermission(err) {
		return fmt.Errorf("FUSE is not available (%w); let this user open the device", err)
	} else if err != nil {
		return fmt.Errorf("FUSE is not available (%w); install fuse3, or give this container the device", err)
	}
	if _, err := fusermount(); err != nil && os.Geteuid() != 0 {
		return errors.Join(err, device.Close())
	}
	return device.Close()
}

// fusermount finds the helper through which ordinary users mount and unmount.
func fusermount() (string, error) {
	for _, name := range []string{"fusermount3", "fusermount", "/bin/fusermount3", "/bin/fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("FUSE is not available: fusermount3 is not installed (it is in the package fuse3)")
}

// readMounts is [mountinfo.GetMounts] for the whole process. That one starts a thread, which every hook would pay for.
func readMounts(filter mountinfo.FilterFunc) ([]*mountinfo.Info, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	return mountinfo.GetMountsFromReader(bytes.NewReader(table), filter)
}

// finishMount has nothing to wait for here, and [fuse.Server.WaitMount] would read our own mount.
// It keeps the device from child processes, which would keep a dead mount hanging.
func finishMount(*fuse.Server) error {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range descriptors {
		target, _ := os.Readlink("/proc/self/fd/" + entry.Name())
		if fd, err := strconv.Atoi(entry.Name()); err == nil && target == "/dev/fuse" {
			unix.CloseOnExec(fd)
		}
	}
	return nil
}

// detach unmounts lazily, which open files cannot prevent.
func detach(dir string) error {
	err := unix.Unmount(dir, unix.MNT_DETACH)
	if !errors.Is(err, unix.EPERM) {
		return err
	}
	helper, err := fusermount()
	if err != nil {
		return err
	}
	if output, err := exec.Command(helper, "-u", "-z", "--", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}
