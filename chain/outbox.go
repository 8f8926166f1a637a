package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// An excerpt ends before the line that would take it past this many bytes.
const excerptSize = 256 << 10

// Excerpt is a run of a log's lines, at most [MaxBatch] bytes, with the head that the log had after them.
type Excerpt struct {
	From  int64  // the first line's seq
	Lines []byte // each with its LF
	Head  Head
}

// Outbox reads a log in signed excerpts, beside its writer, for a [Mirror]
// elsewhere. It signs only prefixes of a head that the writer has signed. It is
// not safe for concurrent use.
type Outbox struct {
	dir  string
	keys keyPair
	head Head
	cuts []stretch // from the log's start to where each excerpt ends, the last at the head
}

// OpenOutbox returns an outbox that is empty until [Outbox.Advance].
func OpenOutbox(dir string) (*Outbox, error) {
	keys, err := loadKeyPair(dir)
	return &Outbox{dir: dir, keys: keys, cuts: []stretch{{}, {}}}, err
}

// Key returns the log's public key.
func (o *Outbox) Key() string { return o.keys.public }

// Head returns the head that the outbox has advanced to.
func (o *Outbox) Head() Head { return o.head }

// Advance checks the lines up to a later checkpoint against it, and takes them in.
// The checkpoint must be one that the writer has acknowledged: the head file can
// show one that a loss of power would take back.
func (o *Outbox) Advance(ctx context.Context, checkpoint []byte) error {
	if len(checkpoint) > 0 && string(checkpoint) == string(o.head.Checkpoint) {
		return nil
	}
	head, err := HeadSignedBy(o.keys.public, checkpoint)
	if err != nil {
		return err
	}
	last := len(o.cuts) - 1
	cuts, at := slices.Clone(o.cuts[:last]), o.cuts[last].clone()
	for line, err := range Lines(o.dir, at.end, head.Size) {
		if err != nil {
			return err
		}
		if start := cuts[len(cuts)-1].end; line.End().Offset-start.Offset > excerptSize && at.end.Seq > start.Seq {
			cuts = append(cuts, at.clone())
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		at.add(line, line.Leaf())
	}
	if at.end.Seq != head.Size || at.root() != head.Root {
		return errNotAsSigned
	}
	cuts = append(cuts, at)
	o.head, o.cuts = head, cuts
	return nil
}

// after returns the index of the first cut beyond a line, or the number of cuts.
func (o *Outbox) after(seq int64) int {
	return sort.Search(len(o.cuts), func(i int) bool { return o.cuts[i].end.Seq > seq })
}

// Prefix returns the end and the root of the first size lines, or of all if
// there are fewer. It reads one excerpt at most.
func (o *Outbox) Prefix(size int64) (Position, tlog.Hash, error) {
	size = max(0, min(size, o.head.Size))
	at := o.cuts[o.after(size)-1].clone()
	if at.end.Seq < size {
		for line, err := range Lines(o.dir, at.end, size) {
			if err != nil {
				return Position{}, tlog.Hash{}, err
			}
			at.add(line, line.Leaf())
		}
	}
	return at.end, at.root(), nil
}

// Excerpt returns the excerpt that starts at a position before the head, and where it ends.
func (o *Outbox) Excerpt(from Position) (Excerpt, Position, error) {
	return o.ExcerptWithin(from, MaxBatch)
}

// ExcerptWithin is [Outbox.Excerpt] of at most some bytes, or else of one line.
func (o *Outbox) ExcerptWithin(from Position, most int64) (Excerpt, Position, error) {
	next := min(o.after(from.Seq), len(o.cuts)-1)
	cut, e := o.cuts[next], Excerpt{From: from.Seq}
	start, end := from, cut.end.Seq
	isShort := cut.end.Offset-from.Offset > most
	if isShort { // its root must be worked out, from the cut before
		cut = o.cuts[next-1].clone()
		start = cut.end
	}
	for line, err := range Lines(o.dir, start, end) {
		if err != nil {
			return Excerpt{}, from, err
		}
		if line.Seq > from.Seq && line.End().Offset-from.Offset > most {
			break
		}
		if isShort {
			cut.add(line, line.Leaf())
		}
		if line.Seq >= from.Seq {
			e.Lines = append(append(e.Lines, line.Bytes...), '\n')
		}
	}
	e.Head = Head{Host: o.head.Host, Size: cut.end.Seq, Root: cut.root()}
	if isShort { // only what the writer has signed is signed
		if err := o.checkRest(cut.clone(), o.cuts[next]); err != nil {
			return Excerpt{}, from, err
		}
	}
	slot, err := o.keys.signSlot(e.Head)
	e.Head.Checkpoint = unpackSlot(slot)
	return e, cut.end, err
}

// checkRest makes sure that the lines from one place on still lead to a cut.
func (o *Outbox) checkRest(at, cut stretch) error {
	for line, err := range Lines(o.dir, at.end, cut.end.Seq) {
		if err != nil {
			return err
		}
		at.add(line, line.Leaf())
	}
	if at.root() != cut.root() {
		return errNotAsSigned
	}
	return nil
}

var errNotAsSigned = errors.New("the log's lines are not those that its head signs")

// No checkpoint starts with this line, so neither can pass for the other.
const attestationOrigin = "sidecar attests\n"

// Attest signs one line of text with the log's key. The result is a note of four lines.
func (o *Outbox) Attest(line string) ([]byte, error) {
	return note.Sign(&note.Note{Text: attestationOrigin + line + "\n"}, o.keys.signer)
}

// AttestedBy returns the line that a key's holder gave to [Outbox.Attest].
func AttestedBy(key string, signed []byte) (string, error) {
	public, err := parsePublicKey(key)
	if err != nil {
		return "", err
	}
	opened, err := public.open(signed)
	if err != nil {
		return "", err
	}
	line, ok := strings.CutPrefix(opened.Text, attestationOrigin)
	if !ok {
		return "", errors.New("the signed text is not an attestation")
	}
	return strings.TrimSuffix(line, "\n"), nil
}

// HeadSignedBy checks a checkpoint's signature and reads it.
func HeadSignedBy(key string, checkpoint []byte) (Head, error) {
	public, err := parsePublicKey(key)
	if err != nil {
		return Head{}, err
	}
	if len(checkpoint) > slotSize-slotHeader {
		return Head{}, fmt.Errorf("a checkpoint of %d bytes does not fit in a head", len(checkpoint))
	}
	return openCheckpoint(checkpoint, public)
}
