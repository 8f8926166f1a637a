package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A delta is a run of steps, each of which gives the content's next bytes. A step is three varints,
// and then as many bytes as the last says: an offset and a length in the base, and a zstd frame whose
// dictionary that part of the base is. With no frame, the step copies that part.

const (
	longestPiece  = 1 << 20 // of content in one frame, since zstd's tables forget a longer dictionary
	shortestCopy  = 4 << 10 // between frames
	leastContext  = 32 << 10
	mostContext   = 512 << 10
	contextPerNew = 16 // bytes of dictionary on each side for a byte of content, since loading it is the cost
)

func (p *Packer) appendDelta(steps, content, base []byte) ([]byte, error) {
	head := commonPrefix(content, base)
	tail := commonSuffix(content[head:], base[head:])
	steps = appendStep(steps, 0, head, nil)
	for at, end := head, len(content)-tail; at < end; {
		if same := commonPrefix(content[at:end], base[min(at, len(base)):]); same >= shortestCopy {
			steps = appendStep(steps, at, same, nil)
			at += same
			continue
		}
		piece := content[at:min(at+longestPiece, end)]
		context := min(max(contextPerNew*len(piece), leastContext), mostContext)
		from, to := min(max(at-context, 0), len(base)), min(at+len(piece)+context, len(base))
		frame, err := p.compressBeside(piece, base[from:to])
		if err != nil {
			return nil, err
		}
		steps = appendStep(steps, from, to-from, frame)
		at += len(piece)
	}
	return appendStep(steps, len(base)-tail, tail, nil), nil
}

func appendStep(steps []byte, offset, length int, frame []byte) []byte {
	if length+len(frame) == 0 {
		return steps
	}
	for _, n := range []int{offset, length, len(frame)} {
		steps = binary.AppendUvarint(steps, uint64(n))
	}
	return append(steps, frame...)
}

func (p *Packer) compressBeside(piece, dictionary []byte) ([]byte, error) {
	if p.zstd == nil {
		p.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(4*longestPiece), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true)) // valid options
	}
	var frame bytes.Buffer
	if err := p.zstd.ResetWithOptions(&frame, zstd.WithEncoderDictRaw(0, dictionary)); err != nil {
		return nil, err
	}
	if _, err := p.zstd.Write(piece); err != nil {
		return nil, err
	}
	err := p.zstd.Close()
	return frame.Bytes(), err
}

var errBadDelta = errors.New("a delta does not fit its base")

// applyDelta may return a part of the base itself.
func applyDelta(steps, base []byte, size int) (content []byte, err error) {
	for len(steps) > 0 && err == nil {
		var part, frame []byte
		part, frame, steps, err = cutStep(steps, base)
		if len(frame) == 0 && len(part) == size { // as for a file that was appended to
			return part, err
		}
		if content == nil {
			content = make([]byte, 0, size)
		}
		if len(frame) == 0 {
			content = append(content, part...)
		} else {
			content, err = decompressBeside(content, frame, part)
		}
	}
	return content, err
}

func cutStep(steps, base []byte) (part, frame, rest []byte, err error) {
	var numbers [3]uint64
	for i := range numbers {
		n, width := binary.Uvarint(steps)
		if width <= 0 || n > MaxSize {
			return nil, nil, nil, errBadDelta
		}
		numbers[i], steps = n, steps[width:]
	}
	from, to, frameLength := numbers[0], numbers[0]+numbers[1], numbers[2]
	if to > uint64(len(base)) || frameLength > uint64(len(steps)) {
		return nil, nil, nil, errBadDelta
	}
	return base[from:to], steps[:frameLength], steps[frameLength:], nil
}

var deltaDecoders = sync.Pool{New: func() any {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxSize)) // valid options
	return d
}}

func decompressBeside(content, frame, dictionary []byte) ([]byte, error) {
	d := deltaDecoders.Get().(*zstd.Decoder)
	defer deltaDecoders.Put(d)
	if err := d.ResetWithOptions(nil, zstd.WithDecoderDictRaw(0, dictionary)); err != nil {
		return nil, err
	}
	// It decodes into the room that content has left.
	piece, err := d.DecodeAll(frame, content[len(content):])
	return append(content, piece...), err
}

// stride is how many bytes are compared at once.
const stride = 256

func commonPrefix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for n+stride <= most && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for n+stride <= most && bytes.Equal(a[len(a)-n-stride:len(a)-n], b[len(b)-n-stride:len(b)-n]) {
		n += stride
	}
	for n < most && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}
