package history

import (
	"sidecar/chain"
	"sidecar/chain/event"
)

// Named is the content that receipts have named since some position, and that a plan made there must spare.
type Named struct {
	reader  *Reader
	next    chain.Position
	digests map[event.Digest]bool
}

// NamedSince knows of nothing until [Named.CatchUp].
func (r *Reader) NamedSince(planned chain.Position) *Named {
	return &Named{reader: r, next: planned, digests: map[event.Digest]bool{}}
}

// CatchUp reads the receipts that have come since it last did.
func (n *Named) CatchUp() error {
	for receipt, err := range n.reader.ReceiptsFrom(n.next) {
		if err != nil {
			return err
		}
		n.next = receipt.Line.End()
		switch record := receipt.Record.(type) {
		case Change:
			n.digests[record.Ref.Hash] = true
		case Context:
			n.digests[record.Ref.Hash] = true
		case Approval:
			if record.To != nil {
				n.digests[record.To.Ref.Hash] = true
			}
		}
	}
	return nil
}

// Has reports whether one of those receipts names some content.
func (n *Named) Has(digest event.Digest) bool { return n.digests[digest] }
