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
	return sealAndCheck(record.Bytes(), encodingBrotli, digest, content, nil)
}

// Delta seals content as its difference from a base.
func (p *Packer) Delta(digest event.Digest, content []byte, baseDigest event.Digest, base []byte) (Sealed, error) {
	record, err := p.appendDelta(append(make([]byte, headerSize), baseDigest[:]...), content, base)
	if err != nil {
		return Sealed{}, err
	}
	return sealAndCheck(record, encodingDelta, digest, content, base)
}

// sealAndCheck reads the record back, since it is to replace the only other.
func sealAndCheck(record []byte, encoding byte, digest event.Digest, content, base []byte) (Sealed, error) {
	sealed, err := seal(record, encoding, digest, len(content))
	if err != nil {
		return Sealed{}, err
	}
	copied, err := open(slices.Clone(sealed.record), sealed.key)
	if err != nil {
		return Sealed{}, err
	}
	back, err := copied.decode(base)
	if err == nil && !bytes.Equal(back, content) {
		err = errors.New("a packed version did not read back")
	}
	return sealed, err
}
