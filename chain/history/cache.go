package history

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"golang.org/x/sys/unix"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/durable"
)

func blobsDir(dir string) string  { return filepath.Join(dir, "blobs") }
func indexPath(dir string) string { return filepath.Join(dir, "cache", "index") }

// firstMapSize is generous to a writer, since growing the map waits for every reader. It leaves room under ulimit -v.
func firstMapSize(readOnly bool) int {
	if readOnly {
		return 0
	}
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_AS, &limit)
	return int(min(1<<30, limit.Cur/64))
}

func openBolt(path string, readOnly bool) (db *bolt.DB, err error) {
	err = guard(func() error {
		db, err = bolt.Open(path, 0o600, &bolt.Options{
			ReadOnly:        readOnly,
			Timeout:         time.Nanosecond, // do not wait for the file's lock
			InitialMmapSize: firstMapSize(readOnly),
			FreelistType:    bolt.FreelistMapType,
		})
		return err
	})
	if err == nil {
		db.AllocSize = 256 << 10
	}
	return db, err
}

// indexedPrefix returns how many receipts an index holds, if they are the first
// ones of a log of this size. One line settles it, since its hash covers the rest.
func indexedPrefix(db *bolt.DB, dir string, size int64) (held int64, ok bool) {
	var p progress
	err := guard(func() error {
		return db.View(func(tx *bolt.Tx) error {
			if info, err := os.Stat(db.Path()); err != nil || info.Size() < tx.Size() {
				return ErrIndexDamaged
			}
			p = *(&Snapshot{tx: tx}).progress()
			return nil
		})
	})
	if err != nil || p.Version != indexVersion || p.End.Seq > size || !blob.Reaches(blobsDir(dir), p.KeysEnd) {
		return 0, false
	}
	for line, err := range chain.Lines(dir, p.Last, p.End.Seq) {
		return p.End.Seq, err == nil && line.Leaf() == p.Leaf
	}
	return 0, true
}

func createIndex(path string) (*bolt.DB, error) {
	db, err := openBolt(path, false)
	if err != nil {
		return nil, err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range buckets {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		putJSON(bucket{tx.Bucket([]byte(metaBucket))}, progressKey, progress{Version: indexVersion})
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// openWritersIndex opens the cache for the lock's holder, or starts it afresh.
func openWritersIndex(dir string, size int64) (*bolt.DB, error) {
	path := indexPath(dir)
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if sealIsBroken(dir) {
		_ = os.Remove(path) // opening reports whatever stands in the way
	}
	if err := os.RemoveAll(sealPath(dir)); err != nil {
		return nil, err
	}
	db, err := openBolt(path, false)
	if errors.Is(err, bolterrors.ErrTimeout) {
		// A reader has it. Leave that file to the reader and carry on with a copy.
		if copyFile(path, path+".next") == nil && durable.Rename(path+".next", path) == nil {
			db, err = openBolt(path, false)
		}
	}
	if err == nil {
		if _, ok := indexedPrefix(db, dir, size); ok {
			return db, nil
		}
		_ = db.Close() // it is about to be deleted
	}
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	return createIndex(path)
}

// openReadersIndex returns an index of the whole log without changing the state.
// If the cache will not do, it builds one in a temporary file that has no name.
func openReadersIndex(dir string) (*bolt.DB, error) {
	if cheapToSum(dir) && sealIsBroken(dir) {
		return buildReadersIndex(dir, "")
	}
	cache, cacheErr := openBolt(indexPath(dir), true)
	report, err := chain.VerifyHead(dir)
	usable := false
	if cacheErr == nil {
		var held int64
		held, usable = indexedPrefix(cache, dir, report.Head.Size)
		if err == nil && report.Err() == nil && usable && held == report.Head.Size {
			return cache, nil
		}
		defer cache.Close()
	}
	if usable {
		db, err := buildReadersIndex(dir, indexPath(dir))
		if !errors.Is(err, ErrIndexDamaged) {
			return db, err
		}
	}
	return buildReadersIndex(dir, "")
}

// buildReadersIndex verifies the log and folds it into a temporary index, which may start as a copy of another.
func buildReadersIndex(dir, start string) (*bolt.DB, error) {
	report, err := chain.Verify(dir)
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	db, err := scratchIndex(start)
	if err != nil {
		return nil, err
	}
	if err := catchUp(db, dir, report.Head.Size, report.Head.Checkpoint); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := durable.Create(to, os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, durable.Sync(copied), copied.Close())
}
