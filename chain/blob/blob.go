// Package blob stores versions of files in append-only packs.
//
// Each version is compressed where that pays and sealed with AES-GCM under a
// key of its own. The keys stand in a separate file beside each pack, so that
// zeroing one destroys that record and nothing else.
//
// A key is written only once its record is durable. The key files are thus
// the list of what is stored: [Keys] reads it, and callers index it.
//
// A version is first stored whole. A [Packer] may later store it again as a delta:
// its difference from another version, the base. Reading a delta needs its base,
// so the caller must store a version some other way before it shreds the base.
package blob

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"sidecar/chain/event"
)

// MaxSize is the length of the longest version that a pack can hold.
const MaxSize = 1 << 30

// ErrDamaged means that a version cannot be had from where it was stored.
var ErrDamaged = errors.New("the stored version is damaged")

// A record in a pack is a header and then the sealed bytes. The header is the magic, the
// encoding, the content's digest and length, the sealed length and, in a delta, the base's digest.
const (
	magic           = "scv"
	encodingAt      = len(magic)
	digestAt        = encodingAt + 1
	sizeAt          = digestAt + len(event.Digest{})
	sealedAt        = sizeAt + 4
	headerSize      = sealedAt + 4
	deltaHeaderSize = headerSize + len(event.Digest{})

	keySize = 16
	tagSize = 16
)

// Form is how a record holds its version.
type Form struct {
	Base  event.Digest // zero if it is whole
	Tight bool         // a [Packer] would make it no shorter
}

// IsWhole reports whether the record needs no other.
func (f Form) IsWhole() bool { return f.Base == event.Digest{} }

// formOf reads a header that may be damaged.
func formOf(header []byte) Form {
	if header[encodingAt] == encodingDelta && len(header) >= deltaHeaderSize {
		return Form{Base: event.Digest(header[headerSize:deltaHeaderSize]), Tight: true}
	}
	return Form{Tight: header[encodingAt] == encodingBrotli || !suitsBrotli(sizeIn(header))}
}

func sizeIn(header []byte) int { return int(binary.BigEndian.Uint32(header[sizeAt:])) }

func splitRecord(record []byte) (header, body []byte) {
	if formOf(record).IsWhole() {
		return record[:headerSize], record[headerSize:]
	}
	return record[:deltaHeaderSize], record[deltaHeaderSize:]
}

// Each key seals one message, so the nonce need not vary.
var nonce [12]byte

func newAEAD(key [keySize]byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// Sealed is a version that is ready for [Writer.Add].
type Sealed struct {
	digest event.Digest
	key    [keySize]byte
	record []byte

	scratch *scratch // which record is in, if it fits
}

// Size returns the bytes that it will take in a pack.
func (s Sealed) Size() int { return len(s.record) }

type scratch [32 << 10]byte

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Release lets the next [Seal] use the memory of an earlier one. Calling it is optional.
func (s Sealed) Release() {
	if s.scratch != nil {
		scratches.Put(s.scratch)
	}
}

// Seal compresses and encrypts content, whose digest the caller has computed.
// It does no I/O and may be called from many goroutines.
func Seal(digest event.Digest, content []byte, effort Effort) (Sealed, error) {
	if len(content) > MaxSize {
		return Sealed{}, fmt.Errorf("a version of %d bytes is too long to store", len(content))
	}
	memory := scratches.Get().(*scratch)
	record, encoding := compress(slices.Grow(memory[:headerSize], len(content)+2*tagSize), content, effort)
	sealed, err := seal(record, encoding, digest, len(content))
	sealed.scratch = memory
	return sealed, err
}

// seal fills in the header for which a record has room, and encrypts the rest in place under a new key.
func seal(record []byte, encoding byte, digest event.Digest, size int) (Sealed, error) {
	record = slices.Grow(record, tagSize)
	copy(record, magic)
	record[encodingAt] = encoding
	copy(record[digestAt:], digest[:])
	binary.BigEndian.PutUint32(record[sizeAt:], uint32(size))
	header, plain := splitRecord(record)
	binary.BigEndian.PutUint32(header[sealedAt:], uint32(len(plain)+tagSize))

	s := Sealed{digest: digest}
	_, _ = rand.Read(s.key[:]) // it cannot fail
	aead, err := newAEAD(s.key)
	if err != nil {
		return Sealed{}, err
	}
	s.record = record[:len(header)+len(aead.Seal(plain[:0], nonce[:], plain, header))]
	return s, nil
}

// Twin returns a second record of the same form, under a key of its own.
func (s Sealed) Twin() (Sealed, error) {
	record := slices.Clone(s.record)
	if _, err := open(record, s.key); err != nil {
		return Sealed{}, err
	}
	return seal(record[:len(record)-tagSize], record[encodingAt], s.digest, sizeIn(record))
}

// opened is a record that has been authenticated and decrypted.
type opened struct{ header, body []byte }

// open decrypts a record in place.
func open(record []byte, key [keySize]byte) (opened, error) {
	aead, err := newAEAD(key)
	if err != nil {
		return opened{}, err
	}
	header, sealed := splitRecord(record)
	body, err := aead.Open(sealed[:0], nonce[:], sealed, header)
	return opened{header, body}, err
}

// decode returns the content, given the base if it is a delta.
func (o opened) decode(base []byte) ([]byte, error) {
	if o.header[encodingAt] == encodingDelta {
		return applyDelta(o.body, base, sizeIn(o.header))
	}
	return decompress(o.body, o.header[encodingAt], sizeIn(o.header))
}
