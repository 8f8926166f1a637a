package confine

import (
	"crypto/sha256"
	"errors"

	"golang.org/x/sys/unix"
)

// maxSize is the length of the longest file that is read at all.
const maxSize = 1 << 30

const (
	readFlags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY
	chunkSize = 1 << 20
	readTries = 4
)

// Content is a file as it was at one moment.
type Content struct {
	Info  Info
	Hash  [sha256.Size]byte
	Bytes []byte // those that were hashed; nil if the file is longer than was asked for
	Inode uint64 // tells this file from every other, even one that reuses its number; 0 if that cannot be told
	Fresh bool   // [Info.Fresh] as of the read: a later change may leave the stamp alone
}

// Read hashes a regular file, and returns its bytes too if there are at most
// keep of them. A file that changes meanwhile is read again, a few times.
func (r *Root) Read(rel string, keep int64) (Content, error) { return r.ReadInto(nil, rel, keep) }

// ReadInto is [Root.Read], with the bytes in buf if they fit.
func (r *Root) ReadInto(buf []byte, rel string, keep int64) (content Content, err error) {
	defer r.asReader()()
	for range readTries {
		content, err = r.readOnce(buf, rel, keep)
		if !errors.Is(err, ErrUnstable) {
			break
		}
	}
	return content, refusal("read", rel, err)
}

func (r *Root) readOnce(buf []byte, rel string, keep int64) (Content, error) {
	fd, before, err := r.openRegular(rel)
	if err != nil {
		return Content{}, err
	}
	defer unix.Close(fd)
	if before.Size > maxSize {
		return Content{}, ErrTooLarge
	}
	content := Content{Info: before, Fresh: before.Fresh()}
	if before.Size <= min(keep, int64(len(buf))) && buf != nil {
		content.Bytes = buf[:before.Size]
	} else if before.Size <= keep {
		content.Bytes = make([]byte, before.Size)
	}
	if content.Hash, err = r.hash(fd, before.Size, content.Bytes); err != nil {
		return Content{}, err
	}
	// A write that is under way has already moved the timestamps, so only a
	// second reading can show that the first was not torn.
	again := content.Hash
	if content.Fresh {
		if again, err = r.hash(fd, before.Size, nil); err != nil {
			return Content{}, err
		}
	}
	stamp, born, err := stampAndBirth(fd)
	if err == nil && (stamp != before.Stamp() || again != content.Hash) {
		err = ErrUnstable
	}
	content.Inode = lastingInode(before, born)
	return content, err
}

// hash reads size bytes, into kept unless that is nil.
func (r *Root) hash(fd int, size int64, kept []byte) (sum [sha256.Size]byte, err error) {
	var scratch []byte
	if kept == nil {
		scratch = make([]byte, min(size, chunkSize))
	}
	digest := sha256.New()
	for offset := int64(0); offset < size; {
		chunk := scratch
		if kept != nil {
			chunk = kept[offset:]
		}
		chunk = chunk[:min(size-offset, chunkSize)]
		n, err := ignoringEINTR(func() (int, error) { return unix.Pread(fd, chunk, offset) })
		if err != nil {
			return sum, err
		}
		if n == 0 {
			return sum, ErrUnstable
		}
		digest.Write(chunk[:n])
		offset += int64(n)
		r.activity.Add(1)
	}
	digest.Sum(sum[:0])
	return sum, nil
}

// statThenOpen is the portable way to open only a regular file. A FIFO that is
// swapped in between its two steps is opened, without blocking, but never read.
func (r *Root) statThenOpen(rel string) (int, Info, error) {
	err := r.inParent("stat", rel, func(dir int, base string) error {
		info, err := statAt(dir, base)
		if err == nil && info.Kind != Regular {
			return ErrNotRegular
		}
		return err
	})
	if err != nil {
		return -1, Info{}, errors.Unwrap(err)
	}
	fd, err := r.open(rel, readFlags)
	if err != nil {
		return -1, Info{}, err
	}
	info, err := statRegular(fd)
	if err != nil {
		_ = unix.Close(fd)
		return -1, info, err
	}
	return fd, info, nil
}
