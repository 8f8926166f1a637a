package text

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHugeWordingSeldomKeepsALineThatIsGone(t *testing.T) {
	var present, gone []byte
	for i := 0; len(present) <= 8<<20; i++ {
		present = fmt.Appendf(present, "a%x b%[1]x c%[1]x\n", i)
	}
	const lines = 100_000
	for i := range lines {
		gone = fmt.Appendf(gone, "x%x y%[1]x z%[1]x\n", i)
	}
	wording := NewWording(present)
	require.True(t, wording.isHuge)
	require.Less(t, len(wording.Keeps(gone, Prose, Lines(gone))), lines/1000)
}
