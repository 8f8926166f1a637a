package confine

import (
	"time"

	"golang.org/x/sys/unix"
)

// Kind is the type of a directory entry.
type Kind int

// A Special is a FIFO, a socket or a device.
const (
	Regular Kind = iota
	Directory
	Symlink
	Special
)

// ID identifies an inode for as long as it exists.
type ID struct{ Device, Inode uint64 }

// Info is what stat says of an entry.
type Info struct {
	Kind       Kind
	ID         ID
	Owner      Owner
	Links      uint64
	Size       int64
	Mode       uint32 // permission bits
	ModTime    time.Time
	ChangeTime time.Time

	stamp uint64 // if set, it stands for the one that the fields would give
}

// With returns the file as one with another that holds a part of its content.
// It has the later of their times, and a stamp that moves with either.
func (i Info) With(part Info) Info {
	i.stamp = max(i.Stamp()*0x9e3779b97f4a7c15^part.Stamp(), 1)
	i.Links = max(i.Links, part.Links)
	if part.ModTime.After(i.ModTime) {
		i.ModTime = part.ModTime
	}
	if part.ChangeTime.After(i.ChangeTime) {
		i.ChangeTime = part.ChangeTime
	}
	return i
}

// Sized returns the file with another size, and the stamp that it had.
func (i Info) Sized(size int64) Info {
	i.stamp, i.Size = i.Stamp(), size
	return i
}

// Stamp returns a number, never zero, that moves when the file is written,
// replaced or given another mode. It leaves out the device, which a reboot may renumber.
func (i Info) Stamp() uint64 {
	if i.stamp != 0 {
		return i.stamp
	}
	stamp := i.ID.Inode
	for _, n := range [...]int64{i.Size, i.ModTime.UnixNano(), i.ChangeTime.UnixNano()} {
		stamp = (stamp^stamp>>31)*0x9e3779b97f4a7c15 + uint64(n)
	}
	return max(stamp, 1)
}

// Fresh reports whether the file changed so lately that another change could
// still get the same timestamp, and so the same stamp.
func (i Info) Fresh() bool {
	tick := 20 * time.Millisecond
	if i.ChangeTime.Nanosecond() == 0 {
		tick = 2 * time.Second // the filesystem keeps only seconds
	}
	return time.Since(i.ChangeTime).Abs() < tick
}

func statAt(dir int, name string) (Info, error) {
	var st unix.Stat_t
	_, err := ignoringEINTR(func() (int, error) { return 0, unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return newInfo(&st), err
}

func statOpen(fd int) (Info, error) {
	var st unix.Stat_t
	_, err := ignoringEINTR(func() (int, error) { return 0, unix.Fstat(fd, &st) })
	return newInfo(&st), err
}

func statRegular(fd int) (Info, error) {
	info, err := statOpen(fd)
	if err == nil && info.Kind != Regular {
		err = ErrNotRegular
	}
	return info, err
}

//nolint:unconvert // the fields' types differ between platforms
func newInfo(st *unix.Stat_t) Info {
	kind := Special
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		kind = Regular
	case unix.S_IFDIR:
		kind = Directory
	case unix.S_IFLNK:
		kind = Symlink
	}
	return Info{
		Kind: kind, ID: ID{uint64(st.Dev), st.Ino}, Links: uint64(st.Nlink), Size: st.Size, Mode: uint32(st.Mode) & 0o777,
		Owner: Owner{st.Uid, st.Gid}, ModTime: time.Unix(st.Mtim.Unix()), ChangeTime: time.Unix(st.Ctim.Unix()),
	}
}
