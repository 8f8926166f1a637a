package history

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// places returns where the records of some content are, oldest first. It is a [blob.Finder].
func (s *Snapshot) places(digest event.Digest) []blob.Place {
	return unpackPlaces(s.bucket(placesBucket).get(digest[:]))
}

const placeSize = 8

func unpackPlaces(data []byte) (places []blob.Place) {
	for at := range slices.Chunk(data, placeSize) {
		places = append(places, blob.Place{Pack: binary.BigEndian.Uint32(at), Slot: binary.BigEndian.Uint32(at[4:])})
	}
	return places
}

func appendPlace(data []byte, at blob.Place) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(data, at.Pack), at.Slot)
}

// indexKeys notes where up to limit of the records stored since the last call are, and returns them. It makes room for those expected.
func (f *fold) indexKeys(dir string, expected, limit int) ([]blob.Stored, error) {
	p, places, missing := f.progress(), f.bucket(placesBucket), f.bucket(missingBucket)
	found := make([]blob.Stored, 0, expected)
	for stored, err := range blob.Keys(blobsDir(dir), p.KeysEnd) {
		if err != nil {
			return nil, err
		}
		found, p.KeysEnd = append(found, stored), stored.Place.Next()
		if len(found) == limit {
			break
		}
	}
	f.extendPacks(found)
	// bbolt inserts into a page by shifting, which is quadratic for keys in random order.
	slices.SortFunc(found, func(a, b blob.Stored) int {
		return cmp.Or(bytes.Compare(a.Digest[:], b.Digest[:]), cmp.Compare(a.Place.Pack, b.Place.Pack), cmp.Compare(a.Place.Slot, b.Place.Slot))
	})
	someMissing := !missing.isEmpty()
	for i := range found {
		digest := found[i].Digest[:]
		places.put(digest, appendPlace(bytes.Clone(places.get(digest)), found[i].Place))
		if someMissing && missing.get(digest) != nil {
			missing.delete(digest)
			p.Audited = false // the deltas on it may be back too
		}
	}
	return found, nil
}

// forgetPlaces takes records that have no keys any more out of the index.
func (f *fold) forgetPlaces(digest event.Digest, gone []blob.Place) {
	var kept []byte
	for _, at := range f.places(digest) {
		if !slices.Contains(gone, at) {
			kept = appendPlace(kept, at)
		}
	}
	if kept == nil {
		f.bucket(placesBucket).delete(digest[:])
	} else {
		f.bucket(placesBucket).put(digest[:], kept)
	}
}
