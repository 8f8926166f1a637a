package chain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"
)

// referenceTree is package tlog's own way to a root, which keeps every hash.
type referenceTree struct {
	size   int64
	hashes []tlog.Hash
}

func (r *referenceTree) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, r.hashes[i])
	}
	return hashes, nil
}

func (r *referenceTree) add(t *testing.T, record []byte) (root tlog.Hash) {
	t.Helper()
	hashes, err := tlog.StoredHashes(r.size, record, r)
	require.NoError(t, err)
	r.size, r.hashes = r.size+1, append(r.hashes, hashes...)
	root, err = tlog.TreeHash(r.size, r)
	require.NoError(t, err)
	return root
}

func TestTreeHasTheRootOfTlogAtEverySize(t *testing.T) {
	var ours span
	var reference referenceTree
	require.Equal(t, "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=", ours.root().String(), "RFC 6962's empty root")
	for size := 1; size <= 1100; size++ {
		record := fmt.Append(nil, size)
		ours.join(subtree{index: int64(size - 1), hash: tlog.RecordHash(record)})
		require.Equal(t, reference.add(t, record), ours.root(), "size %d", size)
		require.Equal(t, ours, spanOfPeaks(int64(size), ours.peaks()), "size %d", size)
	}
}

func TestCheckpointCanBeCheckedWithThePublicKeyAlone(t *testing.T) {
	dir := t.TempDir()
	checkpoint := extend(t, dir, 5)
	var reference referenceTree
	var root tlog.Hash
	for _, line := range readLines(t, dir, Position{}, 5) {
		root = reference.add(t, line.Bytes)
	}
	verifier, err := loadPublicKey(dir)
	require.NoError(t, err)
	opened, err := verifier.open(checkpoint)
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("sidecar/%s\n5\n%s\n", verify(t, dir).Head.Host, root), opened.Text)
}
