package chain

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryEarlierCheckpointIsAPrefixAndItsTwinIsNot(t *testing.T) {
	dir := t.TempDir()
	checkpoints := [][]byte{extend(t, dir, 0)}
	for range 9 {
		checkpoints = append(checkpoints, extend(t, dir, 1))
	}
	keys, err := loadKeyPair(dir)
	require.NoError(t, err)
	verifier, err := loadPublicKey(dir)
	require.NoError(t, err)
	for size, checkpoint := range checkpoints {
		report, err := VerifyAgainst(dir, checkpoint)
		require.NoError(t, err)
		assert.Equal(t, Intact, report.Verdict, "size %d", size)

		// Signed anew, the twin can fail only on its root.
		head, err := openCheckpoint(checkpoint, verifier)
		require.NoError(t, err)
		head.Root[size] ^= 1
		slot, err := keys.signSlot(head)
		require.NoError(t, err)
		report, err = VerifyAgainst(dir, unpackSlot(slot))
		require.NoError(t, err)
		assert.Equal(t, RolledBack, report.Verdict, "size %d", size)

		// Not signed anew, it is no evidence against the log.
		spoilt := bytes.Clone(checkpoint)
		spoilt[len(originPrefix)+size] ^= 1
		_, err = VerifyAgainst(dir, spoilt)
		require.ErrorContains(t, err, "not a valid checkpoint")
	}
}

func TestSoundLogThatLacksACheckpointIsRolledBack(t *testing.T) {
	dir := newState(t, 2)
	older, fork, longerFork := copyState(t, dir), copyState(t, dir), copyState(t, dir)
	checkpoint := extend(t, dir, 2)
	extend(t, fork, 2)
	extend(t, longerFork, 5)
	restarted := copyState(t, dir)
	restart(t, restarted)

	for _, tt := range []struct{ name, dir, detail string }{
		{"older copy", older, "signs 4 receipts, and the log has only 2"},
		{"fork", fork, "first 4 receipts"},
		{"longer fork", longerFork, "first 4 receipts"},
		{"other key", newState(t, 4), "another key"},
		{"same key, other chain", restarted, "is of chain"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			require.Equal(t, Intact, verify(t, tt.dir).Verdict)
			report, err := VerifyAgainst(tt.dir, checkpoint)
			require.NoError(t, err)
			assert.Equal(t, RolledBack, report.Verdict)
			assert.Contains(t, report.Detail, tt.detail)
			assert.Error(t, report.Err())
		})
	}
}
