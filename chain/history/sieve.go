package history

import (
	"encoding/binary"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

const sieveSize = 1 << 20

// sieve knows some digests to be new, which spares a first record a look-up in the index for each file.
// A nil one knows none.
type sieve [sieveSize]bool

// sieveIfEmpty returns a sieve for a store that holds nothing yet, since only then will it see all that is added.
func sieveIfEmpty(blobs string) *sieve {
	for range blob.Keys(blobs, blob.Place{}) {
		return nil
	}
	return new(sieve)
}

func sieveHole(digest event.Digest) uint32 { return binary.BigEndian.Uint32(digest[:]) % sieveSize }

func (s *sieve) add(digest event.Digest) {
	if s != nil {
		s[sieveHole(digest)] = true
	}
}

func (s *sieve) mayHave(digest event.Digest) bool { return s == nil || s[sieveHole(digest)] }
