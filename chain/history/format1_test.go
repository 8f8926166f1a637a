package history

import (
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
)

func TestTheStateOfFormat1HoldsEachOfItsKinds(t *testing.T) {
	const state, kindsInFormat1 = "../../testdata/state-1", 36
	report, err := chain.Verify(state)
	require.NoError(t, err)
	start, err := chain.Seek(state, 0)
	require.NoError(t, err)
	seen := map[kind]bool{}
	for r, err := range Receipts(state, start, report.Head.Size) {
		require.NoError(t, err)
		require.NotEqual(t, Unknown{}, r.Record, "%s", r.Line.Bytes)
		seen[r.Record.kind()] = true
	}
	for _, d := range decoders[:kindsInFormat1] {
		require.True(t, seen[d.kind], d.kind)
	}
	require.Len(t, seen, kindsInFormat1)
}
