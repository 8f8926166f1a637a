package history

import (
	"errors"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"sidecar/chain"
	"sidecar/chain/event"
)

// scratchIndex returns an index in a temporary file that has no name: a copy of
// the one at a path if it can be had, or else an empty one.
func scratchIndex(copyOf string) (db *bolt.DB, err error) {
	scratch, err := os.MkdirTemp("", "sidecar-index-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // the open file lives on
	if path := filepath.Join(scratch, "index"); copyOf != "" && copyFile(copyOf, path) == nil {
		db, err = openBolt(path, false)
	} else {
		db, err = createIndex(path + ".new")
	}
	if err == nil {
		db.NoSync, db.NoGrowSync = true, true
	}
	return db, err
}

// Imagine returns the history that a state folder would have if these were its
// only records. It neither reads nor makes the folder.
func Imagine(dir string, records []Record) (*Reader, error) {
	db, err := scratchIndex("")
	if err != nil {
		return nil, err
	}
	err = update(db, func(f *fold) error {
		for _, record := range records {
			f.apply(newReceipt(event.Event{}, chain.Line{}, record))
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	r := &Reader{dir: dir}
	r.index.Store(db)
	return r, nil
}
