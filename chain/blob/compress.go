package blob

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// How a version's bytes are encoded before they are sealed.
const (
	encodingRaw     = 0
	encodingZstd    = 1
	encodingHuffman = 2 // as the literals of a zstd block: a table, and four streams
	encodingBrotli  = 3
	encodingDelta   = 4
)

const (
	smallestCompressed = 256      // below this, the overhead takes most of what is saved
	longestHasty       = 16 << 10 // above this, repeats save too much to pass over
	longestBrotli      = 1 << 20  // above this, it gains little on zstd, and is slow to read
)

func suitsBrotli(size int) bool { return size >= smallestCompressed && size <= longestBrotli }

// Effort is how hard a version is compressed.
type Effort bool

// Hasty compression does not look for repeats in a short version. It takes a
// fraction of the time, and leaves prose a little longer.
const (
	Thorough Effort = false
	Hasty    Effort = true
)

// The options are constant and valid, so neither constructor can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxSize))
		return d
	})
	coders        = sync.Pool{New: func() any { return &huff0.Scratch{Reuse: huff0.ReusePolicyNone} }}
	brotliReaders = sync.Pool{New: func() any { return brotli.NewReader(nil) }}
)

// compress appends content to a record, in whichever encoding pays.
func compress(record, content []byte, effort Effort) (_ []byte, encoding byte) {
	if len(content) < smallestCompressed {
		return append(record, content...), encodingRaw
	}
	if effort == Hasty && len(content) <= longestHasty {
		coder := coders.Get().(*huff0.Scratch)
		defer coders.Put(coder)
		if coded, _, err := huff0.Compress4X(content, coder); err == nil {
			return append(record, coded...), encodingHuffman
		}
	}
	frame := encoder().EncodeAll(content, record)
	if len(frame)-len(record) >= len(content) {
		return append(frame[:len(record)], content...), encodingRaw
	}
	return frame, encodingZstd
}

func decompress(encoded []byte, encoding byte, size int) ([]byte, error) {
	switch encoding {
	case encodingRaw:
		return encoded, nil
	case encodingZstd:
		return decoder().DecodeAll(encoded, make([]byte, 0, size))
	case encodingHuffman:
		coder := coders.Get().(*huff0.Scratch)
		defer coders.Put(coder)
		_, streams, err := huff0.ReadTable(encoded, coder)
		if err != nil {
			return nil, err
		}
		return coder.Decoder().Decompress4X(make([]byte, 0, size), streams)
	case encodingBrotli:
		reader := brotliReaders.Get().(*brotli.Reader)
		defer brotliReaders.Put(reader)
		if err := reader.Reset(bytes.NewReader(encoded)); err != nil {
			return nil, err
		}
		content := make([]byte, size)
		_, err := io.ReadFull(reader, content)
		return content, err
	}
	return nil, errors.New("unknown encoding")
}
