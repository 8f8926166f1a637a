package history

import (
	"sidecar/chain"
	"sidecar/chain/blob"
)

// Batch reads several versions, and opens each pack once. Use it briefly, from one goroutine, and close it.
type Batch struct {
	reader *Reader
	packs  *blob.Packs
}

// NewBatch opens nothing yet.
func (r *Reader) NewBatch() Batch { return Batch{r, blob.OpenPacks(blobsDir(r.dir))} }

// NewSeries is a batch for reading a file's versions in turn. What it reads must not be changed.
func (r *Reader) NewSeries() Batch {
	batch := r.NewBatch()
	batch.packs.KeepRecent()
	return batch
}

// Read is [Reader.Read].
func (b Batch) Read(file File) ([]byte, error) {
	if b.reader.mirror {
		return nil, chain.ErrMirror
	}
	return b.reader.read(b.packs, file.Ref.Hash, func(s *Snapshot) string { return s.Shredded(file) })
}

// Close closes the packs.
func (b Batch) Close() { b.packs.Close() }
