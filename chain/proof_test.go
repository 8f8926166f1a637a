package chain

import (
	"bytes"
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/transparency-dev/formats/proof"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func prove(t *testing.T, dir string, seq int64) (text []byte, key string) {
	t.Helper()
	text, err := Prove(dir, verify(t, dir).Head, seq)
	require.NoError(t, err)
	key, err = PublicKey(dir)
	require.NoError(t, err)
	return text, key
}

func flipped(text []byte, bit int) []byte {
	twin := bytes.Clone(text)
	twin[bit/8] ^= 1 << (bit % 8)
	return twin
}

func TestEachProofIsThatOfTlogAndItsTwinFails(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var reference referenceTree
	for size := int64(1); size <= 18; size++ {
		extend(t, dir, 1)
		lines := readLines(t, dir, Position{}, size)
		reference.add(t, lines[size-1].Bytes)
		for seq := range size {
			text, key := prove(t, dir, seq)
			var parsed proof.TLogProof
			require.NoError(t, parsed.Unmarshal(text))
			want, err := tlog.ProveRecord(size, seq, &reference)
			require.NoError(t, err)
			require.Len(t, parsed.Hashes, len(want))
			for i := range want {
				require.EqualValues(t, want[i], parsed.Hashes[i])
			}
			receipt, head, err := CheckProof(text, key)
			require.NoError(t, err)
			require.Equal(t, lines[seq].Bytes, receipt.Bytes)
			require.Equal(t, []int64{seq, size}, []int64{receipt.Seq, head.Size})

			_, _, err = CheckProof(flipped(text, int(size*997+seq*131)%(8*len(text))), key)
			require.Error(t, err)
		}
	}
}

func TestNoBitOfAProofCanBeFlipped(t *testing.T) {
	t.Parallel()
	text, key := prove(t, newState(t, 3), 1)
	for bit := range 8 * len(text) {
		_, _, err := CheckProof(flipped(text, bit), key)
		require.Error(t, err, "%s", flipped(text, bit))
	}
}

func TestTheLongestReceiptHasAProof(t *testing.T) {
	dir := t.TempDir()
	log, _ := openWriter(t, dir)
	_, err := log.Append(entry(0), entry(MaxBatch-400), entry(0))
	require.NoError(t, err)
	for seq := range int64(3) {
		text, key := prove(t, dir, seq)
		require.Less(t, len(text), MaxProof)
		_, _, err = CheckProof(text, key)
		require.NoError(t, err)
	}
}

func TestAProofMayBeCosignedButNeedsOurSignature(t *testing.T) {
	dir := newState(t, 2)
	text, key := prove(t, dir, 0)
	private, witnessKey, err := note.GenerateKey(rand.Reader, "witness.example")
	require.NoError(t, err)
	_, _, err = CheckProof(text, witnessKey)
	require.ErrorIs(t, err, ErrNotAKey)
	_, otherKey := prove(t, newState(t, 2), 0)
	_, _, err = CheckProof(text, otherKey)
	require.ErrorContains(t, err, "not signed with this key")

	witness, err := note.NewSigner(private)
	require.NoError(t, err)
	body, _, _ := bytes.Cut(verify(t, dir).Head.Checkpoint, []byte("\n\n"))
	cosigned, err := note.Sign(&note.Note{Text: string(body) + "\n"}, witness)
	require.NoError(t, err)
	_, _, err = CheckProof(append(text, cosigned[len(body)+2:]...), key)
	require.NoError(t, err)
}

func TestNoProofComesFromALogThatChangedAfterItWasVerified(t *testing.T) {
	dir := newState(t, 3)
	head := verify(t, dir).Head
	flipBit(t, segmentPath(dir, 0), 20)
	for seq := range head.Size {
		_, err := Prove(dir, head, seq)
		require.Error(t, err)
	}
}
