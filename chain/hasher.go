package chain

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// hasher gives what [tlog.RecordHash] and [tlog.NodeHash] do, at less cost for each call.
// It pads a message itself, hashes it in one run, and reads the sum from the marshalled state,
// whose layout package hash keeps from one release to the next.
type hasher struct {
	digest         marshallingHash
	message, state []byte
	pair           [2 * sha256.BlockSize]byte // a node's message, whose padding never changes
	leaves         []tlog.Hash
}

type marshallingHash interface {
	hash.Hash
	encoding.BinaryAppender
}

func newHasher() *hasher {
	h := &hasher{digest: sha256.New().(marshallingHash)}
	h.pair[0] = 1
	pad(h.pair[:1+2*tlog.HashSize])
	return h
}

// pad ends a message as FIPS 180-4 says: a set bit, zeros, and its length in bits.
func pad(message []byte) []byte {
	n := len(message)
	total := (n + 1 + 8 + sha256.BlockSize - 1) &^ (sha256.BlockSize - 1)
	message = slices.Grow(message, total-n)[:total]
	clear(message[n:])
	message[n] = 0x80
	binary.BigEndian.PutUint64(message[total-8:], uint64(n)*8)
	return message
}

func (h *hasher) sum(padded []byte) tlog.Hash {
	const magic = len("sha\x03")
	h.digest.Reset()
	_, _ = h.digest.Write(padded)
	h.state, _ = h.digest.AppendBinary(h.state[:0]) // neither fails
	return tlog.Hash(h.state[magic:])
}

func (h *hasher) leaf(line []byte) tlog.Hash {
	h.message = pad(append(append(h.message[:0], 0), line...))
	return h.sum(h.message)
}

func (h *hasher) node(left, right *tlog.Hash) tlog.Hash {
	copy(h.pair[1:], left[:])
	copy(h.pair[1+tlog.HashSize:], right[:])
	return h.sum(h.pair[:])
}

// span covers consecutive leaves, from the one with an index, and overwrites them.
// It goes level by level, so that no hash waits for the one before it.
func (h *hasher) span(index int64, row []tlog.Hash) span {
	var left, right span
	for level := 0; len(row) > 0; level, index = level+1, index/2 {
		if index&1 == 1 {
			left, row, index = append(left, subtree{level, index, row[0]}), row[1:], index+1
		}
		if last := len(row) - 1; last&1 == 0 {
			right = append(right, subtree{level, index + int64(last), row[last]})
		}
		for i := range len(row) / 2 {
			row[i] = h.node(&row[2*i], &row[2*i+1])
		}
		row = row[:len(row)/2]
	}
	slices.Reverse(right)
	return append(left, right...)
}
