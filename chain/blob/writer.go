package blob

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"sidecar/chain/durable"
)

const (
	packSize   = 64 << 20 // a sync that finds the pack this long starts another
	bufferSize = 1 << 20
)

// Writer appends versions to the last pack. Add may be called from many
// goroutines, also during a Sync; Sync and Close from one at a time.
// After an error it is of no more use, and must be closed.
type Writer struct {
	dir    string
	pack   *os.File
	keys   *os.File
	next   Place // of the next key to be written
	synced int64 // the pack's bytes that written keys may point into

	mu      sync.Mutex
	written int64  // the pack's length
	buffer  []byte // records that are not yet written
	waiting []byte // the keys of records that are not yet synced
	failure error
}

// OpenWriter prepares dir for appending. The caller must be its only writer.
func OpenWriter(dir string) (*Writer, error) {
	if err := durable.MkdirAll(dir); err != nil {
		return nil, err
	}
	packs, err := listPacks(dir)
	if err != nil {
		return nil, err
	}
	last := uint32(1)
	if len(packs) > 0 {
		last = packs[len(packs)-1]
	}
	// Appending to a pack that was cut short would hide that.
	if isCutShort(dir, last) {
		last++
	}
	w := &Writer{dir: dir}
	if err := w.usePack(last); err != nil {
		return nil, err
	}
	// A writer that was killed may have left keys that receipts will rely on.
	if err := durable.Sync(w.keys); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// isCutShort reports whether a pack lacks the record of its last key.
func isCutShort(dir string, pack uint32) (short bool) {
	extent := ExtentOf(dir, pack)
	const lookBack = 64
	from := Place{pack, uint32(max(0, extent.Keys/slotSize-lookBack))}
	_, _ = packKeys(dir, from, func(stored Stored) bool { // a failure to read shows when the pack is used
		short = !extent.Covers(stored.Extent())
		return !short
	})
	return short
}

func (w *Writer) usePack(number uint32) error {
	pack, packLength, err := openAtEnd(packPath(w.dir, number))
	if err != nil {
		return err
	}
	keys, keysLength, err := openAtEnd(keysPath(w.dir, number))
	if err != nil {
		return errors.Join(err, pack.Close())
	}
	if w.pack != nil {
		err = errors.Join(w.pack.Close(), w.keys.Close())
	}
	w.pack, w.keys, w.written, w.synced = pack, keys, packLength, packLength
	w.next = Place{number, uint32(keysLength / slotSize)} // a torn last slot is written over
	return err
}

func openAtEnd(path string) (*os.File, int64, error) {
	file, err := durable.Create(path, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Add queues a version. It is stored once a Sync that starts later has returned.
func (w *Writer) Add(s Sealed) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	k := key{digest: s.digest, secret: s.key, offset: w.written + int64(len(w.buffer)), length: len(s.record)}
	w.waiting = k.appendTo(w.waiting)
	if len(w.buffer)+len(s.record) > bufferSize {
		w.flush()
		w.write(s.record)
	} else {
		w.buffer = append(w.buffer, s.record...)
	}
	return w.failure
}

func (w *Writer) flush() {
	w.write(w.buffer)
	w.buffer = w.buffer[:0]
}

func (w *Writer) write(records []byte) {
	if w.failure == nil && len(records) > 0 {
		w.failure = checkLength(w.pack, w.written)
	}
	if w.failure == nil {
		_, w.failure = w.pack.WriteAt(records, w.written)
		w.written += int64(len(records))
	}
}

// checkLength fails if a file has been cut short, since writing on would leave a hole that hides it.
func checkLength(file *os.File, length int64) error {
	info, err := file.Stat()
	if err == nil && info.Size() < length {
		return fmt.Errorf("%s %w", file.Name(), durable.ErrDisturbed)
	}
	return err
}

// Sync stores all that was added:
//
//  1. write the records and sync: a crash leaves bytes that nothing points to
//  2. write their keys and sync: a crash leaves some keys, each of them good
func (w *Writer) Sync() error {
	return w.sync(packSize)
}

// sync is Sync, and then starts another pack if this one has reached a length.
func (w *Writer) sync(limit int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Add carries on meanwhile, unless the pack is about to be swapped.
	full := w.written+int64(len(w.buffer)) >= limit
	w.flush()
	keys, length := w.waiting, w.written
	w.waiting = make([]byte, 0, len(keys)) // a long scan adds as many again
	if w.failure != nil || len(keys) == 0 && !full {
		return w.failure
	}
	if !full {
		w.mu.Unlock()
	}
	err := w.store(keys, length)
	if !full {
		w.mu.Lock()
	} else if err == nil {
		err = w.usePack(w.next.Pack + 1)
	}
	if err != nil {
		w.failure = err
	}
	return w.failure
}

func (w *Writer) store(keys []byte, packLength int64) error {
	if err := cmp.Or(durable.StillNamed(w.pack), durable.StillNamed(w.keys), checkLength(w.keys, int64(w.next.Slot)*slotSize)); err != nil {
		return err
	}
	if err := durable.Sync(w.pack); err != nil {
		return err
	}
	w.synced = packLength
	if err := durable.WriteAt(w.keys, keys, int64(w.next.Slot)*slotSize); err != nil {
		// After a failed sync the keys can be read but will never be written, and the next writer would trust them.
		_ = w.keys.Truncate(int64(w.next.Slot) * slotSize)
		return err
	}
	w.next.Slot += uint32(len(keys) / slotSize)
	return nil
}

// Close drops what was added since the last Sync, giving its space back.
func (w *Writer) Close() error {
	var err error
	if w.written > w.synced && checkLength(w.pack, w.synced) == nil {
		err = w.pack.Truncate(w.synced)
	}
	return errors.Join(err, w.pack.Close(), w.keys.Close())
}
