// Package account lets a process that is root serve one user, without becoming
// that user's way to files that are closed to them.
//
// Rights belong to the process, so the user is set once, by [Serve]. Until then
// every function here leaves things as they are.
package account

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"sync/atomic"
	"syscall"
)

// User is an account on this machine.
type User struct {
	UID  int    `json:"uid"`
	Name string `json:"name"` // the number, if it has no other
	Home string `json:"home"` // empty if it is not known
}

// Find looks a user up by name or by number. A number need not be in the machine's list.
func Find(nameOrID string) (User, error) {
	lookUp := user.Lookup
	uid, notANumber := strconv.ParseUint(nameOrID, 10, 31)
	if notANumber == nil {
		lookUp = user.LookupId
	}
	found, err := lookUp(nameOrID)
	if err == nil {
		uid, err = strconv.ParseUint(found.Uid, 10, 31)
		return User{int(uid), found.Username, found.HomeDir}, err
	}
	if notANumber != nil {
		return User{}, fmt.Errorf("there is no user named %q; if the name comes from a directory service, give the number", nameOrID)
	}
	return User{UID: int(uid), Name: strconv.FormatUint(uid, 10)}, nil
}

// rights are what the kernel judges a user's access to a file by.
type rights struct {
	User
	gid    int
	groups []int
}

// rights gives a user who is not in the machine's list no group.
func (u User) rights() *rights {
	const noGroup = 65534
	r := &rights{User: u, gid: noGroup}
	if found, err := user.LookupId(strconv.Itoa(u.UID)); err == nil {
		others, _ := found.GroupIds()
		for _, group := range append([]string{found.Gid}, others...) {
			if gid, err := strconv.Atoi(group); err == nil {
				r.groups = append(r.groups, gid)
			}
		}
	}
	if len(r.groups) > 0 {
		r.gid = r.groups[0]
	}
	return r
}

var served atomic.Pointer[rights]

// Serve makes a user the one whose rights [Borrow] takes. The process must be root.
func Serve(u User) error {
	r := u.rights()
	if err := r.prepare(); err != nil {
		return fmt.Errorf("cannot take the rights of the user %s: %w", u.Name, err)
	}
	served.Store(r)
	return nil
}

// Served returns the user who is served, or nil.
func Served() *User {
	if r := served.Load(); r != nil {
		return &r.User
	}
	return nil
}

// Borrow has the kernel judge this goroutine's use of files as the served user's,
// until it calls giveBack. Goroutines that it starts meanwhile keep root's rights.
func Borrow() (giveBack func()) {
	if r := served.Load(); r != nil {
		return r.borrow()
	}
	return func() {}
}

// Home returns the served user's home, or else this process's. It is empty if that is not known.
func Home() string {
	if u := Served(); u != nil {
		return u.Home
	}
	home, _ := os.UserHomeDir()
	return home
}

// Foreign reports whether a user is served, and a path does not lead that user to something of their own.
func Foreign(path string) bool {
	u := Served()
	if u == nil {
		return false
	}
	defer Borrow()()
	info, err := os.Stat(path)
	return err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != u.UID
}

// Closed reports whether a user is served, and may not read a file.
func Closed(path string) bool {
	defer Borrow()()
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_ = file.Close()
	}
	return Served() != nil && os.IsPermission(err)
}
