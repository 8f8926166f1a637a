package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACommandThatIsBuiltAloneIsTheSameAsInTheWholeTree(t *testing.T) {
	whole := rootCommand(&app{})
	for _, c := range commands {
		root := rootFor(&app{}, []string{c.name})
		require.Len(t, root.Commands(), 1)
		alone, _, err := root.Find([]string{c.name})
		require.NoError(t, err)
		amongAll, _, err := whole.Find([]string{c.name})
		require.NoError(t, err)
		require.Equal(t, c.name, alone.Name())
		require.Equal(t, amongAll.UsageString(), alone.UsageString())
	}
}
