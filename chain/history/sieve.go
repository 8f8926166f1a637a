package history

import (
	"encoding/binary"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

const sieveBits = 8 << 20

// sieve knows some digests to be new, which spares a first record a look-up in the index for each file.
// A nil one knows none.
type sieve [sieveBits / 8]byte

// sieveIfEmpty returns a sieve for a store that holds nothing yet, since only then will it see all that is added.
func sieveIfEmpty(blobs string) *sieve {
	for range blob.Keys(blobs, blob.Place{}) {
		return nil
	}
	return new(sieve)
}

func sieveHole(digest event.Digest) (index uint32, bit byte) {
	hole := binary.BigEndian.Uint32(digest[:]) % sieveBits
	return hole / 8, 1 << (hole % 8)
}

func (s *sieve) add(digest event.Digest) {
	if index, bit := sieveHole(digest); s != nil {
		s[index] |= bit
	}
}

func (s *sieve) mayHave(digest event.Digest) bool {
	index, bit := sieveHole(digest)
	return s == nil || s[index]&bit != 0
}
