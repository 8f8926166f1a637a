package history

import (
	"errors"
	"iter"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// AllVersions yields every version of every name, by name and then oldest first.
func (s *Snapshot) AllVersions() iter.Seq[File] { return s.everyVersion(versionsBucket) }

func (s *Snapshot) everyVersion(bucket string) iter.Seq[File] {
	return func(yield func(File) bool) {
		for key, data := range s.bucket(bucket).seekPrefix("", "") {
			if !yield(unpackFile(versionName(key), data)) {
				return
			}
		}
	}
}

// Usage returns the bytes that stored versions take on disk.
func (r *Reader) Usage() (int64, error) { return blob.Usage(blobsDir(r.dir)) }

// Footprints returns the bytes that each stored content takes on disk.
func (r *Reader) Footprints() (map[event.Digest]int64, error) {
	sizes := map[event.Digest]int64{}
	for stored, err := range blob.Keys(blobsDir(r.dir), blob.Place{}) {
		if err != nil {
			return nil, err
		}
		sizes[stored.Digest] += stored.Footprint()
	}
	return sizes, nil
}

// Destroy makes good the [Shred] records committed so far, by zeroing their keys. It also zeroes those of
// content that a crash left with no receipt, which nobody could otherwise name. Nothing may be put meanwhile.
//
// A crash before it returns is finished by the next [Open].
func (s *Store) Destroy() error {
	wanted := map[event.Digest]bool{}
	err := s.View(func(snapshot *Snapshot) error {
		for file := range snapshot.AllStored() {
			if snapshot.Available(file) {
				wanted[file.Ref.Hash] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.zero(func(digest event.Digest) bool { return !wanted[digest] })
}

// zeroDoomed finishes what a crash cut short between a shred's receipt and its zeroing.
func (s *Store) zeroDoomed() error {
	doomed, err := Ask(&s.Reader, (*Snapshot).doomed)
	if err != nil || len(doomed) == 0 {
		return err
	}
	return s.zero(func(digest event.Digest) bool { return doomed[digest] })
}

func (s *Snapshot) doomed() map[event.Digest]bool {
	doomed := map[event.Digest]bool{}
	for digest := range s.bucket(doomedBucket).seekPrefix("", "") {
		doomed[event.Digest(digest)] = true
	}
	return doomed
}

func (s *Store) zero(isDoomed func(event.Digest) bool) error {
	rescued, err := s.rescueDeltas(isDoomed)
	if err != nil {
		return err
	}
	if err := s.blobs.Shred(isDoomed); err != nil {
		return err
	}
	return s.note(func(f *fold) {
		for _, digest := range rescued {
			f.loosen(digest)
		}
		for digest := range f.doomed() {
			f.bucket(placesBucket).delete(digest[:])
		}
		f.bucket(doomedBucket).deletePrefix("")
	})
}

// rescueDeltas stores whole the content that is to stay, and has a record on a base that is not.
// It goes by the packs alone. After [Store.Detach] there is seldom any.
func (s *Store) rescueDeltas(isDoomed func(event.Digest) bool) (rescued []event.Digest, err error) {
	deltas, err := blob.Deltas(blobsDir(s.dir))
	if err != nil {
		return nil, err
	}
	stranded := map[event.Digest]bool{}
	for base, dependents := range deltas {
		for _, digest := range dependents {
			stranded[digest] = stranded[digest] || isDoomed(base) && !isDoomed(digest)
		}
	}
	w := rewriter{store: s, turn: atOnce}
	for digest, isStranded := range stranded {
		if !isStranded {
			continue
		}
		r, err := s.wholeAgain(digest)
		if errors.Is(err, blob.ErrDamaged) {
			continue // it was lost already
		} else if err != nil {
			return nil, err
		}
		if err := w.add(r); err != nil {
			return nil, err
		}
		rescued = append(rescued, digest)
	}
	return rescued, w.flush()
}

func (s *Store) wholeAgain(digest event.Digest) (replacement, error) {
	packs := blob.OpenPacks(blobsDir(s.dir))
	defer packs.Close()
	content, err := s.readStored(packs, digest)
	if err != nil {
		return replacement{}, err
	}
	places, err := Ask(&s.Reader, func(snapshot *Snapshot) []blob.Place { return snapshot.places(digest) })
	if err != nil {
		return replacement{}, err
	}
	record, err := blob.Seal(digest, content, blob.Thorough)
	return replacement{digest: digest, records: []blob.Sealed{record}, old: places}, err
}

func (f *fold) applyShred(shred Shred, seq int64) {
	digest := shred.Ref.Hash[:]
	f.bucket(shreddedBucket).put(digest, []byte(shred.Cause))
	f.bucket(doomedBucket).put(digest, nil)
	f.bucket(missingBucket).delete(digest)
	f.loosen(shred.Ref.Hash)
	if shred.Cause == Purged {
		f.bucket(purgedBucket).put(digest, int64Bytes(seq))
		f.progress().Retention.NextLook = 0
	}
}
