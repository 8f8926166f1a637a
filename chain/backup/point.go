package backup

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// format is the version of a point, and of the receipts in it.
const format = 1

// A point is a zstd stream in an age file. The stream is a run of items: a kind, a varint length, and so many bytes.
const (
	itemHeader     = 'h' // JSON; the first item
	itemReceipts   = 'r' // lines of the log, each with its LF
	itemCheckpoint = 'c' // which signs the log as far as those lines
	itemWhole      = 'v' // a version's content
	itemDelta      = 'd' // its digest, its base's digest, its length in 4 bytes, and the steps
)

// Machine is where a record was kept.
type Machine struct {
	Name     string     `json:"name"`
	Home     event.Text `json:"home"`
	RealHome event.Text `json:"real_home"` // with its links resolved
}

// Header is what a point says of itself.
type Header struct {
	Format   int       `json:"format"`
	Key      string    `json:"key"` // which checks the checkpoints
	Machine  Machine   `json:"machine"`
	Receipts int64     `json:"receipts"` // in the copy, as far as this point
	At       time.Time `json:"at"`

	Adopted Origin `json:"adopted,omitzero"` // what the record was made from, if it was
}

// Origin is a record as it was when another was made from it.
type Origin struct {
	Key      string `json:"key"`
	Receipts int64  `json:"receipts"`
}

// pointWriter keeps its first error for the end.
type pointWriter struct {
	encrypted bytes.Buffer
	age       io.WriteCloser
	zstd      *zstd.Encoder
	err       error
}

func newPointWriter(recipient age.Recipient, header Header) (*pointWriter, error) {
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	w := &pointWriter{}
	w.age, err = age.Encrypt(&w.encrypted, recipient)
	if err != nil {
		return nil, err
	}
	w.zstd, err = zstd.NewWriter(w.age, zstd.WithEncoderCRC(false), zstd.WithWindowSize(2<<20))
	if err != nil {
		return nil, err
	}
	w.add(itemHeader, text)
	return w, nil
}

func (w *pointWriter) add(kind byte, data []byte) {
	for _, part := range [][]byte{binary.AppendUvarint([]byte{kind}, uint64(len(data))), data} {
		if w.err == nil {
			_, w.err = w.zstd.Write(part)
		}
	}
}

func (w *pointWriter) finish() ([]byte, error) {
	err := errors.Join(w.err, w.zstd.Close(), w.age.Close())
	return w.encrypted.Bytes(), err
}

// ErrWrongIdentity means that a copy was encrypted for another.
var ErrWrongIdentity = errors.New("the identity is not the one that the copy was made for")

// DamageError says that a copy is not as it was written.
type DamageError struct{ What string }

func (e *DamageError) Error() string { return "the copy is damaged: " + e.What }

func damaged(format string, args ...any) error { return &DamageError{fmt.Sprintf(format, args...)} }

// pointReader gives the items after the header.
type pointReader struct {
	Header
	zstd  *zstd.Decoder
	items *bufio.Reader
}

// openPoint authenticates all of a point before it gives any of it.
func openPoint(p point, encrypted []byte, identities []age.Identity) (*pointReader, error) {
	decrypted, err := age.Decrypt(bytes.NewReader(encrypted), identities...)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, ErrWrongIdentity
	}
	var compressed []byte
	if err == nil {
		compressed, err = io.ReadAll(decrypted)
	}
	if err != nil {
		return nil, damaged("%s cannot be decrypted", p.name())
	}
	r := &pointReader{}
	r.zstd, err = zstd.NewReader(bytes.NewReader(compressed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	if err != nil {
		return nil, err
	}
	r.items = bufio.NewReader(r.zstd)
	kind, text, err := r.next()
	switch {
	case err != nil || kind != itemHeader || json.Unmarshal(text, &r.Header) != nil:
		return nil, damaged("%s has no header", p.name())
	case r.Format > format:
		return nil, fmt.Errorf("the copy is in format %d and this sidecar reads up to format %d; upgrade sidecar", r.Format, format)
	}
	return r, nil
}

// next returns [io.EOF] after the last item.
func (r *pointReader) next() (kind byte, data []byte, err error) {
	kind, err = r.items.ReadByte()
	if err != nil {
		return 0, nil, err
	}
	length, err := binary.ReadUvarint(r.items)
	if err != nil || length > blob.MaxSize {
		return 0, nil, io.ErrUnexpectedEOF
	}
	data = make([]byte, length)
	if _, err := io.ReadFull(r.items, data); err != nil {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return kind, data, nil
}

// delta is the body of an itemDelta.
type delta struct {
	digest, base event.Digest
	size         int
	steps        []byte
}

func (d delta) encode() []byte {
	return slices.Concat(d.digest[:], d.base[:], binary.BigEndian.AppendUint32(nil, uint32(d.size)), d.steps)
}

func decodeDelta(data []byte) (delta, error) {
	const baseAt, sizeAt, stepsAt = 32, 64, 68
	if len(data) < stepsAt || binary.BigEndian.Uint32(data[sizeAt:]) > blob.MaxSize {
		return delta{}, io.ErrUnexpectedEOF
	}
	return delta{event.Digest(data), event.Digest(data[baseAt:]), int(binary.BigEndian.Uint32(data[sizeAt:])), data[stepsAt:]}, nil
}
