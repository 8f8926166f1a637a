package blob

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sidecar/chain/event"
)

// Place is where a version is stored: a pack, and a slot of its key file.
type Place struct{ Pack, Slot uint32 }

// Next returns the place that follows in the same pack.
func (p Place) Next() Place { return Place{p.Pack, p.Slot + 1} }

func packPath(dir string, pack uint32) string {
	return filepath.Join(dir, fmt.Sprintf("%06d.pack", pack))
}
func keysPath(dir string, pack uint32) string {
	return filepath.Join(dir, fmt.Sprintf("%06d.keys", pack))
}

// A slot never straddles a disk sector, so rewriting one is atomic.
const slotSize = 64

// key is one slot: the digest, the secret, the record's offset and length, and
// a CRC-32 of these.
type key struct {
	digest event.Digest
	secret [keySize]byte
	offset int64
	length int
}

func (k key) appendTo(slots []byte) []byte {
	start := len(slots)
	slots = append(append(slots, k.digest[:]...), k.secret[:]...)
	slots = binary.BigEndian.AppendUint64(slots, uint64(k.offset))
	slots = binary.BigEndian.AppendUint32(slots, uint32(k.length))
	return binary.BigEndian.AppendUint32(slots, crc32.ChecksumIEEE(slots[start:]))
}

func parseKey(slot []byte) (key, bool) {
	k := key{
		digest: event.Digest(slot[:32]),
		secret: [keySize]byte(slot[32:48]),
		offset: int64(binary.BigEndian.Uint64(slot[48:])),
		length: int(binary.BigEndian.Uint32(slot[56:])),
	}
	whole := crc32.ChecksumIEEE(slot[:60]) == binary.BigEndian.Uint32(slot[60:])
	return k, whole && k.length >= headerSize && k.length <= MaxSize+MaxSize/256
}

// listPacks returns the numbers of the packs, in order.
func listPacks(dir string) ([]uint32, error) { return listNumbered(dir, ".keys") }

func listNumbered(dir, suffix string) ([]uint32, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var packs []uint32
	for _, entry := range entries {
		digits, wanted := strings.CutSuffix(entry.Name(), suffix)
		if n, err := strconv.ParseUint(digits, 10, 32); wanted && err == nil {
			packs = append(packs, uint32(n))
		}
	}
	slices.Sort(packs)
	return packs, nil
}

// Stored is a record that has a key.
type Stored struct {
	Digest event.Digest
	Place  Place
	Size   int64 // in its pack

	key key
}

// Keys yields every version stored at or after a place, oldest first.
// It passes over slots that a crash tore and keys that were zeroed.
func Keys(dir string, from Place) iter.Seq2[Stored, error] {
	return func(yield func(Stored, error) bool) {
		packs, err := listPacks(dir)
		for at, more := from, true; err == nil && more && len(packs) > 0; packs = packs[1:] {
			if packs[0] > at.Pack {
				at = Place{Pack: packs[0]}
			}
			if packs[0] == at.Pack {
				more, err = packKeys(dir, at, func(s Stored) bool { return yield(s, nil) })
			}
		}
		if err != nil {
			yield(Stored{}, err)
		}
	}
}

// KeysOf returns the records of one pack that have keys.
func KeysOf(dir string, pack uint32) (all []Stored, err error) {
	_, err = packKeys(dir, Place{Pack: pack}, func(stored Stored) bool {
		all = append(all, stored)
		return true
	})
	return all, err
}

func packKeys(dir string, from Place, yield func(Stored) bool) (more bool, err error) {
	file, err := os.Open(keysPath(dir, from.Pack))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil // a compaction has just removed it
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	slots := bufio.NewReader(io.NewSectionReader(file, int64(from.Slot)*slotSize, math.MaxInt64))
	for at, slot := from, make([]byte, slotSize); ; at = at.Next() {
		if _, err := io.ReadFull(slots, slot); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		if k, ok := parseKey(slot); ok && k.secret != [keySize]byte{} && !yield(Stored{k.digest, at, int64(k.length), k}) {
			return false, nil
		}
	}
}

// Reaches reports whether the key files still extend to a place.
func Reaches(dir string, end Place) bool {
	info, err := os.Stat(keysPath(dir, end.Pack))
	return end == Place{} || err == nil && info.Size() >= int64(end.Slot)*slotSize
}

// End returns the place after the last key. It moves whenever a record is added.
func End(dir string) Place {
	packs, _ := listPacks(dir) // whoever reads the keys meets the error
	if len(packs) == 0 {
		return Place{}
	}
	last := packs[len(packs)-1]
	return Place{last, uint32(sizeOf(keysPath(dir, last)) / slotSize)}
}
