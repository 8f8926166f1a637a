package chain

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	checkpoint "github.com/transparency-dev/formats/log"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	originPrefix = "sidecar/"

	// A slot is a whole disk block, so that writing one cannot tear the other.
	slotSize   = 4096
	slotHeader = 8 // the checkpoint's length and CRC-32
)

// Head is a signed statement of how long a log is and what it holds.
type Head struct {
	Host       string
	Size       int64
	Root       tlog.Hash
	Checkpoint []byte // the same, as a signed C2SP checkpoint
}

func newHostID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return hex.EncodeToString(id[:])
}

// signSlot returns the bytes of a slot that holds head, signed.
func (k keyPair) signSlot(head Head) ([]byte, error) {
	body := checkpoint.Checkpoint{Origin: originPrefix + head.Host, Size: uint64(head.Size), Hash: head.Root[:]}
	signed, err := note.Sign(&note.Note{Text: string(body.Marshal())}, k.signer)
	return packSlot(signed), err
}

func packSlot(signed []byte) []byte {
	slot := make([]byte, slotSize)
	binary.BigEndian.PutUint32(slot, uint32(len(signed)))
	binary.BigEndian.PutUint32(slot[4:], crc32.ChecksumIEEE(signed))
	copy(slot[slotHeader:], signed)
	return slot
}

// unpackSlot returns a slot's checkpoint, or nil if any byte is out of place.
func unpackSlot(slot []byte) []byte {
	if len(slot) != slotSize {
		return nil
	}
	length := min(binary.BigEndian.Uint32(slot), slotSize-slotHeader)
	signed := slot[slotHeader:][:length]
	if !bytes.Equal(slot, packSlot(signed)) {
		return nil
	}
	return signed
}

// openCheckpoint checks a checkpoint's signature and reads it.
func openCheckpoint(signed []byte, key publicKey) (Head, error) {
	opened, err := key.open(signed)
	if err != nil {
		return Head{}, err
	}
	var body checkpoint.Checkpoint
	if _, err := body.Unmarshal([]byte(opened.Text)); err != nil {
		return Head{}, err
	}
	host, ours := strings.CutPrefix(body.Origin, originPrefix)
	if !ours || len(body.Hash) != tlog.HashSize || body.Size >= 1<<53 {
		return Head{}, fmt.Errorf("%q is not the head of a sidecar log", body.Origin)
	}
	return Head{Host: host, Size: int64(body.Size), Root: tlog.Hash(body.Hash), Checkpoint: signed}, nil
}

// isOtherKey reports whether [openCheckpoint] found no signature of the key's.
func isOtherKey(err error) bool { return errors.As(err, new(*note.UnverifiedNoteError)) }

// slots is the head file as it was found.
type slots struct {
	raw    []byte
	valid  [2]bool
	newest int // the slot that head came from
	head   Head
}

func readSlots(dir string, key publicKey) (slots, error) {
	var s slots
	file, err := os.Open(filepath.Join(dir, headFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	defer file.Close()
	if s.raw, err = io.ReadAll(io.LimitReader(file, MaxBatch)); err != nil {
		return s, err
	}
	split := min(slotSize, len(s.raw))
	for i, slot := range [][]byte{s.raw[:split], s.raw[split:]} {
		if i > 0 && bytes.Equal(slot, s.raw[:split]) { // as it is, except after a crash
			s.valid[i] = s.valid[0]
			break
		}
		head, err := openCheckpoint(unpackSlot(slot), key)
		s.valid[i] = err == nil
		if err == nil && (s.head.Checkpoint == nil || head.Size > s.head.Size) {
			s.head, s.newest = head, i
		}
	}
	return s, nil
}
