package chain

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/transparency-dev/formats/proof"
	"golang.org/x/mod/sumdb/tlog"
)

// MaxProof is more than the length of any proof: the longest line in base64, and the rest.
const MaxProof = 2 * MaxBatch

// Prove returns a C2SP tlog-proof that a receipt is under a verified head.
// The receipt's line is the proof's extra data. It reads the whole log.
func Prove(dir string, head Head, seq int64) ([]byte, error) {
	if seq < 0 || seq >= head.Size {
		return nil, fmt.Errorf("there is no receipt %d; the log has %d, numbered from 0", seq, head.Size)
	}
	// The path is made of the subtrees that cover what lies on either side of the leaf.
	var before, after stretch
	before.skim(dir, seq)
	var receipt Line
	for line, err := range Lines(dir, before.end, before.end.Seq+1) {
		if err != nil {
			return nil, err
		}
		receipt = Line{line.Position, bytes.Clone(line.Bytes)}
	}
	after.end, after.leaf = receipt.End(), receipt.Leaf()
	after.skim(dir, head.Size)

	known := map[int64]tlog.Hash{}
	for _, sub := range slices.Concat(before.span, after.span) {
		known[tlog.StoredHashIndex(sub.level, sub.index)] = sub.hash
	}
	path, err := tlog.ProveRecord(head.Size, seq, tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, known[i])
		}
		return hashes, nil
	}))
	if err != nil || tlog.CheckRecord(path, head.Size, head.Root, seq, receipt.Leaf()) != nil {
		return nil, errors.New("the log changed, or could not be read, while the proof was being made")
	}
	key, err := loadPublicKey(dir)
	if err != nil {
		return nil, err
	}
	text, signature, err := key.underOrigin(head)
	if err != nil {
		return nil, err
	}
	p := proof.TLogProof{Index: uint64(seq), Checkpoint: []byte(text + "\n" + signature), ExtraData: receipt.Bytes}
	for _, hash := range path {
		p.Hashes = append(p.Hashes, hash)
	}
	return p.Marshal(), nil
}

// CheckProof returns the receipt that a proof is about, and the head that
// includes it, if that head was signed with the key. It needs no state.
func CheckProof(text []byte, keyText string) (Line, Head, error) {
	key, err := parsePublicKey(keyText)
	if err != nil {
		return Line{}, Head{}, err
	}
	p, err := parseProof(text)
	if err != nil {
		return Line{}, Head{}, err
	}
	head, err := openCheckpoint(p.Checkpoint, key)
	if isOtherKey(err) {
		return Line{}, Head{}, errors.New("its checkpoint was not signed with this key")
	} else if err != nil {
		return Line{}, Head{}, fmt.Errorf("its checkpoint is not valid: %w", err)
	}
	var path tlog.RecordProof
	for _, hash := range p.Hashes {
		path = append(path, hash)
	}
	receipt := Line{Position{Seq: int64(p.Index)}, p.ExtraData}
	if p.Index >= uint64(head.Size) || tlog.CheckRecord(path, head.Size, head.Root, receipt.Seq, receipt.Leaf()) != nil {
		return Line{}, Head{}, fmt.Errorf("its receipt is not number %d of the log that its checkpoint signs", p.Index)
	}
	return receipt, head, nil
}

// parseProof accepts one spelling of each proof, so that no changed byte passes.
func parseProof(text []byte) (p proof.TLogProof, err error) {
	// The library reads no line over 64 KiB, and a receipt may be longer.
	header, rest, _ := bytes.Cut(text, []byte("\n"))
	var extra []byte
	if tail, ok := bytes.CutPrefix(rest, []byte("extra ")); ok {
		extra, rest, _ = bytes.Cut(tail, []byte("\n"))
	}
	if err := p.Unmarshal(slices.Concat(header, []byte("\n"), rest)); err != nil {
		return p, fmt.Errorf("it is not a C2SP tlog-proof: %w", err)
	}
	p.ExtraData, err = base64.StdEncoding.AppendDecode(nil, extra)
	if err != nil || len(extra) == 0 {
		return p, errors.New(`its "extra" line, which holds the receipt, is missing or is not base64`)
	}
	_, signatures, _ := bytes.Cut(p.Checkpoint, []byte("\n\n"))
	for line := range bytes.Lines(signatures) {
		if _, err := base64.StdEncoding.Strict().AppendDecode(nil, line[bytes.LastIndexByte(line, ' ')+1:]); err != nil {
			return p, errors.New("a signature of its checkpoint is not base64")
		}
	}
	if !bytes.Equal(p.Marshal(), text) {
		return p, errors.New("a number or a hash in it is not in its standard form")
	}
	return p, nil
}
