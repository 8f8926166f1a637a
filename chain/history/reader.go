package history

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"

	bolt "go.etcd.io/bbolt"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// Reader reads a history. It is safe for concurrent use.
type Reader struct {
	dir     string
	mirror  bool // a collector's copy, with no stored versions
	index   atomic.Pointer[bolt.DB]
	damaged atomic.Bool   // the index has been found damaged, so no answer of its counts
	suspect atomic.Bool   // its disk has failed, so a writer must not go on with it
	views   atomic.Uint32 // so far
	roots   rootCache
}

// OpenReader reads the history in a state folder as it is now. It takes no lock
// that a writer would wait for, and changes nothing.
func OpenReader(dir string) (*Reader, error) {
	db, err := openReadersIndex(dir)
	if err != nil {
		return nil, err
	}
	r := &Reader{dir: dir, mirror: chain.IsMirror(dir)}
	r.index.Store(db)
	return r, nil
}

// Dir returns the state folder.
func (r *Reader) Dir() string { return r.dir }

// View calls read with the latest snapshot. Commits do not wait for it.
// Once the index is found damaged every call fails, even if read passed over the error.
func (r *Reader) View(read func(*Snapshot) error) error {
	err := r.noteDamage(guard(func() error {
		return r.index.Load().View(func(tx *bolt.Tx) error {
			if r.views.Add(1)%(1<<7) == 0 {
				shedPages(tx)
			}
			return read(&Snapshot{tx: tx, cache: &r.roots})
		})
	}))
	if r.Damaged() && !errors.Is(err, ErrIndexDamaged) {
		return ErrIndexDamaged
	}
	return err
}

// Damaged reports whether the index must be built again, by [Reader.Rebuild] or [Store.Reopen].
func (r *Reader) Damaged() bool { return r.damaged.Load() }

// Rebuild gives a reader an index of its own, folded from the log alone.
func (r *Reader) Rebuild() error {
	db, err := buildReadersIndex(r.dir, "")
	if err != nil {
		return err
	}
	r.useIndex(db)
	return nil
}

func (r *Reader) useIndex(db *bolt.DB) {
	if old := r.index.Swap(db); old != nil {
		_ = old.Close() // which waits for its readers, who may yet find it damaged
	}
	r.damaged.Store(false)
	r.suspect.Store(false)
}

func (r *Reader) noteDamage(err error) error {
	if errors.Is(err, ErrIndexDamaged) {
		r.damaged.Store(true)
	}
	// After an I/O error, what bbolt has in memory may not be what is on the disk.
	if errors.Is(err, ErrIndexDamaged) || errors.Is(err, syscall.EIO) {
		r.suspect.Store(true)
	}
	return err
}

// Ask returns the answer to one question about the latest snapshot.
func Ask[T any](r *Reader, question func(*Snapshot) T) (answer T, err error) {
	err = r.View(func(s *Snapshot) error {
		answer = question(s)
		return nil
	})
	return answer, err
}

// ErrShredded means that content was destroyed on purpose.
var ErrShredded = errors.New("the version was shredded")

// Content is [Reader.Read] for whichever version has a digest.
func (r *Reader) Content(digest event.Digest) ([]byte, error) {
	return r.Read(File{Ref: event.Ref{Hash: digest}})
}

// Read returns a version's content, having checked it.
// The error is [ErrShredded], or [blob.ErrDamaged] if the store does not have it whole.
func (r *Reader) Read(file File) ([]byte, error) {
	batch := r.NewBatch()
	defer batch.Close()
	return batch.Read(file)
}

// readStored reads what has a key, even if a receipt has shredded it.
func (r *Reader) readStored(packs *blob.Packs, digest event.Digest) ([]byte, error) {
	return r.read(packs, digest, func(*Snapshot) string { return "" })
}

// A record moves twice at most in one round: when it is packed, and when its pack is compacted.
const mostTries = 4

// read also finds the records that a writer has moved since the index was written, or moves meanwhile.
func (r *Reader) read(packs *blob.Packs, digest event.Digest, shredded func(*Snapshot) string) (content []byte, err error) {
	var listed blob.Place // how far the keys went at the last try
	for try := 1; ; try++ {
		err = r.View(func(s *Snapshot) (err error) {
			if cause := shredded(s); cause != "" {
				return fmt.Errorf("%w, by %s", ErrShredded, cause)
			}
			var later keyring
			if try > 1 {
				later, err = readKeyring(r.dir, s.progress().KeysEnd)
			}
			if err == nil {
				content, err = packs.Read(digest, func(d event.Digest) []blob.Place { return append(s.places(d), later[d]...) })
			}
			return err
		})
		if !errors.Is(err, blob.ErrDamaged) {
			return content, err
		}
		end := blob.End(blobsDir(r.dir))
		if try > 1 && end == listed || try == mostTries {
			return nil, err
		}
		listed = end
	}
}

// Close waits for calls of View to return, and releases the index.
func (r *Reader) Close() error { return r.index.Load().Close() }
