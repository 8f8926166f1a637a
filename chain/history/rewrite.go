package history

import (
	"errors"

	"sidecar/chain/blob"
	"sidecar/chain/durable"
	"sidecar/chain/event"
)

// Turn runs some work as the store's only writer. Packing and compacting
// read and encode beside the recorder, and take short turns to write.
type Turn func(work func() error) error

func atOnce(work func() error) error { return work() }

// replacement is the new records of some content, and those that they make needless.
type replacement struct {
	digest  event.Digest
	records []blob.Sealed
	old     []blob.Place
	isDelta bool
}

// rewriter stores records anew, in batches that hold a save up for a few milliseconds.
type rewriter struct {
	store   *Store
	turn    Turn
	named   *Named // nil if no delta is written
	mayWait bool   // for a disk that is nearly full

	batch []replacement
	bytes int
}

func (w *rewriter) add(r replacement) error {
	const mostBytes, mostRecords = 1 << 20, 512
	w.batch = append(w.batch, r)
	for _, record := range r.records {
		w.bytes += record.Size()
	}
	if w.bytes < mostBytes && len(w.batch) < mostRecords {
		return nil
	}
	return w.flush()
}

func (w *rewriter) flush() error {
	if len(w.batch) == 0 {
		return nil
	}
	if w.mayWait && !w.store.hasRoom(int64(w.bytes)) {
		return ErrNoRoom
	}
	batch := w.batch
	w.batch, w.bytes = nil, 0
	return w.turn(func() error {
		batch, err := w.stillWanted(batch)
		if err != nil {
			return err
		}
		return w.store.replace(batch)
	})
}

// stillWanted leaves out the deltas of content that has come back since they were planned, and so must stay whole.
func (w *rewriter) stillWanted(batch []replacement) (wanted []replacement, err error) {
	if w.named == nil {
		return batch, nil
	}
	if err := w.named.CatchUp(); err != nil {
		return nil, err
	}
	for _, r := range batch {
		if !r.isDelta || !w.named.Has(r.digest) {
			wanted = append(wanted, r)
		}
	}
	return wanted, nil
}

// replace changes no receipt, and no content:
//
//  1. store the new records: a crash leaves both old and new, and a reader tries each
//  2. zero the old ones' keys: a reader whose index lacks the new ones finds them by their keys
//  3. index the change: after a crash, the next writer does
func (s *Store) replace(batch []replacement) error {
	defer s.spares.Add()
	old := map[event.Digest][]blob.Place{}
	var firsts, twins []blob.Sealed // apart, lest one bad sector take both
	for _, r := range batch {
		old[r.digest] = append(old[r.digest], r.old...)
		firsts = append(firsts, r.records[:min(len(r.records), 1)]...)
		twins = append(twins, r.records[min(len(r.records), 1):]...)
	}
	for _, record := range append(firsts, twins...) {
		if err := s.blobs.Add(record); err != nil {
			return err
		}
	}
	if err := s.blobs.Sync(); err != nil {
		return err
	}
	if err := s.blobs.Retire(old); err != nil {
		return err
	}
	return s.note(func(f *fold) {
		for digest, places := range old {
			f.forgetPlaces(digest, places)
		}
	})
}

// ErrNoRoom means that packing has stopped, so as not to take the last of the disk from recording.
var ErrNoRoom = errors.New("the disk is too full to pack the stored versions")

func (s *Store) hasRoom(bytes int64) bool {
	const reserve = 2 << 20
	return durable.HasRoom(s.dir, bytes+reserve)
}
