package blob

import (
	"bytes"
	"errors"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"sidecar/chain/event"
)

// Packer encodes versions more tightly than a save has time for. The zero value is
// ready for one goroutine. Once used it holds some 15 MB, so keep it for one job.
type Packer struct {
	brotli *brotli.Writer
	zstd   *zstd.Encoder
}

// Whole seals content in a record that needs no other.
func (p *Packer) Whole(digest event.Digest, content []byte) (Sealed, error) {
	if !suitsBrotli(len(content)) {
		return Seal(digest, content, Thorough)
	}
	if p.brotli == nil {
		// A higher quality saves a further hundredth, in twice the time.
		p.brotli = brotli.NewWriterOptions(nil, brotli.WriterOptions{Quality: 5, LGWin: 20})
	}
	record := bytes.NewBuffer(make([]byte, headerSize))
	p.brotli.Reset(record)
	if _, err := p.brotli.Write(content); err != nil {
		return Sealed{}, err
	}
	if err := p.brotli.Close(); err != nil {
		return Sealed{}, err
	}
	back, err := decompress(record.Bytes()[headerSize:], encodingBrotli, len(content))
	if err != nil || !bytes.Equal(back, content) {
		return Sealed{}, errNoWayBack
	}
	return seal(record.Bytes(), encodingBrotli, digest, len(content))
}

// Delta seals content as its difference from a base.
func (p *Packer) Delta(digest event.Digest, content []byte, baseDigest event.Digest, base []byte) (Sealed, error) {
	steps, err := p.Diff(content, base)
	if err != nil {
		return Sealed{}, err
	}
	return SealDelta(digest, len(content), baseDigest, steps)
}

// Diff returns the steps that make content of a base, having tried them.
func (p *Packer) Diff(content, base []byte) ([]byte, error) {
	steps, err := p.appendDelta(nil, content, base)
	if err != nil {
		return nil, err
	}
	back, err := applyDelta(steps, base, len(content))
	if err != nil || !bytes.Equal(back, content) {
		return nil, errNoWayBack
	}
	return steps, nil
}

// SealDelta seals the steps that [Packer.Diff] gave for content of some size.
func SealDelta(digest event.Digest, size int, base event.Digest, steps []byte) (Sealed, error) {
	return seal(slices.Concat(make([]byte, headerSize), base[:], steps), encodingDelta, digest, size)
}

// What is packed is read back, since it is to replace the only other record.
var errNoWayBack = errors.New("a packed version did not read back")
