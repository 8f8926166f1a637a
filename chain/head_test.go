package chain

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryChangedByteOfASlotInvalidatesIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	used := slotHeader + len(extend(t, dir, 2))
	for at := range slotSize {
		if at > used && at%251 != 0 && at != slotSize-1 {
			continue // the padding is only sampled
		}
		for _, step := range []struct {
			slot int
			want Verdict
		}{{0, HeadTorn}, {1, HeadDamaged}, {0, HeadTorn}} {
			flipBit(t, headPath(dir), step.slot*slotSize+at)
			require.Equal(t, step.want, verify(t, dir).Verdict, "byte %d, after slot %d", at, step.slot)
		}
		flipBit(t, headPath(dir), slotSize+at)
	}
	require.Equal(t, Intact, verify(t, dir).Verdict)
}

func TestCutHeadIsTornWhileOneSlotIsWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	used := slotHeader + len(extend(t, dir, 2))
	for length := 2*slotSize - 1; length >= 0; length-- {
		if at := length % slotSize; at > used && at%251 != 0 && at != slotSize-1 {
			continue
		}
		want := HeadDamaged
		if length >= slotSize {
			want = HeadTorn
		}
		require.NoError(t, os.Truncate(headPath(dir), int64(length)))
		require.Equal(t, want, verify(t, dir).Verdict, "length %d", length)
	}
}

// The CRC only catches accidents. These slots have a good one.
func TestWellFormedSlotNeedsOurSignature(t *testing.T) {
	dir := t.TempDir()
	resized := slices.Clone(extend(t, dir, 2))
	resized[slices.Index(resized, '\n')+1]--
	for name, checkpoint := range map[string][]byte{"another size": resized, "another key": extend(t, t.TempDir(), 2)} {
		writeFile(t, headPath(dir), slices.Repeat(packSlot(checkpoint), 2))
		require.Equal(t, HeadDamaged, verify(t, dir).Verdict, name)
	}
}

func TestCrashBetweenTheSlotsLosesNothing(t *testing.T) {
	dir := t.TempDir()
	older, newer := extend(t, dir, 2), extend(t, dir, 1)
	writeFile(t, headPath(dir), slices.Concat(packSlot(newer), packSlot(older)))
	report := verify(t, dir)
	require.Equal(t, Intact, report.Verdict)
	require.EqualValues(t, 3, report.Head.Size)

	require.Equal(t, newer, extend(t, dir, 0), "there is nothing to write a receipt about")
	require.Equal(t, slices.Repeat(packSlot(newer), 2), readFile(t, headPath(dir)), "slot B must catch up before A is written again")
}
