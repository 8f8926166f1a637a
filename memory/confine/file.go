package confine

import (
	"io"

	"golang.org/x/sys/unix"
)

// File is a regular file below a root, open for reading. It is for the reader
// who has a way of its own to tell whether what it read is of one moment.
type File struct {
	Info Info // as it was opened

	root *Root
	fd   int
}

// OpenFile opens a regular file that is short enough to be read.
func (r *Root) OpenFile(rel string) (*File, error) {
	defer r.asReader()()
	fd, info, err := r.openRegular(rel)
	if err == nil && info.Size > maxSize {
		_ = unix.Close(fd)
		err = ErrTooLarge
	}
	if err != nil {
		return nil, refusal("read", rel, err)
	}
	return &File{info, r, fd}, nil
}

// Close releases the file, which may be nil.
func (f *File) Close() {
	if f != nil {
		_ = unix.Close(f.fd)
	}
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(buf []byte, offset int64) (done int, err error) {
	for done < len(buf) {
		chunk := buf[done:min(len(buf), done+chunkSize)]
		n, err := ignoringEINTR(func() (int, error) { return unix.Pread(f.fd, chunk, offset+int64(done)) })
		if err != nil {
			return done, err
		}
		if n == 0 {
			return done, io.EOF
		}
		done += n
		f.root.activity.Add(1)
	}
	return done, nil
}

// Inode is [Content.Inode].
func (f *File) Inode() uint64 {
	_, born, _ := stampAndBirth(f.fd)
	return lastingInode(f.Info, born)
}

// Lock is a kind of lock on a file's bytes.
type Lock int

// The kinds of lock.
const (
	Unlocked Lock = iota
	ReadLocked
	WriteLocked
)

// LockOn returns a lock that some other process holds in a range of bytes. It takes none.
func (f *File) LockOn(start, length int64) Lock {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: start, Len: length}
	err := unix.FcntlFlock(uintptr(f.fd), unix.F_GETLK, &lock)
	switch {
	case err != nil, lock.Type == unix.F_UNLCK:
		return Unlocked
	case lock.Type == unix.F_RDLCK:
		return ReadLocked
	}
	return WriteLocked
}

func lastingInode(info Info, born int64) uint64 {
	if born == 0 {
		return 0
	}
	return max(info.ID.Inode*0x9e3779b97f4a7c15^uint64(born), 1)
}
