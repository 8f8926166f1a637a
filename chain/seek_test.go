package chain

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSeekFindsEveryReceiptAndTheEndInAnySegment(t *testing.T) {
	const n = 7
	dir := newState(t, n)
	all, whole := readLines(t, dir, Position{}, n), readFile(t, segmentPath(dir, 0))
	check := func(from int) {
		for _, line := range append(all[from:], Line{Position: all[n-1].End()}) {
			at, err := Seek(dir, line.Seq)
			require.NoError(t, err)
			require.Equal(t, line.Position, at)
		}
		_, err := Seek(dir, n+1)
		require.ErrorIs(t, err, errShortLog)
	}
	check(0)
	for first, last := range map[int64]int64{0: 2, 3: 3, 4: 6} {
		writeFile(t, segmentPath(dir, first), whole[all[first].Offset:all[last].End().Offset])
	}
	check(0)

	// With no line ends in the first segment, only a Seek that passes over it can count right.
	writeFile(t, segmentPath(dir, 0), make([]byte, all[3].Offset))
	check(3)
}
