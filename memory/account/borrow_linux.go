package account

import (
	"errors"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// prepare takes the user's further groups for good, since they add nothing to root's rights.
// The calls that change the rest report no failure, so it tries them out.
func (r *rights) prepare() error {
	if err := syscall.Setgroups(r.groups); err != nil {
		return err
	}
	defer r.borrow()()
	uid, _ := unix.SetfsuidRetUid(-1)
	gid, _ := unix.SetfsgidRetGid(-1)
	if uid != r.UID || gid != r.gid {
		return errors.New("this process may not change its ids")
	}
	return nil
}

// borrow changes the ids of one thread, and with them goes its power to override files' modes.
func (r *rights) borrow() (giveBack func()) {
	runtime.LockOSThread()
	gid, _ := unix.SetfsgidRetGid(r.gid)
	uid, _ := unix.SetfsuidRetUid(r.UID)
	return func() {
		_, _ = unix.Setfsuid(uid), unix.Setfsgid(gid) // going back is always allowed
		runtime.UnlockOSThread()
	}
}
